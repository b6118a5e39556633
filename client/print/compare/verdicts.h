#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/link/gate.h"
#include "client/print/compare/pairing.h"
#include "lib/stats/compare.h"

namespace benchlane::client {

// What the command line lays over the job's `compare`.
struct Judging {
  std::string metric;
  std::optional<double> tolerance;
  Gate gate = Gate::kNone;
};

// Why two sides have no verdict.
struct NoVerdict {
  // "failed", "cancelled", "pending", or "missing" for a case that only one side has.
  std::string word;
  std::string reason;
};

// Absent if both sides' cases succeeded.
std::optional<NoVerdict> WhyNotMeasured(const Match& match);

// Refuses a metric from the command line that no side has: it is a slip, and no finding.
absl::Status CheckMetricIsKnown(const std::vector<Match>& matches, const std::string& metric);

// The case that a match is listed under.
const v1::Case& CaseOf(const Match& match);

struct VerdictRow {
  const Match* match = nullptr;
  std::string metric;
  // The job chose none.
  bool by_default = false;
  stats::Question question;
  // Exactly one of the two is set.
  std::optional<stats::Comparison> comparison;
  std::optional<NoVerdict> none;
  // Interference is in a side's result, so the comparison has a ratio and no interval.
  bool disturbed = false;

  std::string word() const { return none ? none->word : stats::NameOf(comparison->verdict); }
};

// Under a gate the rows share the error rate, so that it holds for all of them together.
absl::StatusOr<std::vector<VerdictRow>> JudgeMatches(const std::vector<Match>& matches,
                                                     const Judging& judging);

// 1 if a side failed, has no result or, under a gate, is disturbed; else 3 if the gate closes; else
// 0. A gate that had too few runs to close is an error.
absl::StatusOr<int> ExitCodeOf(const std::vector<VerdictRow>& rows, Gate gate);

}  // namespace benchlane::client
