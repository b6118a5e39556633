#include "agent/devices/nvidia/sampler.h"

#include <list>
#include <optional>
#include <vector>

#include "absl/strings/str_join.h"
#include "agent/devices/nvidia/activity.h"
#include "agent/devices/nvidia/processes.h"
#include "re2/re2.h"

namespace benchlane::agent {
namespace {

nvml::ThrottleFields ThrottleFieldsOf(const std::string& driver) {
  std::pair<int, int> version;
  RE2::PartialMatch(driver, R"(^(\d+)\.(\d+))", &version.first, &version.second);
  if (version.first < 575) return nvml::kThrottleFieldsBefore575;
  // They moved with CUDA 13.0 Update 1, whose driver is 580.82.
  return version < std::pair(580, 82) ? nvml::kThrottleFieldsOf575 : nvml::kThrottleFieldsOfLater;
}

struct SampledGpu {
  SampledGpu(const Nvml& nvml, v1::Device listed) : device(std::move(listed)), activity(nvml) {}

  v1::Device device;
  nvml::ThrottleFields throttle_fields = ThrottleFieldsOf(device.driver());
  nvml::Gpu handle = nullptr;
  GpuActivity activity;
};

std::optional<uint64_t> FieldValue(const std::vector<nvml::Field>& fields, uint32_t id) {
  const auto field = std::ranges::find(fields, id, &nvml::Field::id);
  if (field == fields.end() || field->code != nvml::kSuccess) return std::nullopt;
  switch (field->type) {
    case nvml::kUint32:
    case nvml::kInt32:
      return field->value & UINT32_MAX;
    case nvml::kUlong:
    case nvml::kUint64:
    case nvml::kInt64:
      return field->value;
    default:
      return std::nullopt;
  }
}

void ReadGpuCounters(GpuQueries& gpu, nvml::ThrottleFields ids, watch::DeviceSample& sample) {
  if (uint64_t energy = 0; gpu.Read(nvml::kEnergy, &energy)) sample.set_energy_mj(energy);
  sample.set_at_ns(MonotonicNs());
  if (uint64_t errors = 0;
      gpu.Read(nvml::kEccErrors, nvml::kUncorrected, nvml::kSinceDriverLoad, &errors)) {
    sample.set_uncorrected_errors(errors);
  }
  std::vector<nvml::Field> fields;
  for (const uint32_t id :
       {nvml::kRecoveryField, ids.software_thermal, ids.hardware_thermal, ids.power_brake}) {
    if (id != 0) fields.push_back({.id = id, .code = nvml::kUnknownError});
  }
  if (!gpu.Read(nvml::kFields, static_cast<int>(fields.size()), fields.data())) return;
  const std::optional<uint64_t> software = FieldValue(fields, ids.software_thermal);
  const std::optional<uint64_t> hardware = FieldValue(fields, ids.hardware_thermal);
  // A sum that lacked a part now and then would seem to rise.
  if (software && (hardware || ids.hardware_thermal == 0)) {
    sample.set_thermal_ns(*software + hardware.value_or(0));
  }
  if (const auto brake = FieldValue(fields, ids.power_brake)) sample.set_power_brake_ns(*brake);
  if (FieldValue(fields, nvml::kRecoveryField) > uint64_t{nvml::kNoRecoveryNeeded}) {
    sample.set_fault("the driver asks for a reset of the GPU or a reboot");
  }
}

void ReadGpuGauges(GpuQueries& gpu, v1::Reading& reading) {
  if (nvml::Utilisation use{}; gpu.Read(nvml::kUtilisation, &use) && use.gpu <= 100) {
    reading.set_utilisation_pct(static_cast<float>(use.gpu));
  }
  unsigned value = 0;
  if (gpu.Read(nvml::kPower, &value) && value > 0) reading.set_power_w(value / 1000.0F);
  if (gpu.Read(nvml::kClock, nvml::kSmClock, &value)) reading.set_clock_mhz(value);
  if (gpu.Read(nvml::kClock, nvml::kMemoryClock, &value)) reading.set_memory_clock_mhz(value);
  if (nvml::Temperature temperature{}; gpu.Read(nvml::kTemperature, &temperature)) {
    reading.set_temperature_c(temperature.celsius);
  } else if (gpu.Read(nvml::kOlderTemperature, nvml::kDieSensor, &value)) {
    reading.set_temperature_c(value);
  }
}

// A power cap is ordinary under load, so it is only recorded.
void ReadGpuThrottle(GpuQueries& gpu, watch::DeviceSample& sample) {
  uint64_t bits = 0;
  if (!gpu.Read(nvml::kReasons, &bits) && !gpu.Read(nvml::kOlderReasons, &bits)) return;
  std::vector<const char*> reasons;
  if ((bits & (nvml::kSoftwareThermal | nvml::kHardwareThermal)) != 0) reasons.push_back("thermal");
  if ((bits & nvml::kPowerBrake) != 0) reasons.push_back("power brake");
  sample.set_throttled(!reasons.empty());
  sample.set_slowed((bits & nvml::kHardwareSlowdown) != 0);
  if (sample.slowed()) reasons.push_back("hardware slowdown");
  if ((bits & nvml::kPowerCap) != 0) reasons.push_back("power cap");
  sample.mutable_reading()->set_throttle(absl::StrJoin(reasons, ", "));
}

void ReadGpuRemapping(GpuQueries& gpu, watch::DeviceSample& sample) {
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (!gpu.Read(nvml::kRemappedRows, &corrected, &uncorrected, &pending, &failed)) return;
  if (pending != 0) sample.set_fault("a row of its memory waits to be remapped; reset the GPU");
  if (failed != 0) sample.set_fault("a row of its memory could not be remapped; replace the GPU");
}

void ReadGpuSettings(GpuQueries& gpu, watch::Settings& settings) {
  int mode = 0;
  int pending = 0;
  if (gpu.Read(nvml::kPersistence, &mode)) settings.set_persistence(mode == nvml::kFeatureEnabled);
  if (gpu.Read(nvml::kEccMode, &mode, &pending)) settings.set_ecc(mode == nvml::kFeatureEnabled);
  unsigned value = 0;
  if (gpu.Read(nvml::kPowerLimit, &value)) settings.set_power_limit_w(value / 1000);
  if (gpu.Read(nvml::kDefaultPowerLimit, &value)) settings.set_default_power_limit_w(value / 1000);
  if (gpu.Read(nvml::kApplicationClock, nvml::kSmClock, &value)) {
    settings.set_application_clock_mhz(value);
  }
  if (gpu.Read(nvml::kDefaultApplicationClock, nvml::kSmClock, &value)) {
    settings.set_default_application_clock_mhz(value);
  }
}

// Returns the code of a fault, or of a failure that leaves the GPU's health open.
int SampleGpu(const DriverLibrary& library, const watch::Request& request, SampledGpu& sampled,
              watch::DeviceSample& sample) {
  if (sampled.handle == nullptr) {
    nvml::Gpu handle = nullptr;
    if (const int code = library.Call(nvml::kHandle, sampled.device.index(), &handle)) return code;
    sampled.handle = handle;
  }
  GpuQueries gpu(library, sampled.handle);
  const MemoryUsage memory = gpu.ReadMemoryMb();
  if (gpu.code() == nvml::kUnknownError || gpu.code() == nvml::kOperatingSystem) return gpu.code();
  if (memory.used) sample.mutable_reading()->set_memory_used_mb(*memory.used);
  ReadGpuCounters(gpu, sampled.throttle_fields, sample);
  if (IsListed(request.activity(), sampled.device.id())) {
    sampled.activity.Read(gpu, sample);
  } else {
    sampled.activity.Forget();
  }
  ReadGpuGauges(gpu, *sample.mutable_reading());
  ReadGpuThrottle(gpu, sample);
  ReadGpuRemapping(gpu, sample);
  ReadGpuProcesses(gpu, sample);
  if (request.settings()) ReadGpuSettings(gpu, *sample.mutable_settings());
  return gpu.fault();
}

}  // namespace

Sampler MakeGpuSampler(const Nvml& nvml, const v1::Inventory& gpus) {
  const auto all = std::make_shared<std::list<SampledGpu>>();
  for (const v1::Device& device : gpus.devices()) all->emplace_back(nvml, device);
  return [nvml, all](const watch::Request& request, watch::Sweep& sweep) {
    for (SampledGpu& gpu : *all) {
      if (IsListed(request.skip(), gpu.device.id())) continue;
      watch::DeviceSample& sample = *sweep.add_devices();
      sample.mutable_reading()->set_device_id(gpu.device.id());
      sample.set_at_ns(MonotonicNs());
      const int code = SampleGpu(*nvml, request, gpu, sample);
      if (IsGpuFault(code)) sample.set_fault(NvmlError(code));
      if (!sample.fault().empty()) {
        sample.set_health("critical");
      } else if (code == nvml::kSuccess) {
        sample.set_health("ok");
      }
    }
  };
}

}  // namespace benchlane::agent
