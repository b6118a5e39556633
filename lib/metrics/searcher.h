#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>

#include "lib/metrics/evidence.h"
#include "lib/metrics/pattern.h"
#include "lib/metrics/step_collector.h"

namespace benchlane::metrics {

// One rule's way through one log or file: which matches of a line are records, and whose.
class Searcher {
 public:
  // The metric of a name that the regex's group `metric` holds, or null if it is not to be read.
  using NamedMetric = std::function<Evidence*(absl::string_view name)>;

  Searcher(Evidence& metric, const Pattern& pattern, NamedMetric named, const std::string& place,
           size_t& run_steps);

  // `previous` is the start of the latest line that names an epoch, or else of the line before.
  void Read(const Line& line, absl::string_view previous);
  // `point_anywhere`: some line of the text shows a decimal point.
  void Finish(bool point_anywhere);

  const auto& collectors() const { return collectors_; }

 private:
  StepCollector* CollectorOf(absl::string_view name);
  // Returns where the value ends.
  size_t Take(StepCollector& collector, const Match& match, const Line& line, size_t from,
              absl::string_view previous);

  const Pattern& pattern_;
  NamedMetric named_;
  std::string place_;
  size_t& run_steps_;
  DecimalMark mark_;
  // The rule's own metric is under "".
  std::map<std::string, StepCollector, std::less<>> collectors_;
  // The collector that has this line's first value, and the rest of that value's label.
  const StepCollector* taker_ = nullptr;
  std::string taken_label_;
  bool previous_had_value_ = false;
};

}  // namespace benchlane::metrics
