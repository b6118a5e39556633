#pragma once

#include <string>

#include "client/tipc/points.h"
#include "client/tipc/vendor.h"

// The training command that upstream's scripts would put together.
namespace benchlane::tipc {

struct TrainerSettings {
  const Dialect* dialect = nullptr;
  // Empty: `python` for a benchmark, and line 3 for dy2static.
  Words python;
  // Null: the one that the config chooses.
  const Vendor* vendor = nullptr;
  // The absolute path of the folder that the command runs in, as part of a word.
  std::string here;
};

struct Trainer {
  Words argv;
  const Vendor* vendor = nullptr;
  // The config was written for another vendor.
  bool moved = false;
};

// `profiler` is the profiling pass's argument, and empty for the measured pass.
absl::StatusOr<Trainer> BenchmarkTrainer(const BenchmarkConfig& config, const Point& point,
                                         const Words& profiler, const TrainerSettings& settings);

absl::StatusOr<Trainer> Dy2staticTrainer(const Block& block, bool to_static,
                                         const TrainerSettings& settings);

}  // namespace benchlane::tipc
