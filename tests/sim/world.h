#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "benchlane/v1/agent_service.pb.h"
#include "lib/spec/image.h"

namespace benchlane::sim {

inline constexpr int64_t kLeaseSeconds = 20;

// Tokens are serial numbers, so that a metric can say which lane and task it came from.
inline std::string TokenOf(int64_t number) { return absl::StrFormat("%032x", number); }
inline int64_t NumberOf(const std::string& token) { return std::stoll(token, nullptr, 16); }

// The metric `task`, which differs for each task and level of load.
inline int64_t TaskMetric(const std::string& token, int level) {
  return NumberOf(token) * 10 + level;
}
inline std::string MetricLines(const std::string& token, const v1::TaskSpec& spec, int level) {
  return absl::StrCat("lane: ", NumberOf(spec.lane()), "\ntask: ", TaskMetric(token, level), "\n");
}

inline bool Pulls(const v1::TaskSpec& spec) { return spec.repeat() == spec::kPullPosition; }
// Whether it is a stage that works in its workspace.
inline bool Prepares(const v1::TaskSpec& spec) {
  return spec.kind() == v1::RUN_KIND_PREPARE && !Pulls(spec);
}

// What a job asks of each of its cases.
struct JobTruth {
  std::vector<std::string> variants = {""};
  int repeat = 1;
  bool duet = false;
  bool service = false;
  // Its load has the levels from 1 to this.
  int levels = 0;
};

// A job and the name of one of its images.
using JobImage = std::pair<int64_t, std::string>;
inline JobImage ImageOf(const v1::TaskSpec& spec) {
  return {spec.job_id(), spec.command().image()};
}

struct ImageTruth {
  // The digests that its pulls brought, and the first that a task was given.
  std::set<std::string> pulled;
  std::string used;
};

// What really became of a task, whatever the server believes.
struct TaskTruth {
  int starts = 0;
  v1::TaskSpec spec;
  std::string log;
  std::string service_log;
  // The points of load that it has measured.
  int points = 0;
  bool ended = false;
  // Its command ran to its end and exited with 0, under a supervisor.
  bool succeeded = false;
  bool disturbed = false;
  // The running server has been told that it started.
  bool reported = false;
  // Its state in the database when it was first seen to have ended, or 0.
  int final_state = 0;

  // By its number in an upload.
  const std::string& Output(int number) const { return number == 0 ? log : service_log; }
};

// How often each fault and each rare path was reached, by name.
using Tally = std::map<std::string, int64_t>;

// What the parts of one simulation share: chance, time and the truth.
class World {
 public:
  World(uint64_t seed, Tally& tally) : random_(seed), tally_(tally) {}

  // No std distributions, since they differ between libraries and a seed must not.
  int Below(size_t bound) { return static_cast<int>(random_() % bound); }
  bool OneIn(int n) { return Below(n) == 0; }
  template <typename Items>
  auto& Pick(Items& items) {
    return *std::next(std::begin(items), Below(std::size(items)));
  }

  // True once in `n` times, and tallied. For what cannot keep the work from ending.
  bool Happens(const char* name, int n) {
    if (!OneIn(n)) return false;
    Reach(name);
    return true;
  }
  // The same until the calm.
  bool Fault(const char* name, int n) { return !calm && Happens(name, n); }
  void Reach(const std::string& name) { ++tally_[name]; }

  // Keeps the first promise that was broken.
  template <typename... Parts>
  void Require(bool kept, const Parts&... parts) {
    if (!kept && broken.empty()) broken = absl::StrCat("at second ", now, ": ", parts...);
  }

  // Another node's part in the attempt of a task that has started. Their tokens are consecutive.
  const TaskTruth& TaskOnNode(const std::string& token, int rank) {
    return tasks[TokenOf(NumberOf(token) - tasks[token].spec.node_rank() + rank)];
  }

  // Seconds on the monotonic clock.
  int64_t now = 0;
  int64_t wall_clock_ms = 1'700'000'000'000;
  // No more faults.
  bool calm = false;
  std::map<std::string, TaskTruth> tasks;       // By token.
  std::map<std::string, int64_t> acknowledged;  // The job of each request id.
  std::map<std::string, JobTruth> jobs;         // By request id.
  std::map<JobImage, ImageTruth> images;
  std::map<std::string, int> releases;  // How often each image's tag has moved.
  std::string broken;

 private:
  std::mt19937_64 random_;
  Tally& tally_;
};

}  // namespace benchlane::sim
