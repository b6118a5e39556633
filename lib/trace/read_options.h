#pragma once

#include <string>

#include "lib/trace/collectives.h"

namespace benchlane::trace {

// What a user may say about traces beside giving them.
struct ReadOptions {
  Collectives collectives;
  // The NVTX range that is a step. Empty: none is.
  std::string step;
};

}  // namespace benchlane::trace
