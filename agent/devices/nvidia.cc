#include "agent/devices/nvidia.h"

#include <cstdint>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/devices/driver_library.h"
#include "agent/devices/host.h"
#include "agent/devices/nvml_api.h"
#include "lib/base/status.h"

namespace benchlane::agent {
namespace {

absl::string_view NvmlMeaning(int code) {
  switch (code) {
    case nvml::kNoPermission:
      return "no permission; check this user's access to /dev/nvidia*";
    case nvml::kOperatingSystem:
      return "the operating system blocks access";
    case nvml::kDriverNotLoaded:
    case nvml::kLibraryNotFound:
      return "the driver is not loaded";
    case nvml::kVersionMismatch:
      return "driver and library version mismatch; reload the driver or reboot";
    case nvml::kFunctionNotFound:
      return "the driver is too old";
    case nvml::kGpuIsLost:
    case nvml::kGpuNotFound:
      return "the GPU is lost";
    case nvml::kResetRequired:
      return "the GPU needs a reset";
    case nvml::kInsufficientPower:
      return "the GPU lacks power";
    case nvml::kIrqIssue:
      return "the GPU has an interrupt fault";
    default:
      return "the driver failed";
  }
}

std::string NvmlError(int code) {
  return absl::StrCat(NvmlMeaning(code), " (NVML error ", code, ")");
}

// Whether `code` is about the GPU itself, and not just the reading that was asked for.
bool IsGpuFault(int code) {
  return code == nvml::kGpuIsLost || code == nvml::kGpuNotFound || code == nvml::kResetRequired ||
         code == nvml::kInsufficientPower || code == nvml::kIrqIssue;
}

// Queries one GPU, and remembers the first fault that any query reveals.
class GpuQueries {
 public:
  GpuQueries(const DriverLibrary& library, nvml::Gpu gpu) : library_(library), gpu_(gpu) {}

  template <typename Function, typename... Outputs>
  bool Read(Function function, Outputs... outputs) {
    const int code = library_.Call(function, gpu_, outputs...);
    if (fault_ == nvml::kSuccess && IsGpuFault(code)) fault_ = code;
    return code == nvml::kSuccess;
  }

  // Empty if the GPU does not give it.
  std::string ReadText(DriverFunction<nvml::Gpu, char*, unsigned> function) {
    nvml::Text text{};
    return Read(function, text.data(), text.size()) ? DriverText(text) : "";
  }

  int fault() const { return fault_; }

 private:
  const DriverLibrary& library_;
  nvml::Gpu gpu_;
  int fault_ = nvml::kSuccess;
};

void ReadGpuMemory(GpuQueries& gpu, v1::Device& device) {
  const auto set = [&](uint64_t total, uint64_t used) {
    if (total == 0 || total == UINT64_MAX) return;
    device.set_memory_total_mb(static_cast<int64_t>(total >> 20));
    if (used <= total) device.set_memory_used_mb(static_cast<int64_t>(used >> 20));
  };
  if (nvml::MemoryV2 memory{}; gpu.Read(nvml::kMemoryV2, &memory)) {
    set(memory.total, memory.used);
  } else if (nvml::Memory older{}; gpu.Read(nvml::kMemory, &older)) {
    set(older.total, older.used);
  }
}

// The address as sysfs spells it: lower case, and without NVML's four extra digits of domain.
std::string ReadGpuBusId(GpuQueries& gpu) {
  nvml::PciInfo pci{};
  if (!gpu.Read(nvml::kPciInfo, &pci)) return "";
  const std::string address = absl::AsciiStrToLower(DriverText(pci.bus_id));
  return address.find(':') == 8 && absl::StartsWith(address, "0000") ? address.substr(4) : address;
}

void ReadGpu(GpuQueries gpu, v1::Device& device) {
  device.set_id(gpu.ReadText(nvml::kUuid));
  device.set_model(gpu.ReadText(nvml::kName));
  device.set_bus_id(ReadGpuBusId(gpu));
  ReadGpuMemory(gpu, device);
  unsigned mig = 0;
  unsigned pending = 0;
  const bool partitioned = gpu.Read(nvml::kMigMode, &mig, &pending) && mig == nvml::kMigEnabled;
  int mode = 0;
  const bool prohibited = gpu.Read(nvml::kComputeMode, &mode) && mode == nvml::kComputeProhibited;

  device.set_health("ok");
  if (gpu.fault() != nvml::kSuccess) {
    device.set_health("critical");
    device.set_problem(NvmlError(gpu.fault()));
  } else if (device.model().empty()) {
    device.set_health("unknown");
    device.set_problem("the driver does not give its model");
  } else if (partitioned) {
    device.set_problem("MIG is enabled, and only whole GPUs are handed out");
  } else if (prohibited) {
    device.set_problem("its compute mode is prohibited");
  }
}

}  // namespace

absl::StatusOr<v1::Inventory> ProbeNvidia() {
  ASSIGN_OR_RETURN(const DriverLibrary library,
                   DriverLibrary::Open(nvml::kLibrary, nvml::kFunctionNotFound));
  if (const int code = library.Call(nvml::kInit)) return Precondition(NvmlError(code));
  const absl::Cleanup shutdown = [&] { library.Call(nvml::kShutdown); };
  unsigned count = 0;
  if (const int code = library.Call(nvml::kCount, &count)) return Precondition(NvmlError(code));
  if (count == 0) return NotFound("the driver lists no GPU");
  nvml::Text version{};
  if (library.Call(nvml::kDriverVersion, version.data(), version.size()) != 0) version = {};

  v1::Inventory inventory;
  for (unsigned index = 0; index < count; ++index) {
    nvml::Gpu gpu = nullptr;
    const int code = library.Call(nvml::kHandle, index, &gpu);
    if (code != nvml::kSuccess) {
      inventory.add_notes(
          absl::StrCat("nvidia: cannot open GPU ", index, ": ", NvmlError(code),
                       index + 1 < count ? "; CUDA may number the later GPUs differently" : ""));
    }
    if (code == nvml::kNoPermission || code == nvml::kOperatingSystem) continue;
    v1::Device& device = *inventory.add_devices();
    device.set_vendor("nvidia");
    device.set_index(static_cast<int>(index));
    device.set_driver(DriverText(version));
    if (code == nvml::kSuccess) {
      ReadGpu(GpuQueries(library, gpu), device);
    } else {
      device.set_health(IsGpuFault(code) ? "critical" : "unknown");
      device.set_problem(NvmlError(code));
    }
    if (device.id().empty()) device.set_id(HostScopedId(absl::StrCat("nvidia-", index)));
  }
  return inventory;
}

}  // namespace benchlane::agent
