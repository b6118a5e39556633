// The part of NVML's C interface that we call. nvml.h adds the version suffixes with macros, so
// the names here spell them out. tests/agent/nvml_header checks all of it against that header.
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
  kInsufficientSize = 7,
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
  kUnknownError = 999,
};

inline constexpr int kComputeProhibited = 2;
inline constexpr unsigned kMigEnabled = 1;
inline constexpr int kFeatureEnabled = 1;
inline constexpr int kSmClock = 1;
inline constexpr int kMemoryClock = 2;
inline constexpr int kDieSensor = 0;
inline constexpr int kUncorrected = 1;
inline constexpr int kSinceDriverLoad = 0;
inline constexpr int kNoRecoveryNeeded = 0;

// Why clocks are held down.
enum Reason : uint64_t {
  kPowerCap = 0x4,
  kHardwareSlowdown = 0x8,
  kSoftwareThermal = 0x20,
  kHardwareThermal = 0x40,
  kPowerBrake = 0x80,
};

// The ids of the counters of throttled time, in nanoseconds. They were renumbered, and 251 to 253
// are power settings on a later driver. 0: there is no such counter.
struct ThrottleFields {
  uint32_t software_thermal, hardware_thermal, power_brake;
};
inline constexpr ThrottleFields kThrottleFieldsBefore575{75, 0, 0};
inline constexpr ThrottleFields kThrottleFieldsOf575{251, 252, 253};
inline constexpr ThrottleFields kThrottleFieldsOfLater{269, 270, 271};
inline constexpr uint32_t kRecoveryField = 230;

enum ValueType : int { kUint32 = 1, kUlong = 2, kUint64 = 3, kInt64 = 4, kInt32 = 5 };

enum GpmMetricId : uint32_t { kSmBusy = 2, kTensor = 5, kFp64 = 11, kFp32 = 12, kFp16 = 13 };

struct OpaqueGpu;
using Gpu = OpaqueGpu*;
struct OpaqueGpmSample;
using GpmSample = OpaqueGpmSample*;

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

struct Utilisation {
  uint32_t gpu, memory;
};

struct Temperature {
  uint32_t version = 0x0100000C;
  int32_t sensor = kDieSensor;
  int32_t celsius;
};

struct ProcessInfo {
  uint32_t pid;
  // All ones if unknown.
  uint64_t used_bytes;
  uint32_t gpu_instance, compute_instance;
};

struct Field {
  uint32_t id, scope;
  int64_t timestamp, latency_us;
  int32_t type, code;
  // A narrower type fills only the first bytes.
  uint64_t value;
};

struct GpmSupport {
  uint32_t version = 1;
  uint32_t supported;
};

struct GpmMetric {
  uint32_t id;
  int32_t code;
  double value;
  std::array<char*, 3> names;
};

// The array has grown from release to release under one version number, so ours has room to spare.
struct GpmQuery {
  uint32_t version = 1;
  uint32_t count;
  GpmSample earlier, later;
  std::array<GpmMetric, 1024> metrics;
};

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

template <typename... Parameters>
using GpuFunction = DriverFunction<Gpu, Parameters...>;

// It succeeds only where a GPU's memory is a NUMA node of the host.
inline constexpr GpuFunction<unsigned*> kOwnNumaNode{"nvmlDeviceGetNumaNodeId"};
inline constexpr GpuFunction<Utilisation*> kUtilisation{"nvmlDeviceGetUtilizationRates"};
// Milliwatts, as are the limits, and millijoules.
inline constexpr GpuFunction<unsigned*> kPower{"nvmlDeviceGetPowerUsage"};
inline constexpr GpuFunction<uint64_t*> kEnergy{"nvmlDeviceGetTotalEnergyConsumption"};
inline constexpr GpuFunction<Temperature*> kTemperature{"nvmlDeviceGetTemperatureV"};
inline constexpr GpuFunction<int, unsigned*> kOlderTemperature{"nvmlDeviceGetTemperature"};
inline constexpr GpuFunction<int, unsigned*> kClock{"nvmlDeviceGetClockInfo"};
inline constexpr GpuFunction<uint64_t*> kReasons{"nvmlDeviceGetCurrentClocksEventReasons"};
inline constexpr GpuFunction<uint64_t*> kOlderReasons{"nvmlDeviceGetCurrentClocksThrottleReasons"};
inline constexpr GpuFunction<int, Field*> kFields{"nvmlDeviceGetFieldValues"};
inline constexpr GpuFunction<int, int, uint64_t*> kEccErrors{"nvmlDeviceGetTotalEccErrors"};
// Rows remapped for corrected and uncorrected errors; whether one is pending; whether one failed.
inline constexpr GpuFunction<unsigned*, unsigned*, unsigned*, unsigned*> kRemappedRows{
    "nvmlDeviceGetRemappedRows"};

// The count is the capacity going in.
using ProcessList = GpuFunction<unsigned*, ProcessInfo*>;
inline constexpr ProcessList kComputeList{"nvmlDeviceGetComputeRunningProcesses_v3"};
inline constexpr ProcessList kOlderComputeList{"nvmlDeviceGetComputeRunningProcesses_v2"};
inline constexpr ProcessList kGraphicsList{"nvmlDeviceGetGraphicsRunningProcesses_v3"};
inline constexpr ProcessList kOlderGraphicsList{"nvmlDeviceGetGraphicsRunningProcesses_v2"};
inline constexpr ProcessList kMpsList{"nvmlDeviceGetMPSComputeRunningProcesses_v3"};
inline constexpr ProcessList kOlderMpsList{"nvmlDeviceGetMPSComputeRunningProcesses_v2"};
// A driver that has the first of these but not the second writes 32-byte records in the _v3 lists.
inline constexpr char kWideRecordsSince[] = "nvmlDeviceGetConfComputeMemSizeInfo";
inline constexpr char kWideRecordsUntil[] = "nvmlDeviceGetRunningProcessDetailList";

inline constexpr GpuFunction<int*> kPersistence{"nvmlDeviceGetPersistenceMode"};
// The current mode, then the pending one.
inline constexpr GpuFunction<int*, int*> kEccMode{"nvmlDeviceGetEccMode"};
inline constexpr GpuFunction<unsigned*> kPowerLimit{"nvmlDeviceGetEnforcedPowerLimit"};
inline constexpr GpuFunction<unsigned*> kDefaultPowerLimit{
    "nvmlDeviceGetPowerManagementDefaultLimit"};
inline constexpr GpuFunction<int, unsigned*> kApplicationClock{"nvmlDeviceGetApplicationsClock"};
inline constexpr GpuFunction<int, unsigned*> kDefaultApplicationClock{
    "nvmlDeviceGetDefaultApplicationsClock"};

inline constexpr GpuFunction<GpmSupport*> kGpmSupport{"nvmlGpmQueryDeviceSupport"};
inline constexpr DriverFunction<GpmSample*> kGpmAllocate{"nvmlGpmSampleAlloc"};
inline constexpr DriverFunction<GpmSample> kGpmFree{"nvmlGpmSampleFree"};
inline constexpr GpuFunction<GpmSample> kGpmTake{"nvmlGpmSampleGet"};
inline constexpr DriverFunction<GpmQuery*> kGpmMetrics{"nvmlGpmMetricsGet"};

}  // namespace benchlane::agent::nvml
