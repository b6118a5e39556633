#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "lib/spec/declare.h"
#include "lib/spec/node.h"
#include "lib/spec/params.h"

namespace benchlane::spec {

// Which cases a job has: the matrix's points that are not excluded, the last axis changing fastest,
// and then the entries of `cases`. It points into the job's nodes.
class Grid {
 public:
  static absl::StatusOr<Grid> Build(const Node& job, const std::vector<std::string>& sets,
                                    const std::string& against);

  const ParamTable& params() const { return job_.params; }
  const std::vector<Variant>& variants() const { return job_.variants; }

  // At least 1.
  int64_t size() const { return static_cast<int64_t>(points_.size() + job_.entries.size()); }
  ParamValues Values(int64_t index) const;
  // The case's entry of `cases`, or null for a point of the matrix.
  const Node* Entry(int64_t index) const;
  // For each axis that has a value, where that stands in the axis's list, or -1.
  std::vector<int> Positions(const ParamValues& values) const;
  // The constants alone.
  ParamValues Constants() const;

 private:
  // For each axis that it names, which of the axis's values it matches.
  using Exclusion = std::vector<std::pair<int, std::vector<bool>>>;

  explicit Grid(Declarations job) : job_(std::move(job)) {}

  absl::StatusOr<int64_t> CountPoints(const Node& job);
  absl::StatusOr<Exclusion> ReadExclusion(const Node& entry) const;
  absl::Status ListPoints(const Node& job);
  absl::Status CheckEntriesDiffer();
  absl::Status CheckSetsTakeEffect() const;
  void MarkVarying();

  // Which of its values `axis` has at a point.
  size_t Position(int64_t point, int axis) const;
  // The point with exactly these values, or -1.
  int64_t PointOf(const std::map<int, std::string>& values) const;

  Declarations job_;
  // For each axis: how many points pass before its value changes, and where each value stands.
  std::vector<int64_t> strides_;
  std::vector<absl::flat_hash_map<std::string, size_t>> positions_;
  // Ascending.
  std::vector<int64_t> points_;
};

}  // namespace benchlane::spec
