#pragma once

#include "agent/devices/driver.h"
#include "agent/devices/nvidia/nvml_session.h"

namespace benchlane::agent {

// Gives the sample a table of the GPU's compute, graphics and MPS processes, each once. Leaves it
// without one if the compute processes cannot be read.
void ReadGpuProcesses(GpuQueries& gpu, watch::DeviceSample& sample);

}  // namespace benchlane::agent
