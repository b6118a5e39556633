#pragma once

#include <array>
#include <optional>

#include "agent/devices/driver.h"
#include "agent/devices/nvidia/nvml_session.h"

namespace benchlane::agent {

// One GPU's tensor and floating-point activity, from GPM, which compares two samples of counters.
class GpuActivity {
 public:
  explicit GpuActivity(Nvml nvml) : nvml_(std::move(nvml)) {}
  GpuActivity(const GpuActivity&) = delete;
  ~GpuActivity();

  // Adds the means since the previous call that gave any. Adds nothing before Hopper, on the first
  // call, or too soon after the last.
  void Read(GpuQueries& gpu, watch::DeviceSample& sample);

  // The next call is a first one again.
  void Forget() { earlier_at_ns_.reset(); }

 private:
  bool Prepare(GpuQueries& gpu);

  const Nvml nvml_;
  std::optional<bool> supported_;
  // The earlier, and room for the later.
  std::array<nvml::GpmSample, 2> samples_{};
  std::optional<int64_t> earlier_at_ns_;
};

}  // namespace benchlane::agent
