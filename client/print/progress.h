#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "benchlane/v1/user_service.pb.h"

namespace benchlane::client {

double FractionDone(const v1::JobProgress& progress);

// "[####....]".
std::string Bar(double fraction, int width);

// Estimates from how fast runs have finished since the last `prepare` stage, which comes only once.
class Pace {
 public:
  void Note(const v1::JobProgress& progress);
  // Absent until some run has finished.
  std::optional<absl::Duration> TimeLeft(const v1::JobProgress& progress, absl::Duration age) const;

 private:
  bool preparing_ = false;
  int64_t since_ms_ = 0;
  double done_by_then_ = 0;
};

// Why the job makes no progress, or "" if it does.
std::string WhyStalled(const v1::JobProgress& progress);

// A bar for the job, one for each of the first `most_cases` running cases, and why the next one
// waits. `age` is how long ago the message came.
std::vector<std::string> ProgressLines(const v1::JobProgress& progress, const Pace& pace,
                                       absl::Duration age, int most_cases, size_t columns = 80);

// "23 pairs in 12s of 1m: ips of new is 1.031 times the baseline's (0.982 to 1.083)".
std::string DescribeInterim(const v1::Interim& interim);

// "[3/8] case 2 (model=vit) succeeded in 12s on gpu-box nvidia:0".
std::string FinishedLine(const v1::Case& item, int64_t position, int64_t cases);

}  // namespace benchlane::client
