#include "agent/monitor/device_usage.h"

namespace benchlane::agent {
namespace {

// An energy counter moves in steps of up to a tenth of a second.
constexpr int64_t kShortestCountedNs = kSecondNs / 2;

void Raise(std::optional<double>& peak, double value) {
  peak = std::max(peak.value_or(value), value);
}

}  // namespace

void DeviceUsage::Mean::Add(bool present, double value, int64_t ns) {
  if (!present) return;
  sum += value * static_cast<double>(ns);
  weight += ns;
}

std::optional<double> DeviceUsage::Mean::Over(int64_t whole) const {
  if (weight == 0 || weight < whole - whole / 5) return std::nullopt;
  return sum / static_cast<double>(weight);
}

void DeviceUsage::Add(const watch::DeviceSample& sample, int64_t period_ns) {
  if (sample.health().empty()) return;
  const int64_t at = sample.at_ns();
  AddEnergy(sample);
  AddActivity(sample);
  longest_pause_ = LongestPause(period_ns);
  if (at < command_.begin) return;
  const int64_t pause = command_.Overlap({last_ns_, at});
  last_ns_ = at;
  if (pause > longest_pause_) unwatched_ns_ += pause;
  seen_ |= at <= command_.end + longest_pause_;
  if (!command_.Holds(at)) return;
  underway_ |= at >= command_.begin + std::min(period_ns, kSecondNs) / 2;
  AddGauges(sample.reading(), pause);
}

// A driver's utilisation and power look back, so a reading stands for the time since the last.
void DeviceUsage::AddGauges(const v1::Reading& reading, int64_t ns) {
  gauged_ns_ += ns;
  utilisation_.Add(reading.has_utilisation_pct(), reading.utilisation_pct(), ns);
  power_.Add(reading.has_power_w(), reading.power_w(), ns);
  if (reading.has_memory_used_mb()) Raise(peak_memory_, reading.memory_used_mb());
  if (reading.has_temperature_c()) Raise(peak_temperature_, reading.temperature_c());
}

void DeviceUsage::AddEnergy(const watch::DeviceSample& sample) {
  if (!sample.has_energy_mj()) return;
  const std::optional<Counter> before = counter_;
  counter_ = Counter{sample.at_ns(), sample.energy_mj()};
  // It starts again when the driver is reloaded.
  if (!before || sample.energy_mj() < before->millijoules) return;
  const Span between{before->at_ns, sample.at_ns()};
  const int64_t inside = command_.Overlap(between);
  if (inside == 0) return;
  const auto millijoules = static_cast<double>(sample.energy_mj() - before->millijoules);
  counted_watts_.Add(true, millijoules * 1e6 / static_cast<double>(between.length()), inside);
  counter_slack_ns_ += std::min(inside, between.length() - inside);
}

void DeviceUsage::AddActivity(const watch::DeviceSample& sample) {
  if (sample.activity_since_ns() == 0) return;
  const Span between{sample.activity_since_ns(), sample.at_ns()};
  const int64_t inside = command_.Overlap(between);
  if (inside < between.length() - between.length() / 5) return;
  const v1::Reading& reading = sample.reading();
  activity_[0].Add(reading.has_tensor_pct(), reading.tensor_pct(), inside);
  activity_[1].Add(reading.has_fp16_pct(), reading.fp16_pct(), inside);
  activity_[2].Add(reading.has_fp32_pct(), reading.fp32_pct(), inside);
  activity_[3].Add(reading.has_fp64_pct(), reading.fp64_pct(), inside);
}

int64_t DeviceUsage::UnwatchedNs() const {
  if (!seen_) return command_.length();
  const int64_t tail = command_.end - last_ns_;
  return unwatched_ns_ + (tail > longest_pause_ ? tail : 0);
}

// A pause inside the command does no harm, since the counter runs on.
std::optional<double> DeviceUsage::CountedJoules() const {
  const int64_t length = command_.length();
  const std::optional<double> watts = counted_watts_.Over(length);
  const int64_t doubtful = counter_slack_ns_ + length - counted_watts_.weight;
  if (!watts || *watts == 0 || length < kShortestCountedNs || doubtful > length / 10) {
    return std::nullopt;
  }
  return *watts * static_cast<double>(length) / kSecondNs;
}

v1::DeviceUse DeviceUsage::Use() const {
  v1::DeviceUse use;
  const auto set = [&](void (v1::DeviceUse::*setter)(double), std::optional<double> value) {
    if (value) (use.*setter)(*value);
  };
  const int64_t length = command_.length();
  set(&v1::DeviceUse::set_energy_j, CountedJoules());
  if (UnwatchedNs() > 0) return use;
  set(&v1::DeviceUse::set_mean_tensor_pct, activity_[0].Over(length));
  set(&v1::DeviceUse::set_mean_fp16_pct, activity_[1].Over(length));
  set(&v1::DeviceUse::set_mean_fp32_pct, activity_[2].Over(length));
  set(&v1::DeviceUse::set_mean_fp64_pct, activity_[3].Over(length));
  if (!underway_) return use;
  set(&v1::DeviceUse::set_peak_memory_mb, peak_memory_);
  set(&v1::DeviceUse::set_peak_temperature_c, peak_temperature_);
  set(&v1::DeviceUse::set_mean_utilisation_pct, utilisation_.Over(gauged_ns_));
  if (const std::optional<double> watts = power_.Over(gauged_ns_); watts && !use.has_energy_j()) {
    use.set_energy_j(*watts * static_cast<double>(length) / kSecondNs);
    use.set_energy_estimated(true);
  }
  return use;
}

}  // namespace benchlane::agent
