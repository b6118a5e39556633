#pragma once

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "benchlane/v1/model.pb.h"
#include "lib/metrics/evidence.h"
#include "lib/metrics/metrics.h"

namespace benchlane::metrics {

// Gives each rule that has a pattern its values, reading the log and each file at most once. The
// log may come while the run still prints it.
class TextScan {
 public:
  explicit TextScan(const std::vector<v1::MetricRule>& rules);
  ~TextScan();

  // Whether any rule looks in the log.
  bool reads_log() const;
  void AddLog(absl::string_view bytes);

  // How many values it holds.
  size_t steps() const;
  // The first few metrics of the log so far, but for those whose values are in question.
  std::vector<v1::Curve> Curves(size_t most_curves, size_t most_steps) const;

  // After all of the log, and once. A rule whose regex names its metrics gives way to those that it
  // finds, and each of them takes the place of an entry for it that has no pattern.
  absl::StatusOr<std::vector<Evidence>> Finish(const std::vector<ReturnedFile>& files);

 private:
  class Readers;
  const std::unique_ptr<Readers> readers_;
};

}  // namespace benchlane::metrics
