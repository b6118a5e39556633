#include "server/coordinator/built_in_metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "lib/metrics/cpu_time.h"
#include "lib/metrics/names.h"
#include "lib/verdict/duet.h"

namespace benchlane::server {
namespace {

using Use = v1::DeviceUse;

struct DeviceFigure {
  const char* name;
  const char* unit;
  // Joins the lane's devices.
  v1::Reduce join;
  bool (Use::*has)() const;
  double (Use::*get)() const;
};

constexpr auto kDeviceFigures = std::to_array<DeviceFigure>({
    {"device_memory", "MiB", v1::REDUCE_MAX, &Use::has_peak_memory_mb, &Use::peak_memory_mb},
    {"device_utilisation", "%", v1::REDUCE_MEAN, &Use::has_mean_utilisation_pct,
     &Use::mean_utilisation_pct},
    {"energy", "J", v1::REDUCE_SUM, &Use::has_energy_j, &Use::energy_j},
    {"tensor_activity", "%", v1::REDUCE_MEAN, &Use::has_mean_tensor_pct, &Use::mean_tensor_pct},
    {"fp16_activity", "%", v1::REDUCE_MEAN, &Use::has_mean_fp16_pct, &Use::mean_fp16_pct},
    {"fp32_activity", "%", v1::REDUCE_MEAN, &Use::has_mean_fp32_pct, &Use::mean_fp32_pct},
    {"fp64_activity", "%", v1::REDUCE_MEAN, &Use::has_mean_fp64_pct, &Use::mean_fp64_pct},
});

std::optional<double> JoinDevices(const DeviceFigure& figure, int devices_per_node,
                                  const std::vector<EndedNode>& nodes) {
  std::vector<double> values;
  for (const EndedNode& node : nodes) {
    if (node.end.devices_size() != devices_per_node) return std::nullopt;
    for (const Use& use : node.end.devices()) {
      if ((use.*figure.has)() && std::isfinite((use.*figure.get)())) {
        values.push_back((use.*figure.get)());
      } else if (figure.join != v1::REDUCE_SUM || !use.energy_shared()) {
        return std::nullopt;
      }
    }
  }
  if (values.empty()) return std::nullopt;
  if (figure.join == v1::REDUCE_MAX) return std::ranges::max(values);
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  return figure.join == v1::REDUCE_SUM ? sum : sum / static_cast<double>(values.size());
}

const v1::MetricRule* RuleNamed(const v1::CaseSpec& spec, const std::string& name) {
  const auto found = std::ranges::find(spec.metrics(), name, &v1::MetricRule::name);
  return found == spec.metrics().end() ? nullptr : &*found;
}

}  // namespace

std::vector<metrics::MetricValue> BuiltInMetrics(const v1::CaseSpec& spec,
                                                 const std::vector<EndedNode>& nodes) {
  std::vector<metrics::MetricValue> metrics;
  const auto add = [&](const char* name, double value, const char* unit, bool is_cost) {
    metrics::MetricValue& metric = metrics.emplace_back();
    metric = {name, value, {value}, unit, is_cost ? v1::BETTER_LOWER : v1::BETTER_UNSPECIFIED};
    if (const v1::MetricRule* rule = RuleNamed(spec, name)) {
      metric.across = rule->across();
      metric.across_percentile = rule->across_percentile();
      if (rule->better() != v1::BETTER_UNSPECIFIED) metric.better = rule->better();
    }
  };
  double largest_kb = 0, together_kb = 0, cpu_ns = 0;
  bool all_have_memory = true, all_have_cpu_time = true;
  for (const EndedNode& node : nodes) {
    largest_kb = std::max(largest_kb, static_cast<double>(node.end.peak_rss_kb()));
    together_kb += static_cast<double>(node.end.peak_memory_kb());
    cpu_ns += static_cast<double>(node.end.cpu_ns());
    all_have_memory &= node.end.has_peak_memory_kb();
    all_have_cpu_time &= node.end.has_cpu_ns();
  }
  add("wall_time", static_cast<double>(nodes[0].end.wall_ns()) / 1e9, "s", true);
  // An older agent knows only its largest process. db/meanings.h tells the two figures apart.
  add("peak_rss", (all_have_memory ? together_kb : largest_kb) / 1024, "MiB", true);
  const v1::MetricRule* cpu_rule = RuleNamed(spec, metrics::kCpuTime);
  if (all_have_cpu_time && (cpu_rule == nullptr || metrics::SuitsMeasuredCpuTime(*cpu_rule))) {
    add(metrics::kCpuTime, cpu_ns / 1e9, "s", true);
  }
  if (nodes[0].end.has_ready_ns())
    add(metrics::kTimeToReady, static_cast<double>(nodes[0].end.ready_ns()) / 1e9, "s", true);
  if (nodes[0].end.has_turns()) {
    const v1::Turns& turns = nodes[0].end.turns();
    for (const auto& [name, ns] : {std::pair(+verdict::kDuetElapsed, turns.elapsed_ns()),
                                   std::pair(+verdict::kDuetIdle, turns.idle_ns()),
                                   std::pair(+verdict::kDuetBlocked, turns.blocked_ns()),
                                   std::pair(+verdict::kDuetOverlapped, turns.overlapped_ns()),
                                   std::pair(+verdict::kDuetUnsure, turns.unsure_ns())}) {
      add(name, static_cast<double>(ns) / 1e9, "s", false);
    }
  }
  for (const DeviceFigure& figure : kDeviceFigures) {
    const std::optional<double> value = JoinDevices(figure, spec.resources().devices(), nodes);
    if (!value || RuleNamed(spec, figure.name) != nullptr) continue;
    add(figure.name, *value, figure.unit, metrics::IsDeviceCost(figure.name));
  }
  return metrics;
}

}  // namespace benchlane::server
