#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "benchlane/disk/records.pb.h"
#include "db/sqlite.h"

namespace benchlane::db {

// A run's place in its case's plan.
struct RunSlot {
  v1::RunKind kind = v1::RUN_KIND_UNSPECIFIED;
  int variant = 0;
  // For `prepare`, the stage's position.
  int repeat = 0;

  bool operator==(const RunSlot&) const = default;
};

struct TaskRecord {
  int64_t id = 0;
  int node_rank = 0;
  std::string token;
  // Absent while it runs, and if its agent never reported it.
  std::optional<disk::TaskEnd> end;
};

struct AttemptRecord {
  RunSlot slot;
  int64_t run_id = 0;
  int64_t attempt_id = 0;
  v1::State state = v1::STATE_RUNNING;
  std::string reason;
  int number = 0;
  // Of the first node, once all are ready.
  int first_port = 0;
  std::vector<std::string> disturbances;
  // By rank. A stage of `prepare` has tasks only on the nodes that lack it.
  std::vector<TaskRecord> tasks;
  std::vector<v1::Doubt> doubts;
  int64_t started_at_ms = 0;
  int64_t finished_at_ms = 0;
  // Those that its filter asks for. Empty without one.
  google::protobuf::RepeatedPtrField<std::string> benchmarks;

  // Null if it has none there.
  const TaskRecord* TaskOn(int node_rank) const;
};

struct NewRun {
  int64_t job_id;
  int64_t case_id;
  int64_t lane_id;
  RunSlot slot;
  const std::string& variant;
  const std::string& stage;
  const std::string& workspace;
  const v1::Source& source;
  const v1::Command& command;
};

// Adds an attempt with a task for each rank and token: to the case's run in that slot if it was
// lost, else to a new run.
AttemptRecord StartAttempt(Connection& c, const NewRun& run,
                           const std::map<int, std::string>& tokens, int64_t now);

void SetFirstPort(Connection& c, int64_t attempt_id, int port);

// `success` is there if the command succeeded, even if a missing metric then failed the task.
void EndTask(Connection& c, int64_t task_id, const disk::TaskEnd& end, const std::string& log_tail,
             const std::optional<v1::Outcome>& success);
std::optional<v1::Outcome> GetSuccess(Connection& c, int64_t task_id);

struct AttemptEnd {
  v1::State state = v1::STATE_UNSPECIFIED;
  std::string reason;
  std::vector<v1::Doubt> doubts;
  std::vector<std::string> disturbances;
  // The node whose log shows why it failed.
  int blamed_rank = 0;
  bool set_aside = false;
};
void EndAttempt(Connection& c, int64_t attempt_id, const AttemptEnd& end, int64_t now);

std::vector<AttemptRecord> AttemptsOfLane(Connection& c, int64_t lane_id);

// A `prepare` run of this job that failed in this workspace.
std::optional<AttemptRecord> FindFailedStage(Connection& c, int64_t job_id,
                                             const std::string& agent_id,
                                             const std::string& workspace);

// Attempt `number` of a run, or its latest for 0.
std::optional<AttemptRecord> FindAttempt(Connection& c, int64_t run_id, int number);

// Texts that are stored one a line.
std::vector<std::string> SplitLines(const std::string& text);

}  // namespace benchlane::db
