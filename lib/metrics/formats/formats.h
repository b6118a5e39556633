#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/metrics/formats/file_metric.h"
#include "lib/metrics/metrics.h"

// Reads the results of other harnesses, as their formats describe them.
namespace benchlane::metrics {

// A benchmark that failed or was skipped.
struct Mishap {
  // Empty where the results have no benchmarks.
  Labels labels;
  // The first of its format's.
  std::string metric;
  v1::Doubt doubt;
};

// A NaN with that doubt.
MetricValue ValueOfMishap(const std::vector<v1::MetricRule>& rules, const Mishap& mishap);

struct FormatResults {
  // In the files' order, and in their rules' units. A benchmark with a mishap has none.
  std::vector<FileMetric> metrics;
  std::vector<Mishap> mishaps;
  // The presets, and the job's own formats, that found anything.
  std::set<std::string> answered;
  std::vector<std::string> problems;
  std::vector<std::string> notes;
  Provenance provenance;
};

// A preset reads the log only if no returned file is of its formats. Where two of its formats give
// one value they must agree, and the first counts. An error status means only that a source could
// not be read.
absl::StatusOr<FormatResults> ReadFormats(const Formats& formats,
                                          const std::vector<v1::MetricRule>& rules,
                                          const RunOutput& output);

// The preset of the first of `formats` that knows the file by its first `most_bytes`, or "".
absl::StatusOr<std::string> RecognisePreset(const Formats& formats, const ReturnedFile& file,
                                            size_t most_bytes);

}  // namespace benchlane::metrics
