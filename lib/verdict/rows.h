#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/verdict/pairing.h"

// From two sides' samples to a verdict. Stopping early, confirming, bisecting and every answer of
// the API come through here.
namespace benchlane::verdict {

// What a caller lays over the cases' own question.
struct Overrides {
  // Names and globs.
  std::vector<std::string> metrics;
  std::optional<double> tolerance;
  // Unpaired rows share their error rate. Paired ones do so if their job has a gate.
  bool gated = false;
  // More runs may follow, so readings that have never varied are not trusted yet.
  bool running = false;
};

// A row for each match, judged metric and set of labels.
std::vector<v1::VerdictRow> JudgeMatches(const std::vector<Match>& matches,
                                         const Overrides& overrides = {});

// Whether the row's interval leaves out 1, and is not wholly within the tolerance.
bool ShowsAChange(const v1::VerdictRow& row);

}  // namespace benchlane::verdict
