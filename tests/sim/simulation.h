#pragma once

#include <cstdint>
#include <string>

#include "lib/base/file.h"
#include "tests/sim/world.h"

namespace benchlane::sim {

struct Verdict {
  // The first promise that was broken, or "".
  std::string broken;
  std::string fingerprint;
};

// A storm of jobs and faults, then a calm in which all must finish. The seed decides everything.
// `folder` is made and removed.
Verdict Simulate(uint64_t seed, const fs::path& folder, Tally& tally);

}  // namespace benchlane::sim
