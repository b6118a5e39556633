#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/tipc/benchmark_config.h"

// Which measurements a benchmark makes.
namespace benchlane::tipc {

// One measurement, which becomes a case.
struct Point {
  bool to_static = false;
  // For each card.
  int batch_size = 1;
  const Precision* precision = nullptr;
  // Appears in names only.
  std::string run_mode = "DP";
  int nodes = 1;
  // On all nodes together; a multiple of `nodes`.
  int cards = 1;
  // PARAMS spelled it out.
  bool from_params = false;

  // "N1C8".
  std::string DeviceName() const { return absl::StrCat("N", nodes, "C", cards); }
};

// The one point of `params`, or the config's matrix if that is empty or only a type. `devices`
// replaces the matrix's device counts.
absl::StatusOr<std::vector<Point>> ListPoints(const BenchmarkConfig& config, const Dialect& dialect,
                                              const std::string& params,
                                              std::optional<int> devices);

}  // namespace benchlane::tipc
