#include "agent/devices/nvidia/nvml_session.h"

#include "absl/strings/str_cat.h"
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

}  // namespace

std::string NvmlError(int code) {
  return absl::StrCat(NvmlMeaning(code), " (NVML error ", code, ")");
}

bool IsGpuFault(int code) {
  return code == nvml::kGpuIsLost || code == nvml::kGpuNotFound || code == nvml::kResetRequired ||
         code == nvml::kInsufficientPower || code == nvml::kIrqIssue;
}

absl::StatusOr<Nvml> OpenNvml() {
  ASSIGN_OR_RETURN(DriverLibrary library,
                   DriverLibrary::Open(nvml::kLibrary, nvml::kFunctionNotFound));
  if (const int code = library.Call(nvml::kInit)) return Precondition(NvmlError(code));
  const auto owned = std::make_shared<DriverLibrary>(std::move(library));
  return Nvml(owned.get(), [owned](const DriverLibrary*) { owned->Call(nvml::kShutdown); });
}

std::string GpuQueries::ReadText(nvml::GpuFunction<char*, unsigned> function) {
  nvml::Text text{};
  return Read(function, text.data(), text.size()) ? DriverText(text) : "";
}

MemoryUsage GpuQueries::ReadMemoryMb() {
  const auto usage = [](uint64_t total, uint64_t used) -> MemoryUsage {
    if (total == 0 || total == UINT64_MAX) return {};
    return {.used = used <= total ? std::optional<int64_t>(used >> 20) : std::nullopt,
            .total = total >> 20};
  };
  if (nvml::MemoryV2 memory{}; Read(nvml::kMemoryV2, &memory)) {
    return usage(memory.total, memory.used);
  }
  nvml::Memory older{};
  return Read(nvml::kMemory, &older) ? usage(older.total, older.used) : MemoryUsage();
}

}  // namespace benchlane::agent
