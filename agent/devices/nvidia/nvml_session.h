#pragma once

#include <memory>
#include <string>

#include "agent/devices/memory_usage.h"
#include "agent/devices/nvidia/nvml_api.h"

namespace benchlane::agent {

// The library, initialised. Its last owner shuts it down.
using Nvml = std::shared_ptr<const DriverLibrary>;

absl::StatusOr<Nvml> OpenNvml();

// What an NVML code means, with its number.
std::string NvmlError(int code);

// Whether `code` is about the GPU itself, and not just the reading that was asked for.
bool IsGpuFault(int code);

// Queries one GPU, and remembers the first fault that any query reveals.
class GpuQueries {
 public:
  GpuQueries(const DriverLibrary& library, nvml::Gpu gpu) : library_(library), gpu_(gpu) {}

  template <typename Function, typename... Outputs>
  bool Read(Function function, Outputs... outputs) {
    code_ = library_.Call(function, gpu_, outputs...);
    if (fault_ == nvml::kSuccess && IsGpuFault(code_)) fault_ = code_;
    return code_ == nvml::kSuccess;
  }

  // Empty if the GPU does not give it.
  std::string ReadText(nvml::GpuFunction<char*, unsigned> function);
  MemoryUsage ReadMemoryMb();

  const DriverLibrary& library() const { return library_; }
  // Of the latest query.
  int code() const { return code_; }
  int fault() const { return fault_; }

 private:
  const DriverLibrary& library_;
  nvml::Gpu gpu_;
  int code_ = nvml::kSuccess;
  int fault_ = nvml::kSuccess;
};

}  // namespace benchlane::agent
