#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lib/metrics/evidence.h"
#include "lib/metrics/mark_evidence.h"
#include "lib/metrics/pattern.h"
#include "lib/metrics/workers.h"

namespace benchlane::metrics {

// Turns the matches in one log or file into one metric's steps. They go to the last of its
// `scanned`, which the caller has added.
class StepCollector {
 public:
  // `run_steps` counts the steps of every metric.
  StepCollector(Evidence& metric, size_t& run_steps);

  // Whether matches under this label are the ones that count. A label that the literal matches
  // whole displaces any other, and two longer ones refuse each other.
  bool TakesLabel(absl::string_view rest_of_label, int64_t line_number);

  // `previous` is as Workers takes it.
  void Add(const Match& match, const Line& line, absl::string_view previous);
  // For a value that needs the decimal mark, with what it is under each.
  void AddEither(const Match& match, const Match& by_point, const Match& by_comma, const Line& line,
                 absl::string_view previous);
  // Fails the run even for an optional metric. The first limit that is passed is the one named.
  void RefuseOverLimit(const Line& line, absl::string_view limit);

  // `point_anywhere`: some line of the text shows a decimal point.
  void Finish(bool point_anywhere);

  ScannedValues& scanned() { return metric_.scanned.back(); }

  // These three are for a look before Finish.
  const Evidence& metric() const { return metric_; }
  const std::string& unit() const { return units_.unit(); }
  // It has steps, and nothing so far casts doubt on what they are.
  bool HasSureSteps() const;

 private:
  // All that is forgotten when a whole label displaces a longer one.
  struct Progress {
    Workers workers;
    MarkEvidence marks;
    // Each step that the decimal mark decides, and its value if that is the comma.
    std::vector<std::pair<size_t, double>> by_comma;
    // Why no mark, the point or the comma will do. The first is empty until a step needs one.
    std::string without_mark, against_point, against_comma;
    bool has_point = false;
  };

  std::optional<double> Convert(const Match& match, const Line& line);
  void Keep(double value, const Line& line, absl::string_view previous);
  std::string At(const Line& line, absl::string_view what);
  void SettleMark(bool point_anywhere);

  Evidence& metric_;
  size_t& run_steps_;
  size_t steps_in_other_files_ = 0;
  StepUnits units_;
  Progress progress_;
  // The rest of the label that counts, and of another, each with its first line.
  std::optional<std::pair<std::string, int64_t>> label_, rival_;
  // The first longer label, and the matches under all of those.
  std::string longer_label_;
  size_t longer_matches_ = 0;
};

}  // namespace benchlane::metrics
