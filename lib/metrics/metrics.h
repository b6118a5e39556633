#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/base/file.h"

namespace benchlane::metrics {

// Gives a sink all of a log's or file's bytes. It may be called more than once.
using ByteSource = std::function<absl::Status(const ByteSink&)>;

struct ReturnedFile {
  std::string name;
  ByteSource bytes;
};

struct RunOutput {
  ByteSource log;
  // One named "metrics.json" is read as `{name: number or list}`.
  std::vector<ReturnedFile> files;
  // The lane's device count, for `per_device`.
  int devices = 1;
};

struct MetricValue {
  std::string name;
  double value = 0;
  // Every value as it was written, the skipped ones too.
  std::vector<double> steps;
  std::string unit;
  v1::Better better = v1::BETTER_UNSPECIFIED;
  v1::Reduce across = v1::REDUCE_UNSPECIFIED;
  // How coarse `value` is, going by the digits that were printed. 0: unknown.
  double tick = 0;
};

struct MetricSet {
  // In the rules' order, then the undeclared ones of metrics.json.
  std::vector<MetricValue> metrics;
  // One sentence for each thing that fails the run, such as a declared metric that never appears.
  std::vector<std::string> problems;
  // What a user should know but that fails nothing, such as an optional metric with too few values.
  std::vector<std::string> notes;
};

// Reads a run's metrics in memory that does not grow with the log. An error status means only that
// a source could not be read; what is wrong with its content is in `problems`.
absl::StatusOr<MetricSet> ReadMetrics(const std::vector<v1::MetricRule>& rules,
                                      const RunOutput& output);

}  // namespace benchlane::metrics
