#pragma once

#include <string>
#include <vector>

#include "client/tipc/translation.h"

// A train_dy2static_python.txt as a job: a case for each block, with these two variants.
namespace benchlane::tipc {

inline constexpr char kDygraph[] = "dygraph";
inline constexpr char kToStatic[] = "to_static";
// The artifact of a run whose block's set-up command had failed.
inline constexpr char kSetUpFailed[] = "set-up-failed";

struct Dy2static {
  std::vector<Block> blocks;
  Translation job;
};

// The parameters of the block's case.
Json BlockParams(const Block& block);

absl::StatusOr<Dy2static> TranslateDy2static(Lines lines, const Request& request);

}  // namespace benchlane::tipc
