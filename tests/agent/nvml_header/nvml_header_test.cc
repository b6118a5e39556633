// Checks agent/devices/nvidia/nvml_api.h against NVIDIA's header, of CUDA 12.9 or later, as it
// compiles.

#include <string>
#include <string_view>
#include <type_traits>

#include "agent/devices/nvidia/nvml_api.h"
#include "re2/re2.h"
#include "tests/support/testing.h"

#ifdef HAVE_NVML_HEADER
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <nvml.h>
#endif

// An older header lacks some of what we call.
#ifdef NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN

namespace benchlane::agent::nvml {
namespace {

// NVIDIA's type for each of ours. Integers and enums pass if they are as wide.
template <typename Ours, typename Theirs>
constexpr bool kStandsFor = [] {
  if constexpr (std::is_integral_v<Ours> &&
                (std::is_integral_v<Theirs> || std::is_enum_v<Theirs>)) {
    return sizeof(Ours) == sizeof(Theirs);
  }
  return false;
}();
template <typename Ours, typename Theirs>
constexpr bool kStandsFor<Ours*, Theirs*> = kStandsFor<Ours, Theirs>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members.
#define TYPE(ours, theirs) \
  template <>              \
  constexpr bool kStandsFor<ours, theirs> = true
#define STRUCT(ours, theirs)                                                         \
  static_assert(sizeof(ours) == sizeof(theirs) && alignof(ours) == alignof(theirs)); \
  TYPE(ours, theirs)
#define MEMBER(ours, our_member, theirs, their_member)                          \
  static_assert(offsetof(ours, our_member) == offsetof(theirs, their_member) && \
                sizeof(ours::our_member) == sizeof(theirs::their_member))
#define VALUE(ours, theirs) \
  static_assert(static_cast<uint64_t>(ours) == static_cast<uint64_t>(theirs))
#define SYMBOL(ours, theirs) \
  static_assert(std::string_view(ours) == #theirs && sizeof(&theirs) != 0)
#define FUNCTION(ours, theirs) \
  SYMBOL(ours.name, theirs);   \
  static_assert(IsCalledAs(ours, decltype(&theirs){}))
// NOLINTEND(bugprone-macro-parentheses)

template <typename... Ours, typename... Theirs>
constexpr bool IsCalledAs(DriverFunction<Ours...>, nvmlReturn_t (*)(Theirs...)) {
  return sizeof(nvmlReturn_t) == sizeof(int) && (kStandsFor<Ours, Theirs> && ...);
}

VALUE(kSuccess, NVML_SUCCESS);
VALUE(kNoPermission, NVML_ERROR_NO_PERMISSION);
VALUE(kInsufficientSize, NVML_ERROR_INSUFFICIENT_SIZE);
VALUE(kInsufficientPower, NVML_ERROR_INSUFFICIENT_POWER);
VALUE(kDriverNotLoaded, NVML_ERROR_DRIVER_NOT_LOADED);
VALUE(kIrqIssue, NVML_ERROR_IRQ_ISSUE);
VALUE(kLibraryNotFound, NVML_ERROR_LIBRARY_NOT_FOUND);
VALUE(kFunctionNotFound, NVML_ERROR_FUNCTION_NOT_FOUND);
VALUE(kGpuIsLost, NVML_ERROR_GPU_IS_LOST);
VALUE(kResetRequired, NVML_ERROR_RESET_REQUIRED);
VALUE(kOperatingSystem, NVML_ERROR_OPERATING_SYSTEM);
VALUE(kVersionMismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
VALUE(kGpuNotFound, NVML_ERROR_GPU_NOT_FOUND);
VALUE(kUnknownError, NVML_ERROR_UNKNOWN);

VALUE(kComputeProhibited, NVML_COMPUTEMODE_PROHIBITED);
VALUE(kMigEnabled, NVML_DEVICE_MIG_ENABLE);
VALUE(kFeatureEnabled, NVML_FEATURE_ENABLED);
VALUE(kSmClock, NVML_CLOCK_SM);
VALUE(kMemoryClock, NVML_CLOCK_MEM);
VALUE(kDieSensor, NVML_TEMPERATURE_GPU);
VALUE(kUncorrected, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
VALUE(kSinceDriverLoad, NVML_VOLATILE_ECC);
VALUE(kNoRecoveryNeeded, NVML_GPU_RECOVERY_ACTION_NONE);
VALUE(kPowerCap, nvmlClocksEventReasonSwPowerCap);
VALUE(kHardwareSlowdown, nvmlClocksThrottleReasonHwSlowdown);
VALUE(kSoftwareThermal, nvmlClocksEventReasonSwThermalSlowdown);
VALUE(kHardwareThermal, nvmlClocksThrottleReasonHwThermalSlowdown);
VALUE(kPowerBrake, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
VALUE(kUint32, NVML_VALUE_TYPE_UNSIGNED_INT);
VALUE(kUlong, NVML_VALUE_TYPE_UNSIGNED_LONG);
VALUE(kUint64, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG);
VALUE(kInt64, NVML_VALUE_TYPE_SIGNED_LONG_LONG);
VALUE(kInt32, NVML_VALUE_TYPE_SIGNED_INT);
VALUE(kSmBusy, NVML_GPM_METRIC_SM_UTIL);
VALUE(kTensor, NVML_GPM_METRIC_ANY_TENSOR_UTIL);
VALUE(kFp64, NVML_GPM_METRIC_FP64_UTIL);
VALUE(kFp32, NVML_GPM_METRIC_FP32_UTIL);
VALUE(kFp16, NVML_GPM_METRIC_FP16_UTIL);

VALUE(kRecoveryField, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
VALUE(kThrottleFieldsBefore575.software_thermal, NVML_FI_DEV_PERF_POLICY_THERMAL);
// The first header of CUDA 13.0 still has the ids of 12.9, and nothing else in it says so.
constexpr ThrottleFields kOfThisRelease = NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN < 269
                                              ? kThrottleFieldsOf575
                                              : kThrottleFieldsOfLater;
VALUE(kOfThisRelease.software_thermal, NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN);
VALUE(kOfThisRelease.hardware_thermal, NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN);
VALUE(kOfThisRelease.power_brake, NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN);

TYPE(OpaqueGpu, nvmlDevice_st);
TYPE(OpaqueGpmSample, nvmlGpmSample_st);
static_assert(sizeof(Text) >= NVML_DEVICE_UUID_V2_BUFFER_SIZE);
static_assert(sizeof(Text) >= NVML_DEVICE_NAME_V2_BUFFER_SIZE);
static_assert(sizeof(Text) >= NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE);

STRUCT(PciInfo, nvmlPciInfo_t);
MEMBER(PciInfo, legacy_bus_id, nvmlPciInfo_t, busIdLegacy);
MEMBER(PciInfo, domain, nvmlPciInfo_t, domain);
MEMBER(PciInfo, bus, nvmlPciInfo_t, bus);
MEMBER(PciInfo, device, nvmlPciInfo_t, device);
MEMBER(PciInfo, device_id, nvmlPciInfo_t, pciDeviceId);
MEMBER(PciInfo, subsystem_id, nvmlPciInfo_t, pciSubSystemId);
MEMBER(PciInfo, bus_id, nvmlPciInfo_t, busId);

STRUCT(Memory, nvmlMemory_t);
MEMBER(Memory, total, nvmlMemory_t, total);
MEMBER(Memory, free, nvmlMemory_t, free);
MEMBER(Memory, used, nvmlMemory_t, used);

STRUCT(MemoryV2, nvmlMemory_v2_t);
MEMBER(MemoryV2, version, nvmlMemory_v2_t, version);
MEMBER(MemoryV2, total, nvmlMemory_v2_t, total);
MEMBER(MemoryV2, reserved, nvmlMemory_v2_t, reserved);
MEMBER(MemoryV2, free, nvmlMemory_v2_t, free);
MEMBER(MemoryV2, used, nvmlMemory_v2_t, used);
VALUE(MemoryV2{}.version, nvmlMemory_v2);

STRUCT(Utilisation, nvmlUtilization_t);
MEMBER(Utilisation, gpu, nvmlUtilization_t, gpu);
MEMBER(Utilisation, memory, nvmlUtilization_t, memory);

STRUCT(Temperature, nvmlTemperature_t);
MEMBER(Temperature, version, nvmlTemperature_t, version);
MEMBER(Temperature, sensor, nvmlTemperature_t, sensorType);
MEMBER(Temperature, celsius, nvmlTemperature_t, temperature);
VALUE(Temperature{}.version, nvmlTemperature_v1);

STRUCT(ProcessInfo, nvmlProcessInfo_v2_t);
MEMBER(ProcessInfo, pid, nvmlProcessInfo_v2_t, pid);
MEMBER(ProcessInfo, used_bytes, nvmlProcessInfo_v2_t, usedGpuMemory);
MEMBER(ProcessInfo, gpu_instance, nvmlProcessInfo_v2_t, gpuInstanceId);
MEMBER(ProcessInfo, compute_instance, nvmlProcessInfo_v2_t, computeInstanceId);

STRUCT(Field, nvmlFieldValue_t);
MEMBER(Field, id, nvmlFieldValue_t, fieldId);
MEMBER(Field, scope, nvmlFieldValue_t, scopeId);
MEMBER(Field, timestamp, nvmlFieldValue_t, timestamp);
MEMBER(Field, latency_us, nvmlFieldValue_t, latencyUsec);
MEMBER(Field, type, nvmlFieldValue_t, valueType);
MEMBER(Field, code, nvmlFieldValue_t, nvmlReturn);
MEMBER(Field, value, nvmlFieldValue_t, value);

STRUCT(GpmSupport, nvmlGpmSupport_t);
MEMBER(GpmSupport, version, nvmlGpmSupport_t, version);
MEMBER(GpmSupport, supported, nvmlGpmSupport_t, isSupportedDevice);
VALUE(GpmSupport{}.version, NVML_GPM_SUPPORT_VERSION);

STRUCT(GpmMetric, nvmlGpmMetric_t);
MEMBER(GpmMetric, id, nvmlGpmMetric_t, metricId);
MEMBER(GpmMetric, code, nvmlGpmMetric_t, nvmlReturn);
MEMBER(GpmMetric, value, nvmlGpmMetric_t, value);
MEMBER(GpmMetric, names, nvmlGpmMetric_t, metricInfo);

TYPE(GpmQuery, nvmlGpmMetricsGet_t);
MEMBER(GpmQuery, version, nvmlGpmMetricsGet_t, version);
MEMBER(GpmQuery, count, nvmlGpmMetricsGet_t, numMetrics);
// NOLINTBEGIN(bugprone-sizeof-expression): these two are pointers.
MEMBER(GpmQuery, earlier, nvmlGpmMetricsGet_t, sample1);
MEMBER(GpmQuery, later, nvmlGpmMetricsGet_t, sample2);
// NOLINTEND(bugprone-sizeof-expression)
VALUE(GpmQuery{}.version, NVML_GPM_METRICS_GET_VERSION);
static_assert(offsetof(GpmQuery, metrics) == offsetof(nvmlGpmMetricsGet_t, metrics) &&
              sizeof(GpmQuery) >= sizeof(nvmlGpmMetricsGet_t));

FUNCTION(kInit, nvmlInit_v2);
FUNCTION(kShutdown, nvmlShutdown);
FUNCTION(kDriverVersion, nvmlSystemGetDriverVersion);
FUNCTION(kCount, nvmlDeviceGetCount_v2);
FUNCTION(kHandle, nvmlDeviceGetHandleByIndex_v2);
FUNCTION(kUuid, nvmlDeviceGetUUID);
FUNCTION(kName, nvmlDeviceGetName);
FUNCTION(kPciInfo, nvmlDeviceGetPciInfo_v3);
FUNCTION(kMemory, nvmlDeviceGetMemoryInfo);
FUNCTION(kMemoryV2, nvmlDeviceGetMemoryInfo_v2);
FUNCTION(kComputeMode, nvmlDeviceGetComputeMode);
FUNCTION(kMigMode, nvmlDeviceGetMigMode);
FUNCTION(kUtilisation, nvmlDeviceGetUtilizationRates);
FUNCTION(kPower, nvmlDeviceGetPowerUsage);
FUNCTION(kEnergy, nvmlDeviceGetTotalEnergyConsumption);
FUNCTION(kTemperature, nvmlDeviceGetTemperatureV);
FUNCTION(kOlderTemperature, nvmlDeviceGetTemperature);
FUNCTION(kClock, nvmlDeviceGetClockInfo);
FUNCTION(kReasons, nvmlDeviceGetCurrentClocksEventReasons);
FUNCTION(kOlderReasons, nvmlDeviceGetCurrentClocksThrottleReasons);
FUNCTION(kOwnNumaNode, nvmlDeviceGetNumaNodeId);
FUNCTION(kFields, nvmlDeviceGetFieldValues);
FUNCTION(kEccErrors, nvmlDeviceGetTotalEccErrors);
FUNCTION(kRemappedRows, nvmlDeviceGetRemappedRows);
FUNCTION(kComputeList, nvmlDeviceGetComputeRunningProcesses_v3);
FUNCTION(kOlderComputeList, nvmlDeviceGetComputeRunningProcesses_v2);
FUNCTION(kGraphicsList, nvmlDeviceGetGraphicsRunningProcesses_v3);
FUNCTION(kOlderGraphicsList, nvmlDeviceGetGraphicsRunningProcesses_v2);
FUNCTION(kMpsList, nvmlDeviceGetMPSComputeRunningProcesses_v3);
FUNCTION(kOlderMpsList, nvmlDeviceGetMPSComputeRunningProcesses_v2);
FUNCTION(kPersistence, nvmlDeviceGetPersistenceMode);
FUNCTION(kEccMode, nvmlDeviceGetEccMode);
FUNCTION(kPowerLimit, nvmlDeviceGetEnforcedPowerLimit);
FUNCTION(kDefaultPowerLimit, nvmlDeviceGetPowerManagementDefaultLimit);
FUNCTION(kApplicationClock, nvmlDeviceGetApplicationsClock);
FUNCTION(kDefaultApplicationClock, nvmlDeviceGetDefaultApplicationsClock);
FUNCTION(kGpmSupport, nvmlGpmQueryDeviceSupport);
FUNCTION(kGpmAllocate, nvmlGpmSampleAlloc);
FUNCTION(kGpmFree, nvmlGpmSampleFree);
FUNCTION(kGpmTake, nvmlGpmSampleGet);
FUNCTION(kGpmMetrics, nvmlGpmMetricsGet);
SYMBOL(kWideRecordsSince, nvmlDeviceGetConfComputeMemSizeInfo);
SYMBOL(kWideRecordsUntil, nvmlDeviceGetRunningProcessDetailList);

TEST(NvmlHeader, EveryDeclarationIsCheckedAbove) {
  const fs::path own = fs::path(TESTS_DIR) / "nvml_header_test.cc";
  const std::string checks = Must(ReadFile(own));
  const std::string api =
      Must(ReadFile(fs::path(TESTS_DIR) / "../../../agent/devices/nvidia/nvml_api.h"));
  const RE2 declaration(R"(\b(k[A-Z]\w+)|struct (\w+))");
  int count = 0;
  re2::StringPiece rest(api);
  for (std::string constant, type; RE2::FindAndConsume(&rest, declaration, &constant, &type);) {
    if (constant == "kLibrary") continue;
    const std::string name = constant + type;
    EXPECT_TRUE(RE2::PartialMatch(checks, "\\b" + name + "\\b")) << name << " is not checked";
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace benchlane::agent::nvml

#else

TEST(NvmlHeader, EveryDeclarationIsCheckedAbove) {
  GTEST_SKIP() << "no nvml.h of CUDA 12.9 or later was found; -DNVML_HEADER_DIR names its folder";
}

#endif
