#include "agent/devices/nvidia/activity.h"

#include <iterator>
#include <memory>
#include <utility>

namespace benchlane::agent {
namespace {

// GPM wants its samples more than 100 ms apart.
constexpr int64_t kShortestGpmSpanNs = 110'000'000;

constexpr std::pair<nvml::GpmMetricId, void (v1::Reading::*)(float)> kGpmFigures[] = {
    {nvml::kSmBusy, &v1::Reading::set_sm_pct}, {nvml::kTensor, &v1::Reading::set_tensor_pct},
    {nvml::kFp16, &v1::Reading::set_fp16_pct}, {nvml::kFp32, &v1::Reading::set_fp32_pct},
    {nvml::kFp64, &v1::Reading::set_fp64_pct},
};

}  // namespace

GpuActivity::~GpuActivity() {
  for (nvml::GpmSample sample : samples_) {
    if (sample != nullptr) nvml_->Call(nvml::kGpmFree, sample);
  }
}

bool GpuActivity::Prepare(GpuQueries& gpu) {
  nvml::GpmSupport support{};
  return gpu.Read(nvml::kGpmSupport, &support) && support.supported != 0 &&
         std::ranges::all_of(samples_, [&](nvml::GpmSample& sample) {
           return nvml_->Call(nvml::kGpmAllocate, &sample) == nvml::kSuccess;
         });
}

void GpuActivity::Read(GpuQueries& gpu, watch::DeviceSample& sample) {
  if (!supported_) supported_ = Prepare(gpu);
  const int64_t now = sample.at_ns();
  if (!*supported_ || (earlier_at_ns_ && now - *earlier_at_ns_ < kShortestGpmSpanNs)) return;
  if (!gpu.Read(nvml::kGpmTake, samples_[1])) return;
  std::swap(samples_[0], samples_[1]);
  const std::optional<int64_t> since = std::exchange(earlier_at_ns_, now);
  if (!since) return;

  const auto query = std::make_unique<nvml::GpmQuery>();
  query->count = std::size(kGpmFigures);
  query->earlier = samples_[1];
  query->later = samples_[0];
  for (size_t i = 0; i < query->count; ++i) query->metrics[i].id = kGpmFigures[i].first;
  if (nvml_->Call(nvml::kGpmMetrics, query.get()) != nvml::kSuccess) return;
  sample.set_activity_since_ns(*since);
  for (size_t i = 0; i < std::size(kGpmFigures); ++i) {
    const nvml::GpmMetric& metric = query->metrics[i];
    // Written so that a NaN fails too.
    if (metric.code == nvml::kSuccess && metric.value >= 0 && metric.value <= 100) {
      (sample.mutable_reading()->*kGpmFigures[i].second)(static_cast<float>(metric.value));
    }
  }
}

}  // namespace benchlane::agent
