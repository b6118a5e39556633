#pragma once

#include <string>
#include <vector>

#include "client/tipc/translation.h"

// A train_infer_python.txt as a job.
namespace benchlane::tipc {

// Files that a measured run leaves in $BENCHLANE_OUT: Paddle's version and commit on the last line,
// and the log less each epoch's first records, if the config skips those.
inline constexpr char kFrameworkFile[] = "paddle-version.txt";
inline constexpr char kFilteredLog[] = "filtered.log";

struct Measurement {
  Point point;
  // Those of its case.
  Json params;
  Words argv;
  // Empty if it has no profiling pass.
  Words profile_argv;
};

struct Benchmark {
  BenchmarkConfig config;
  std::vector<Measurement> measurements;
  Translation job;
};

// `timer_only` is the value of PROFILING_TIMER_ONLY.
absl::StatusOr<Benchmark> TranslateBenchmark(Lines lines, const Request& request,
                                             const std::string& params,
                                             const std::string& timer_only);

}  // namespace benchlane::tipc
