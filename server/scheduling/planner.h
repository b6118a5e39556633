#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "db/attempts.h"
#include "db/cases.h"
#include "lib/metrics/metrics.h"

// A pure core: from a case's spec and its results so far to its next run, or its verdict.
namespace benchlane::server {

using Benchmarks = google::protobuf::RepeatedPtrField<std::string>;

struct FinishedRun {
  db::RunSlot slot;
  int64_t run_id = 0;
  v1::State state = v1::STATE_UNSPECIFIED;
  std::string reason;
  v1::Source source;
  std::vector<metrics::MetricValue> metrics;
  std::vector<std::string> disturbances;
  std::vector<v1::Doubt> doubts;
  // From being handed out to being reported.
  absl::Duration took;
  // Those that its filter asked for. Empty without one.
  Benchmarks benchmarks;
};

// A variant's workspace on the lane's agents: the least far on.
struct WorkspaceState {
  int stages_done = 0;
  // Another lane is running one of its stages, or it needs stages while another measures there.
  bool busy = false;
  // The stage that failed there for this job.
  std::optional<FinishedRun> failed;
};

// The position of the case's `from_stage`, or 0 without one. "run" comes after the last stage.
int FirstStage(const v1::CaseSpec& spec);

struct WaitForWorkspace {};
using Plan = std::variant<db::RunSlot, WaitForWorkspace, db::CaseEnd>;

// What a lane knows besides its runs.
struct Sequence {
  // For an extension: the results of the pairs that its case has already, with their samples.
  std::vector<v1::Result> earlier;
  // PlanNext sets these two after each block, for those who follow the case.
  std::optional<v1::Interim> interim;
  int runs_planned = 0;
  // PlanNext sets this with each warm-up or measured run: the benchmarks that it is to be asked
  // for. Empty: all.
  Benchmarks benchmarks;
};

// `runs` are those on the case's present lane, but for `prepare`, so a case that moves starts over.
// `workspaces` has one entry for each variant. Variants run in blocks, each in an order
// that follows from `seed` alone, so that drift favours none and a restart changes nothing. Profile
// runs come last. In a duet the caller starts the other variants of a block with the one named.
Plan PlanNext(const v1::CaseSpec& spec, const std::vector<FinishedRun>& runs,
              const std::vector<WorkspaceState>& workspaces, const std::string& seed,
              Sequence* sequence = nullptr);

// How many runs the case has at most, but for `prepare`; under a budget, at least.
int RunsPlanned(const v1::CaseSpec& spec);

}  // namespace benchlane::server
