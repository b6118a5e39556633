#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace benchlane::sim {

inline constexpr int64_t kLeaseSeconds = 20;

// Tokens are serial numbers, so that a metric can say which lane and task it came from.
inline std::string TokenOf(int64_t number) { return absl::StrFormat("%032x", number); }
inline int64_t NumberOf(const std::string& token) { return std::stoll(token, nullptr, 16); }

// What really became of a task, whatever the server believes.
struct TaskTruth {
  int starts = 0;
  std::string log;
  // Its command ran to its end and exited with 0, under a supervisor.
  bool succeeded = false;
  bool disturbed = false;
  // The running server has been told that it started.
  bool reported = false;
  // Its state in the database when it was first seen to have ended, or 0.
  int final_state = 0;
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

  // True once in `n` times until the calm, and tallied.
  bool Fault(const char* name, int n) {
    if (calm || !OneIn(n)) return false;
    Reach(name);
    return true;
  }
  void Reach(const std::string& name) { ++tally_[name]; }

  // Keeps the first promise that was broken.
  template <typename... Parts>
  void Require(bool kept, const Parts&... parts) {
    if (!kept && broken.empty()) broken = absl::StrCat("at second ", now, ": ", parts...);
  }

  // Seconds on the monotonic clock.
  int64_t now = 0;
  int64_t wall_clock_ms = 1'700'000'000'000;
  // No more faults.
  bool calm = false;
  std::map<std::string, TaskTruth> tasks;       // By token.
  std::map<std::string, int64_t> acknowledged;  // The job of each request id.
  std::string broken;

 private:
  std::mt19937_64 random_;
  Tally& tally_;
};

}  // namespace benchlane::sim
