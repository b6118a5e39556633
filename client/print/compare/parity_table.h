#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/print/compare/pairing.h"
#include "lib/format/listing.h"
#include "lib/verdict/parity.h"

namespace benchlane::client {

// What the command line lays over the job's `parity`.
struct ParityOverrides {
  std::string metric;
  std::optional<double> rtol;
  std::optional<double> atol;
};

struct ParityReport {
  std::string text;
  // 1 if a side has no result, else 3 if one diverged, else 0.
  int exit_code = 0;
  int diverged = 0;
};

// By repeat. A run without the metric has no steps, and keeps its place.
absl::StatusOr<std::vector<verdict::Steps>> StepsOfSide(Session& session, const Side& side,
                                                        const std::string& metric);

// Sets each variant's steps against the baseline's.
absl::StatusOr<ParityReport> ReportParity(Session& session, const std::vector<Match>& matches,
                                          const ParityOverrides& overrides, Format format);

}  // namespace benchlane::client
