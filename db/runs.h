#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchlane/v1/user_service.pb.h"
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

struct AttemptRecord {
  RunSlot slot;
  int64_t run_id = 0;
  int64_t attempt_id = 0;
  int64_t task_id = 0;
  std::string token;
  v1::State state = v1::STATE_RUNNING;
  std::string reason;
  int number = 0;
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

// Adds an attempt with one task: to the case's run in that slot if it was lost, else to a new run.
AttemptRecord StartAttempt(Connection& c, const NewRun& run, const std::string& token, int64_t now);

struct AttemptEnd {
  v1::State state = v1::STATE_UNSPECIFIED;
  std::string reason;
  std::vector<std::string> notes;
  std::optional<int> exit_code;
  std::optional<int64_t> wall_ns;
  std::string log_tail;
};
void EndAttempt(Connection& c, const AttemptRecord& attempt, const AttemptEnd& end, int64_t now);

void SetRunSource(Connection& c, int64_t run_id, const v1::Source& source);
v1::Source GetRunSource(Connection& c, int64_t run_id);

std::vector<AttemptRecord> AttemptsOfLane(Connection& c, int64_t lane_id);

// The different notes of a variant's measured runs on the lane; the first few.
std::vector<std::string> NotesOfMeasurements(Connection& c, int64_t lane_id,
                                             const std::string& variant);

// A `prepare` run of this job that failed in this workspace.
std::optional<AttemptRecord> FindFailedStage(Connection& c, int64_t job_id,
                                             const std::string& agent_id,
                                             const std::string& workspace);

// Attempt `number` of a run, or its latest for 0.
std::optional<AttemptRecord> FindAttempt(Connection& c, int64_t run_id, int number);

v1::ListRunsResponse ListRuns(Connection& c, const v1::ListRunsRequest& request);
// Without its artifacts.
std::optional<v1::RunDetail> GetRun(Connection& c, int64_t run_id);

}  // namespace benchlane::db
