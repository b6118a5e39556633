#pragma once

#include "agent/devices/driver.h"
#include "agent/devices/nvidia/nvml_session.h"

namespace benchlane::agent {

// Reads `gpus`, which this same session listed: their indices hold for no other.
Sampler MakeGpuSampler(const Nvml& nvml, const v1::Inventory& gpus);

}  // namespace benchlane::agent
