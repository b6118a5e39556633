#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/profile.pb.h"

namespace benchlane::trace {

// One name's time and count on each side. A side that lacks the name has 0 of both.
struct KernelChange {
  enum class Presence { kBoth, kNew, kGone };
  std::string name;
  v1::KernelTime::Kind kind = v1::KernelTime::KIND_UNSPECIFIED;
  Presence presence = Presence::kBoth;
  double before_ns = 0, after_ns = 0;
  double before_count = 0, after_count = 0;

  double added_ns() const { return after_ns - before_ns; }
};

// A figure of the whole timeline, such as "idle".
struct FigureChange {
  std::string name;
  double before_ns = 0, after_ns = 0;
};

// Times and counts are means: for one device of one trace and, if `per_step`, for one step. So the
// sides may cover different numbers of each.
struct Diff {
  bool per_step = false;
  // The sides have no device work, and `kernels` are the host's operators.
  bool of_operators = false;
  std::vector<FigureChange> figures;
  // By the size of the change, whichever its sign.
  std::vector<KernelChange> kernels;
  // How else the sides differ, which may explain a change.
  std::vector<std::string> cautions;
};

// INVALID_ARGUMENT if the sides cannot be set against each other fairly. Neither may be empty.
absl::StatusOr<Diff> DiffProfiles(const std::vector<const v1::Profile*>& before,
                                  const std::vector<const v1::Profile*>& after);

}  // namespace benchlane::trace
