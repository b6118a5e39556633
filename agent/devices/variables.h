#pragma once

#include <vector>

#include "benchlane/v1/fleet.pb.h"
#include "lib/base/process.h"

namespace benchlane::agent {

// Removes what an outer launcher (torchrun, Paddle's, msrun) left behind, which would mislead the
// run's own.
void DropLauncherVariables(Environment& environment);

// Shows a run its lane's devices, which are of one vendor, and hides all others. Also sets
// BENCHLANE_DEVICES and BENCHLANE_DEVICE_IDS. `spare_ports` is the first of 32 free ports.
void SetDeviceVariables(const std::vector<v1::Device>& lane, int spare_ports,
                        Environment& environment);

}  // namespace benchlane::agent
