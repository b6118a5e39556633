// A stand-in for libnvidia-ml.so.1. GPU i has 81920 MB with 100 + i in use, and bus 0x1A + i.
//
//   FAKE_NVML_COUNT         GPUs (8)
//   FAKE_NVML_MODELS        names, cycled (NVIDIA A100-SXM4-80GB)
//   FAKE_NVML_SERIAL        any text; GPU i is GPU-0000000i-fa4e-4000-8000-0000<its hash>
//   FAKE_NVML_DRIVER        the version (550.54.15)
//   FAKE_NVML_MIG           MIG modes, cycled (0); 1 is on
//   FAKE_NVML_COMPUTE_MODE  compute modes, cycled (0); 2 is prohibited
//   FAKE_NVML_FAIL          FUNCTION[@INDEX]=CODE,...
//   FAKE_NVML_HANG          if set, init blocks

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>

#include "tests/fakes/fake_settings.h"

namespace benchlane::fakes {
namespace {

constexpr int kInvalidArgument = 2;
constexpr int kArgumentVersionMismatch = 25;
constexpr uint64_t kMb = uint64_t{1} << 20;
constexpr uint64_t kTotal = 81920 * kMb;
constexpr uint64_t kReserved = 512 * kMb;

// A handle is opaque to the caller, and as wide as a pointer.
enum class Gpu : uintptr_t {};
constexpr uintptr_t kFirstHandle = 0x1000;

int Index(Gpu gpu) { return static_cast<int>(static_cast<uintptr_t>(gpu) - kFirstHandle); }
uint64_t Used(Gpu gpu) { return (100 + Index(gpu)) * kMb; }
int GpuCount() { return Number("FAKE_NVML_COUNT", "8"); }
int Fail(const char* function, int index = -1) { return Fault("FAKE_NVML_FAIL", function, index); }

int Fail(const char* function, Gpu gpu) {
  return Index(gpu) < 0 || Index(gpu) >= GpuCount() ? kInvalidArgument : Fail(function, Index(gpu));
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  HangIfSet("FAKE_NVML_HANG");
  return Fail(__func__);
}

int nvmlShutdown() { return 0; }

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  if (const int code = Fail(__func__)) return code;
  PutText(version, 0, size, Setting("FAKE_NVML_DRIVER", "550.54.15"));
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  if (const int code = Fail(__func__)) return code;
  *count = GpuCount();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void* handle) {
  const Gpu gpu{kFirstHandle + index};
  if (const int code = Fail(__func__, gpu)) return code;
  Put(handle, 0, gpu);
  return 0;
}

int nvmlDeviceGetUUID(uintptr_t handle, char* uuid, unsigned size) {
  const Gpu gpu{handle};
  if (const int code = Fail(__func__, gpu)) return code;
  std::snprintf(uuid, size, "GPU-%08x-fa4e-4000-8000-%012x", Index(gpu),
                Serial("FAKE_NVML_SERIAL"));
  return 0;
}

int nvmlDeviceGetName(uintptr_t handle, char* name, unsigned size) {
  const Gpu gpu{handle};
  if (const int code = Fail(__func__, gpu)) return code;
  PutText(name, 0, size, Cycled("FAKE_NVML_MODELS", "NVIDIA A100-SXM4-80GB", Index(gpu)));
  return 0;
}

int nvmlDeviceGetPciInfo_v3(uintptr_t handle, char* info) {
  const Gpu gpu{handle};
  if (const int code = Fail(__func__, gpu)) return code;
  std::memset(info, 0, 68);
  Put<uint32_t>(info, 20, 0x1A + Index(gpu));
  std::snprintf(info + 36, 32, "00000000:%02X:00.0", 0x1A + Index(gpu));
  return 0;
}

int nvmlDeviceGetMemoryInfo_v2(uintptr_t handle, void* memory) {
  const Gpu gpu{handle};
  if (const int code = Fail(__func__, gpu)) return code;
  if (*static_cast<uint32_t*>(memory) != 0x02000028) return kArgumentVersionMismatch;
  Put(memory, 8, kTotal);
  Put(memory, 16, kReserved);
  Put(memory, 24, kTotal - kReserved - Used(gpu));
  Put(memory, 32, Used(gpu));
  return 0;
}

int nvmlDeviceGetMemoryInfo(uintptr_t handle, void* memory) {
  const Gpu gpu{handle};
  if (const int code = Fail(__func__, gpu)) return code;
  Put(memory, 0, kTotal);
  Put(memory, 8, kTotal - kReserved - Used(gpu));
  Put(memory, 16, kReserved + Used(gpu));
  return 0;
}

int nvmlDeviceGetMigMode(uintptr_t handle, unsigned* current, unsigned* pending) {
  const Gpu gpu{handle};
  if (const int code = Fail(__func__, gpu)) return code;
  *current = std::stoi(Cycled("FAKE_NVML_MIG", "0", Index(gpu)));
  *pending = 0;
  return 0;
}

int nvmlDeviceGetComputeMode(uintptr_t handle, int* mode) {
  const Gpu gpu{handle};
  if (const int code = Fail(__func__, gpu)) return code;
  *mode = std::stoi(Cycled("FAKE_NVML_COMPUTE_MODE", "0", Index(gpu)));
  return 0;
}

}  // extern "C"
}  // namespace benchlane::fakes
