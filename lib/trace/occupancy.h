#pragma once

#include <optional>
#include <string>

namespace benchlane::trace {

// What a kernel asked of a multiprocessor. -1: the trace does not tell.
struct Launch {
  int threads = -1;
  int registers = -1;
  int shared_bytes = 0;
  // The profiler's own estimate of the achieved occupancy, in percent.
  float estimate = -1;

  bool operator==(const Launch&) const = default;
};

// An entry of a trace's "deviceProperties". 0: the trace does not tell.
struct DeviceProperties {
  std::string model;
  int major = 0;
  int minor = 0;
  int warp_size = 0;
  int threads_per_sm = 0;
  int registers_per_sm = 0;
  int shared_bytes_per_sm = 0;
};

// The share of a multiprocessor's warps that the launch can keep resident, in percent. Nothing
// unless the device is a known NVIDIA one and the launch is described and fits it.
std::optional<double> Occupancy(const Launch& launch, const DeviceProperties& device);

// As TorchExpert has it: always on an A100, and without the driver's own shared memory.
std::optional<double> OccupancyOnSm80(const Launch& launch);

}  // namespace benchlane::trace
