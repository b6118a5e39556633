#include "agent/devices/ascend/sampler.h"

#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace benchlane::agent {
namespace {

// The driver marks a figure that it lacks with 0, a high bit or a code, so each has its range.
void SetChipReading(const ChipState& state, v1::Reading& reading) {
  const auto set = [&](void (v1::Reading::*setter)(float), std::optional<double> value,
                       double least, double most) {
    if (value && *value >= least && *value <= most) (reading.*setter)(static_cast<float>(*value));
  };
  set(&v1::Reading::set_utilisation_pct, state.utilisation_pct, 0, 100);
  set(&v1::Reading::set_memory_used_mb, state.memory_mb.used, 0,
      state.memory_mb.total > 0 ? state.memory_mb.total.value_or(0) : -1);
  set(&v1::Reading::set_power_w, state.power_w, 0.1, 3000);
  set(&v1::Reading::set_temperature_c, state.temperature_c, -50, 200);
  set(&v1::Reading::set_clock_mhz, state.clock_mhz, 1, 20000);
  set(&v1::Reading::set_memory_clock_mhz, state.memory_clock_mhz, 1, 20000);
  // Only a hint, since DCMI gives no reasons and an idle chip clocks down too.
  if (reading.utilisation_pct() >= 50 && reading.has_clock_mhz() &&
      state.rated_clock_mhz <= 20000 &&
      reading.clock_mhz() < 0.9 * state.rated_clock_mhz.value_or(0)) {
    reading.set_throttle("below rated clock");
  }
}

// A card has one meter however many chips it has. The first 310 gives only its rated power.
void PlaceMeter(const AscendChip& chip, const std::vector<AscendChip>& all,
                watch::DeviceSample& sample) {
  int on_card = 0;
  bool first = true;
  for (const AscendChip& other : all) {
    on_card += other.card == chip.card ? 1 : 0;
    first &= other.card != chip.card || other.chip >= chip.chip;
  }
  if (!first || absl::EndsWith(chip.name, "310")) sample.mutable_reading()->clear_power_w();
  if (on_card == 1) return;
  sample.set_meter(absl::StrCat("card ", chip.card));
  sample.set_chips_on_meter(on_card);
}

void SetChipSample(const ChipState& state, bool allow_alarm, watch::DeviceSample& sample) {
  sample.set_at_ns(MonotonicNs());
  SetChipReading(state, *sample.mutable_reading());
  if (state.health) {
    sample.set_health(AscendHealth(*state.health));
    sample.set_fault(AscendFault(sample.health(), allow_alarm));
  }
  if (!state.processes) return;
  watch::ProcessTable& table = *sample.mutable_table();
  for (const ChipProcess& listed : *state.processes) {
    watch::Process& process = *table.add_processes();
    process.set_pid(listed.pid);
    if (listed.memory_mb) process.set_memory_mb(*listed.memory_mb);
  }
}

}  // namespace

std::string AscendHealth(absl::string_view reported) {
  std::string health = absl::AsciiStrToLower(reported);
  if (health == "ok" || health == "warning" || health == "alarm" || health == "critical") {
    return health;
  }
  return "unknown";
}

std::string AscendFault(absl::string_view health, bool allow_alarm) {
  if (health == "critical") return "its health is Critical";
  if (health == "unknown") return "its health is unknown";
  if (health == "alarm" && !allow_alarm) {
    return "its health is Alarm; --allow-alarm hands it out all the same";
  }
  return "";
}

Sampler MakeChipSampler(AscendSurvey survey, const v1::Inventory& devices, bool allow_alarm) {
  return [survey = std::move(survey), devices, allow_alarm](const watch::Request& request,
                                                            watch::Sweep& sweep) {
    std::vector<AscendChip> chips;
    std::vector<const std::string*> ids;
    for (int i = 0; i < devices.devices_size(); ++i) {
      if (IsListed(request.skip(), devices.devices(i).id())) continue;
      chips.push_back(survey.chips[i]);
      ids.push_back(&devices.devices(i).id());
    }
    if (chips.empty()) return;
    if (survey.slow) sweep.set_slow(true);
    const std::vector<ChipState> states = survey.read(chips);
    for (size_t i = 0; i < chips.size(); ++i) {
      watch::DeviceSample& sample = *sweep.add_devices();
      sample.mutable_reading()->set_device_id(*ids[i]);
      SetChipSample(states[i], allow_alarm, sample);
      PlaceMeter(chips[i], survey.chips, sample);
    }
  };
}

}  // namespace benchlane::agent
