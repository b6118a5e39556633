#include "agent/devices/ascend/driver.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "agent/devices/ascend/dcmi.h"
#include "agent/devices/ascend/npu_smi.h"
#include "agent/devices/ascend/sampler.h"
#include "agent/devices/host.h"
#include "lib/base/status.h"

namespace benchlane::agent {
namespace {

constexpr absl::Duration kNpuSmiTimeout = absl::Seconds(15);

absl::StatusOr<AscendSurvey> SurveyAscend(absl::string_view way) {
  std::vector<std::string> reasons;
  if (way != "npu-smi") {
    absl::StatusOr<AscendSurvey> survey = SurveyWithDcmi();
    if (survey.ok()) return survey;
    reasons.push_back(absl::StrCat("DCMI: ", survey.status().message()));
  }
  if (way != "dcmi") {
    absl::StatusOr<AscendSurvey> survey = SurveyWithNpuSmi(kNpuSmiTimeout);
    if (survey.ok()) {
      if (!reasons.empty()) survey->notes.push_back("using npu-smi in place of " + reasons[0]);
      return survey;
    }
    reasons.push_back(absl::StrCat("npu-smi: ", survey.status().message()));
  }
  return NotFound(absl::StrJoin(reasons, "; "));
}

// "Ascend 910B3" for "910B3", "Ascend910B3" and "Ascend 910B3".
std::string AscendModel(absl::string_view name) {
  name = absl::StripAsciiWhitespace(absl::StripPrefix(name, "Ascend"));
  return name.empty() ? "" : absl::StrCat("Ascend ", name);
}

std::string AscendProblem(const v1::Device& device, bool allow_alarm) {
  std::string fault = AscendFault(device.health(), allow_alarm);
  if (!fault.empty() && device.health() != "alarm") return fault;
  if (device.index() < 0) return "its logic id is unknown, so no run can be pointed at it";
  if (device.model().empty()) return "the driver does not give its model";
  return fault;
}

// An id that another of `all` claims too identifies neither.
v1::Device AscendDevice(const AscendChip& chip, const std::vector<AscendChip>& all) {
  const bool own_die =
      !chip.die_id.empty() && std::ranges::count(all, chip.die_id, &AscendChip::die_id) == 1;
  const bool own_logic_id = std::ranges::count(all, chip.logic_id, &AscendChip::logic_id) == 1;
  v1::Device device;
  device.set_id(own_die ? chip.die_id
                        : HostScopedId(absl::StrCat("ascend-", chip.card, "-", chip.chip)));
  device.set_vendor(kAscend);
  device.set_index(own_logic_id ? chip.logic_id.value_or(-1) : -1);
  device.set_model(AscendModel(chip.name));
  if (const auto total = chip.memory_mb.total; total && *total > 0) {
    device.set_memory_total_mb(*total);
    if (const auto used = chip.memory_mb.used; used && *used <= *total) {
      device.set_memory_used_mb(*used);
    }
  }
  device.set_health(AscendHealth(chip.health));
  device.set_bus_id(absl::AsciiStrToLower(chip.bus_id));
  device.set_card(chip.card);
  device.set_device_ip(chip.ip);
  if (chip.physical_id) device.set_physical_id(*chip.physical_id);
  return device;
}

}  // namespace

absl::StatusOr<Driver> OpenAscend(const DiscoveryOptions& options) {
  ASSIGN_OR_RETURN(AscendSurvey survey, SurveyAscend(options.ascend));
  std::stable_sort(
      survey.chips.begin(), survey.chips.end(),
      [](const AscendChip& a, const AscendChip& b) { return a.logic_id < b.logic_id; });
  v1::Inventory inventory;
  for (const AscendChip& chip : survey.chips) {
    v1::Device& device = *inventory.add_devices() = AscendDevice(chip, survey.chips);
    device.set_driver(survey.driver);
    device.set_problem(AscendProblem(device, options.allow_alarm));
  }
  for (const std::string& note : survey.notes) inventory.add_notes("ascend: " + note);
  return Driver{inventory, MakeChipSampler(std::move(survey), inventory, options.allow_alarm)};
}

}  // namespace benchlane::agent
