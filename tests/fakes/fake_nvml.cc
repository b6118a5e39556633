// A stand-in for libnvidia-ml.so.1. GPU i has 81920 MB with 100 + i in use, and bus 0x1A + i. It is
// 60 + i % busy at 50 + i degrees. It reads 200 W, while its energy counter rises at 250 W, so that
// a test can tell which was used. FAKE_RELEASE, at build time, chooses the symbols that it has.
//
//   FAKE_NVML_COUNT         GPUs (8)
//   FAKE_NVML_MODELS        names, cycled (NVIDIA A100-SXM4-80GB)
//   FAKE_NVML_SERIAL        any text; GPU i is GPU-0000000i-fa4e-4000-8000-0000<its hash>
//   FAKE_NVML_MIG           MIG modes, cycled (0); 1 is on
//   FAKE_NVML_COMPUTE_MODE  compute modes, cycled (0); 2 is prohibited
//   FAKE_NVML_FAIL          FUNCTION[@INDEX]=CODE,...
//   FAKE_NVML_HANG          if set, every call blocks for good
//   FAKE_NVML_CRASH         if set, every call ends the process
//   FAKE_NVML_DRIVER        its version (550.54.15), on which the ids of some fields depend
//   FAKE_NVML_LOST          GPUs on which every call fails
//   FAKE_NVML_GONE          the same, but they are not counted, so that later indices shift
//   FAKE_NVML_PROCESSES     GPU:PID:MB[:c|g|m],...: compute, graphics or MPS; -1 MB is unknown
//   FAKE_NVML_EXTRA_MB      memory in use by no process, cycled (0)
//   FAKE_NVML_REASONS       bits of the reasons for low clocks, cycled (0)
//   FAKE_NVML_THERMAL_NS    the count of thermally throttled time, cycled (0)
//   FAKE_NVML_ECC_ERRORS    uncorrected errors, cycled (0)
//   FAKE_NVML_REMAP         cycled (0): 1 a remap is pending, 2 one failed
//   FAKE_NVML_RECOVERY      the recovery action, cycled (0)
//   FAKE_NVML_GPM           if set, GPM works: metric N is 3 * N %, but FP64 is NaN
//   FAKE_NVML_NUMA          if set, each GPU's memory is a NUMA node
//   FAKE_NVML_IDLE          GPUs that are 0% busy
//   FAKE_NVML_SWEEP_MS      how long a reading of the utilisation takes (0)
//   FAKE_NVML_UNTUNED       if set, persistence and ECC are off, and power and clocks are lowered

#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>

#include "tests/fakes/fake_settings.h"

namespace benchlane::fakes {
namespace {

constexpr int kInvalidArgument = 2;
constexpr int kNotSupported = 3;
constexpr int kInsufficientSize = 7;
constexpr int kGpuIsLost = 15;
constexpr int kArgumentVersionMismatch = 25;
constexpr uint64_t kMb = uint64_t{1} << 20;
constexpr uint64_t kTotal = 81920 * kMb;
constexpr uint64_t kReserved = 512 * kMb;

// A handle is opaque to the caller, and as wide as a pointer.
enum class Gpu : uintptr_t {};
constexpr uintptr_t kFirstHandle = 0x1000;

int Index(Gpu gpu) { return static_cast<int>(static_cast<uintptr_t>(gpu) - kFirstHandle); }
int GpuCount() { return Number("FAKE_NVML_COUNT", "8"); }
std::string DriverVersion() { return Setting("FAKE_NVML_DRIVER", "550.54.15"); }

int64_t NowUs() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

uint64_t Used(Gpu gpu) {
  return (100 + Index(gpu) + CycledNumber("FAKE_NVML_EXTRA_MB", "0", Index(gpu)) +
          MbOfProcesses("FAKE_NVML_PROCESSES", Index(gpu))) *
         kMb;
}

std::vector<int> CountedGpus() {
  std::vector<int> gpus;
  for (int i = 0; i < GpuCount(); ++i) {
    if (!Lists("FAKE_NVML_GONE", i)) gpus.push_back(i);
  }
  return gpus;
}

int Fail(const char* function, int index = -1) {
  HangIfSet("FAKE_NVML_HANG");
  if (!Setting("FAKE_NVML_CRASH").empty()) _exit(70);
  return Fault("FAKE_NVML_FAIL", function, index);
}

int Fail(const char* function, Gpu gpu) {
  if (Index(gpu) < 0 || Index(gpu) >= GpuCount()) return kInvalidArgument;
  if (Lists("FAKE_NVML_LOST", Index(gpu)) || Lists("FAKE_NVML_GONE", Index(gpu))) return kGpuIsLost;
  return Fail(function, Index(gpu));
}

// For a call whose only output is one number.
template <typename T>
int Give(const char* function, uintptr_t handle, T* output, int64_t value) {
  if (const int code = Fail(function, Gpu{handle})) return code;
  *output = static_cast<T>(value);
  return 0;
}

int64_t Of(uintptr_t handle, const char* name) {
  return CycledNumber(name, "0", Index(Gpu{handle}));
}

int Tuned(int usual, int untuned) { return Setting("FAKE_NVML_UNTUNED").empty() ? usual : untuned; }

int ListProcesses(const char* function, uintptr_t handle, char kind, unsigned* count,
                  char* records) {
  if (const int code = Fail(function, Gpu{handle})) return code;
  std::vector<FakeProcess> processes = Processes("FAKE_NVML_PROCESSES", Index(Gpu{handle}));
  std::erase_if(processes, [&](const FakeProcess& process) { return process.kind != kind; });
  const unsigned capacity = *count;
  *count = processes.size();
  if (*count > capacity) return kInsufficientSize;
  const size_t stride = FAKE_RELEASE == 535 && std::string(function).ends_with("_v3") ? 32 : 24;
  for (const FakeProcess& process : processes) {
    std::memset(records, 0xFF, stride);
    Put<uint32_t>(records, 0, process.pid);
    if (process.mb >= 0) Put<uint64_t>(records, 8, process.mb * kMb);
    records += stride;
  }
  return 0;
}

// False if this driver has no such field.
bool FieldValue(uintptr_t handle, uint32_t id, int64_t& value) {
  const int major = std::stoi(DriverVersion());
  const bool moved = major > 580 || (major == 580 && std::stoi(DriverVersion().substr(4)) >= 82);
  const uint32_t thermal = moved ? 269 : major >= 575 ? 251 : 75;
  value = 0;
  if (id == 230) value = Of(handle, "FAKE_NVML_RECOVERY");
  if (id == thermal) value = Of(handle, "FAKE_NVML_THERMAL_NS");
  if (id == 230 || id == thermal || (major >= 575 && id > thermal && id <= thermal + 2))
    return true;
  // What the other releases use for throttled time is something else here.
  value = NowUs();
  return id > 250;
}

}  // namespace

extern "C" {

int nvmlInit_v2() { return Fail(__func__); }

int nvmlShutdown() { return 0; }

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  if (const int code = Fail(__func__)) return code;
  PutText(version, 0, size, DriverVersion());
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  if (const int code = Fail(__func__)) return code;
  *count = CountedGpus().size();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void* handle) {
  const std::vector<int> counted = CountedGpus();
  if (index >= counted.size()) return kInvalidArgument;
  const Gpu gpu{kFirstHandle + counted[index]};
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

int nvmlDeviceGetUtilizationRates(uintptr_t handle, unsigned* rates) {
  usleep(1000 * Number("FAKE_NVML_SWEEP_MS", "0"));
  rates[1] = 7;
  return Give(__func__, handle, rates,
              Lists("FAKE_NVML_IDLE", Index(Gpu{handle})) ? 0 : 60 + Index(Gpu{handle}));
}

int nvmlDeviceGetPowerUsage(uintptr_t handle, unsigned* milliwatts) {
  return Give(__func__, handle, milliwatts, 200'000);
}

int nvmlDeviceGetTotalEnergyConsumption(uintptr_t handle, uint64_t* millijoules) {
  if (const int code = Fail(__func__, Gpu{handle})) return code;
  *millijoules = NowUs() / 4;
  return 0;
}

int nvmlDeviceGetTemperature(uintptr_t handle, int sensor, unsigned* celsius) {
  return sensor != 0 ? kInvalidArgument : Give(__func__, handle, celsius, 50 + Index(Gpu{handle}));
}

int nvmlDeviceGetClockInfo(uintptr_t handle, int type, unsigned* mhz) {
  return Give(__func__, handle, mhz, type == 1 ? 1410 : type == 2 ? 1593 : 1);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(uintptr_t handle, uint64_t* bits) {
  return Give(__func__, handle, bits, Of(handle, "FAKE_NVML_REASONS"));
}

int nvmlDeviceGetTotalEccErrors(uintptr_t handle, int type, int since, uint64_t* count) {
  return Give(__func__, handle, count,
              type == 1 && since == 0 ? Of(handle, "FAKE_NVML_ECC_ERRORS") : NowUs());
}

int nvmlDeviceGetRemappedRows(uintptr_t handle, unsigned* corrected, unsigned* uncorrected,
                              unsigned* pending, unsigned* failed) {
  *corrected = *uncorrected = 1;
  *pending = Of(handle, "FAKE_NVML_REMAP") == 1 ? 1 : 0;
  return Give(__func__, handle, failed, Of(handle, "FAKE_NVML_REMAP") == 2 ? 1 : 0);
}

int nvmlDeviceGetFieldValues(uintptr_t handle, int count, char* fields) {
  if (const int code = Fail(__func__, Gpu{handle})) return code;
  for (char* field = fields; field < fields + 40 * count; field += 40) {
    const auto id = Get<uint32_t>(field, 0);
    int64_t value = 0;
    Put<int>(field, 28, FieldValue(handle, id, value) ? 0 : kNotSupported);
    Put<int>(field, 24, id == 230 ? 1 : 3);
    Put(field, 32, value);
    if (id == 230) Put<int>(field, 36, -1);
  }
  return 0;
}

int nvmlDeviceGetPersistenceMode(uintptr_t handle, int* mode) {
  return Give(__func__, handle, mode, Tuned(1, 0));
}

int nvmlDeviceGetEccMode(uintptr_t handle, int* current, int* pending) {
  *pending = 1;
  return Give(__func__, handle, current, Tuned(1, 0));
}

int nvmlDeviceGetEnforcedPowerLimit(uintptr_t handle, unsigned* milliwatts) {
  return Give(__func__, handle, milliwatts, Tuned(400'000, 250'000));
}

int nvmlDeviceGetPowerManagementDefaultLimit(uintptr_t handle, unsigned* milliwatts) {
  return Give(__func__, handle, milliwatts, 400'000);
}

int nvmlDeviceGetApplicationsClock(uintptr_t handle, int /*type*/, unsigned* mhz) {
  return Give(__func__, handle, mhz, Tuned(1155, 900));
}

int nvmlDeviceGetDefaultApplicationsClock(uintptr_t handle, int /*type*/, unsigned* mhz) {
  return Give(__func__, handle, mhz, 1155);
}

int nvmlDeviceGetComputeRunningProcesses_v2(uintptr_t handle, unsigned* count, char* records) {
  return ListProcesses(__func__, handle, 'c', count, records);
}

int nvmlDeviceGetGraphicsRunningProcesses_v2(uintptr_t handle, unsigned* count, char* records) {
  return ListProcesses(__func__, handle, 'g', count, records);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v2(uintptr_t handle, unsigned* count, char* records) {
  return ListProcesses(__func__, handle, 'm', count, records);
}

#if FAKE_RELEASE >= 535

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

int nvmlDeviceGetComputeRunningProcesses_v3(uintptr_t handle, unsigned* count, char* records) {
  return ListProcesses(__func__, handle, 'c', count, records);
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(uintptr_t handle, unsigned* count, char* records) {
  return ListProcesses(__func__, handle, 'g', count, records);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(uintptr_t handle, unsigned* count, char* records) {
  return ListProcesses(__func__, handle, 'm', count, records);
}

int nvmlDeviceGetCurrentClocksEventReasons(uintptr_t handle, uint64_t* bits) {
  return Give(__func__, handle, bits, Of(handle, "FAKE_NVML_REASONS"));
}

int nvmlDeviceGetConfComputeMemSizeInfo() { return kNotSupported; }

int nvmlGpmQueryDeviceSupport(uintptr_t handle, unsigned* support) {
  if (support[0] != 1) return kArgumentVersionMismatch;
  return Give(__func__, handle, &support[1], Setting("FAKE_NVML_GPM").empty() ? 0 : 1);
}

// A sample holds the time at which it was taken.
int nvmlGpmSampleAlloc(void** sample) {
  *sample = std::calloc(1, sizeof(int64_t));
  return 0;
}

int nvmlGpmSampleFree(void* sample) {
  std::free(sample);
  return 0;
}

int nvmlGpmSampleGet(uintptr_t handle, int64_t* sample) {
  return Setting("FAKE_NVML_GPM").empty() ? kNotSupported : Give(__func__, handle, sample, NowUs());
}

int nvmlGpmMetricsGet(char* query) {
  if (Get<uint32_t>(query, 0) != 1) return kArgumentVersionMismatch;
  if (*Get<int64_t*>(query, 16) - *Get<int64_t*>(query, 8) <= 100'000) return kInvalidArgument;
  for (uint32_t i = 0; i < Get<uint32_t>(query, 4); ++i) {
    char* metric = query + 24 + 40 * i;
    const auto id = Get<uint32_t>(metric, 0);
    Put<int>(metric, 4, 0);
    Put<double>(metric, 8, id == 11 ? NAN : 3.0 * id);
  }
  return 0;
}

#endif
#if FAKE_RELEASE > 535

int nvmlDeviceGetNumaNodeId(uintptr_t handle, unsigned* node) {
  return Setting("FAKE_NVML_NUMA").empty() ? kNotSupported : Give(__func__, handle, node, 1);
}

int nvmlDeviceGetRunningProcessDetailList() { return kNotSupported; }

int nvmlDeviceGetTemperatureV(uintptr_t handle, int* temperature) {
  if (temperature[0] != 0x0100000C || temperature[1] != 0) return kArgumentVersionMismatch;
  return Give(__func__, handle, &temperature[2], 50 + Index(Gpu{handle}));
}

#endif

}  // extern "C"
}  // namespace benchlane::fakes
