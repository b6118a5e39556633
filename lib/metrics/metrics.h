#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/evidence.pb.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/base/file.h"
#include "lib/metrics/labels.h"
#include "lib/metrics/provenance.h"

namespace benchlane::metrics {

// Gives a sink all of a log's or file's bytes. It may be called more than once.
using ByteSource = std::function<absl::Status(const ByteSink&)>;

using Formats = std::vector<v1::ResultFormat>;

struct ReturnedFile {
  std::string name;
  ByteSource bytes;
};

class TextScan;

struct RunOutput {
  ByteSource log;
  std::vector<ReturnedFile> files;
  // The lane's device count, for `per_device`.
  int devices = 1;
  // If the run had a filter: the benchmarks that it was asked for. Only their values are read, and
  // nothing is missed.
  std::set<std::string> benchmarks;
  // How much the service's counters rose meanwhile.
  std::map<std::string, double> rises;
  // The share of a result's requests that may fail.
  double allow_failures = 0;
  // It is one point of a load. Then a lone benchmark has no name, and its failure is no problem.
  bool is_point = false;
  // Optional: one under the same rules that has had all of `log`. Reading the metrics uses it up.
  std::shared_ptr<TextScan> scan;
};

// One point of a run. No two have the same name and labels.
struct MetricValue {
  std::string name;
  double value = 0;
  // Every value, the skipped ones too: in `unit`, and before `scale` and `per_device`.
  std::vector<double> steps;
  std::string unit;
  v1::Better better = v1::BETTER_UNSPECIFIED;
  v1::Reduce across = v1::REDUCE_UNSPECIFIED;
  // How coarse `value` is, going by the digits that were printed. 0: unknown.
  double tick = 0;
  Labels labels;
  double across_percentile = 0;
  v1::PrintedUnit printed_unit;
  // With `skip: auto`: how many steps were its warm-up.
  std::optional<int> skipped;
  std::vector<v1::Doubt> doubts;
};

struct MetricSet {
  // In the rules' order, then the undeclared ones of result files. Last come the benchmarks that
  // failed or were skipped, each as a NaN with that doubt.
  std::vector<MetricValue> metrics;
  // One sentence for each thing that fails the run, such as a declared metric that never appears.
  std::vector<std::string> problems;
  // What a user should know but that fails nothing, such as an optional metric with too few values.
  std::vector<std::string> notes;
  Provenance provenance;
  // Some file or the log was of one of the formats, whatever became of it.
  bool has_format = false;
};

// Reads a run's metrics in memory that does not grow with the log. An error status means only that
// a source could not be read; what is wrong with its content is in `problems`.
absl::StatusOr<MetricSet> ReadMetrics(const std::vector<v1::MetricRule>& rules,
                                      const RunOutput& output, const Formats& formats = {});

}  // namespace benchlane::metrics
