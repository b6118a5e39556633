#include "agent/devices/nvidia/driver.h"

#include <cstdint>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/devices/host.h"
#include "agent/devices/nvidia/nvml_session.h"
#include "agent/devices/nvidia/sampler.h"
#include "lib/base/status.h"

namespace benchlane::agent {
namespace {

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
  const MemoryUsage memory = gpu.ReadMemoryMb();
  if (memory.total) device.set_memory_total_mb(*memory.total);
  if (memory.used) device.set_memory_used_mb(*memory.used);
  // Drivers before 550 lack the call.
  unsigned node = 0;
  device.set_shares_memory(gpu.Read(nvml::kOwnNumaNode, &node) ||
                           absl::StrContains(device.model(), "GH200"));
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
    device.set_obstacle(v1::Device::OBSTACLE_MIG);
  } else if (prohibited) {
    device.set_problem("its compute mode is prohibited");
    device.set_obstacle(v1::Device::OBSTACLE_COMPUTE_MODE);
  }
}

}  // namespace

absl::StatusOr<Driver> OpenNvidia() {
  ASSIGN_OR_RETURN(const Nvml session, OpenNvml());
  const DriverLibrary& library = *session;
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
    device.set_vendor(kNvidia);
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
  return Driver{inventory, MakeGpuSampler(session, inventory)};
}

}  // namespace benchlane::agent
