// The part of NVML's C interface that we call. nvml.h adds the version suffixes with macros, so
// the names here spell them out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "agent/devices/driver_library.h"

namespace benchlane::agent::nvml {

// The name without ".1" may be the CUDA toolkit's stub.
inline constexpr char kLibrary[] = "libnvidia-ml.so.1";

enum Code : int {
  kSuccess = 0,
  kNoPermission = 4,
  kInsufficientPower = 8,
  kDriverNotLoaded = 9,
  kIrqIssue = 11,
  kLibraryNotFound = 12,
  kFunctionNotFound = 13,
  kGpuIsLost = 15,
  kResetRequired = 16,
  kOperatingSystem = 17,
  kVersionMismatch = 18,
  kGpuNotFound = 28,
};

inline constexpr int kComputeProhibited = 2;
inline constexpr unsigned kMigEnabled = 1;

struct OpaqueGpu;
using Gpu = OpaqueGpu*;

// Holds a name, a UUID or a version.
using Text = std::array<char, 96>;

struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  uint32_t domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;
};
static_assert(sizeof(PciInfo) == 68 && offsetof(PciInfo, bus_id) == 36);

// In bytes. `used` includes what the driver reserves.
struct Memory {
  uint64_t total, free, used;
};
static_assert(sizeof(Memory) == 24);

struct MemoryV2 {
  uint32_t version = 0x02000028;
  uint64_t total, reserved, free, used;
};
static_assert(sizeof(MemoryV2) == 40 && offsetof(MemoryV2, used) == 32);

inline constexpr DriverFunction<> kInit{"nvmlInit_v2"};
inline constexpr DriverFunction<> kShutdown{"nvmlShutdown"};
inline constexpr DriverFunction<char*, unsigned> kDriverVersion{"nvmlSystemGetDriverVersion"};
inline constexpr DriverFunction<unsigned*> kCount{"nvmlDeviceGetCount_v2"};
inline constexpr DriverFunction<unsigned, Gpu*> kHandle{"nvmlDeviceGetHandleByIndex_v2"};
inline constexpr DriverFunction<Gpu, char*, unsigned> kUuid{"nvmlDeviceGetUUID"};
inline constexpr DriverFunction<Gpu, char*, unsigned> kName{"nvmlDeviceGetName"};
inline constexpr DriverFunction<Gpu, PciInfo*> kPciInfo{"nvmlDeviceGetPciInfo_v3"};
inline constexpr DriverFunction<Gpu, Memory*> kMemory{"nvmlDeviceGetMemoryInfo"};
inline constexpr DriverFunction<Gpu, MemoryV2*> kMemoryV2{"nvmlDeviceGetMemoryInfo_v2"};
inline constexpr DriverFunction<Gpu, int*> kComputeMode{"nvmlDeviceGetComputeMode"};
// The current mode, then the pending one.
inline constexpr DriverFunction<Gpu, unsigned*, unsigned*> kMigMode{"nvmlDeviceGetMigMode"};

}  // namespace benchlane::agent::nvml
