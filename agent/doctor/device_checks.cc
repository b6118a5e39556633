#include "agent/doctor/device_checks.h"

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "agent/devices/drivers.h"
#include "agent/devices/nvidia/driver.h"
#include "agent/devices/topology.h"
#include "agent/monitor/ancestry.h"
#include "agent/monitor/inventory.h"
#include "agent/monitor/labels.h"
#include "lib/base/text.h"
#include "lib/vendors/vendors.h"

namespace benchlane::agent {
namespace {

using vendors::Vendor;

int CountOnBus(const fs::path& root, const Vendor& vendor) {
  const fs::path bus = root / "sys/bus/pci/devices";
  const std::vector<std::string> names = NamesIn(bus);
  return static_cast<int>(std::ranges::count_if(names, [&](const std::string& name) {
    return ReadSetting(bus / name / "vendor") == vendor.pci_vendor &&
           absl::StartsWith(ReadSetting(bus / name / "class"), vendor.pci_class);
  }));
}

CheckResult CheckDriver(const fs::path& root, const Vendor& vendor, const Survey& survey) {
  const std::string check = absl::StrCat(vendor.name, "_driver");
  const std::vector<v1::Device> found = DevicesOf(survey.sweep.inventory(), vendor.name);
  const std::string notes = NotesOn(survey.inventory, vendor.name);
  if (found.empty()) {
    const int on_bus = CountOnBus(root, vendor);
    if (on_bus == 0) return {CheckResult::kSkipped, check, notes};
    return {CheckResult::kBroken, check, absl::StrCat(on_bus, " on the PCI bus, but ", notes),
            vendor.driver_advice};
  }
  const std::string text =
      absl::StrCat(Count(std::ssize(found), "device"),
                   found[0].driver().empty() ? "" : ", driver " + found[0].driver(),
                   notes.empty() ? "" : "; ", notes);
  if (NotesOn(survey.sweep.inventory(), vendor.name).empty())
    return {CheckResult::kOk, check, text};
  return {CheckResult::kWarning, check, text, vendor.driver_advice};
}

CheckResult ExplainProblem(const v1::Device& device) {
  const std::string text = absl::StrCat(DeviceName(device), ": ", device.problem());
  if (device.in_use()) {
    return {CheckResult::kWarning, "in_use", text,
            "end it, or allow it with --ignore-process NAME"};
  }
  if (device.obstacle() == v1::Device::OBSTACLE_MEMORY_IN_USE) {
    return {CheckResult::kWarning, "in_use", text,
            "look for its user from the host, or allow it with --idle-memory SIZE"};
  }
  if (device.obstacle() == v1::Device::OBSTACLE_MIG) {
    return {CheckResult::kBroken, "mig", text, RemedyForGpu(device)};
  }
  if (device.obstacle() == v1::Device::OBSTACLE_COMPUTE_MODE) {
    return {CheckResult::kBroken, "compute_mode", text, RemedyForGpu(device)};
  }
  return {CheckResult::kBroken, "health", text,
          "see the kernel's log, and reset the device or reboot"};
}

// `is_amiss` gives nothing for a device that does not tell.
struct SampleRule {
  const char* check;
  std::optional<bool> (*is_amiss)(const watch::DeviceSample&);
  const char* fine;
  const char* amiss;
  const char* advice;
};

std::optional<bool> If(bool known, bool amiss) {
  return known ? std::optional(amiss) : std::nullopt;
}

constexpr SampleRule kSampleRules[] = {
    {"processes", [](const auto& s) { return If(!s.health().empty(), !s.has_table()); },
     "the driver lists them", "the driver lists none, so an intruder would go unnoticed",
     "upgrade the driver, or keep other users off this machine"},
    {"persistence_mode",
     [](const auto& s) { return If(s.settings().has_persistence(), !s.settings().persistence()); },
     "on", "off, so a run may wait for the driver to load", "nvidia-smi -pm 1"},
    {"ecc", [](const auto& s) { return If(s.settings().has_ecc(), !s.settings().ecc()); }, "on",
     "off, so memory errors go unnoticed and speeds differ from a GPU that has it",
     "nvidia-smi -e 1, and reboot"},
    {"ecc_errors",
     [](const auto& s) { return If(s.has_uncorrected_errors(), s.uncorrected_errors() > 0); },
     "none uncorrected", "uncorrected errors since the driver was loaded",
     "nvidia-smi --gpu-reset"},
    {"power_limit",
     [](const auto& s) {
       const watch::Settings& set = s.settings();
       return If(set.has_power_limit_w() && set.has_default_power_limit_w(),
                 set.power_limit_w() != set.default_power_limit_w());
     },
     "the default", "not the default, so speeds differ from others of the model",
     "nvidia-smi -q -d POWER shows the default, and -pl WATTS sets it"},
    {"clocks",
     [](const auto& s) {
       const watch::Settings& set = s.settings();
       return If(set.has_application_clock_mhz() && set.has_default_application_clock_mhz(),
                 set.application_clock_mhz() != set.default_application_clock_mhz());
     },
     "the default application clocks",
     "application clocks are not the default, so speeds differ from others of the model",
     "set the same on all of them, or reset them with nvidia-smi -rac"},
    {"throttling", [](const auto& s) { return If(s.has_settings(), s.throttled()); }, "none now",
     "throttled now, so its runs would be set aside", "check its cooling and power supply"},
};

void ApplyRule(const SampleRule& rule, const Survey& survey, CheckResults& results) {
  bool known = false;
  std::vector<std::string> amiss;
  for (const watch::DeviceSample& sample : survey.sweep.devices()) {
    const v1::Device* device = FindDevice(survey.inventory, sample.reading().device_id());
    const std::optional<bool> verdict = rule.is_amiss(sample);
    if (device == nullptr || !verdict || !sample.fault().empty()) continue;
    known = true;
    if (*verdict) amiss.push_back(DeviceName(*device));
  }
  if (!amiss.empty()) {
    results.push_back({CheckResult::kWarning, rule.check,
                       absl::StrCat(absl::StrJoin(amiss, ", "), ": ", rule.amiss), rule.advice});
  } else if (known) {
    results.push_back({CheckResult::kOk, rule.check, rule.fine});
  }
}

}  // namespace

void CheckDevices(const fs::path& root, const Survey& survey, CheckResults& results) {
  if (!survey.lapse.ok()) {
    return results.push_back({CheckResult::kBroken, "drivers", std::string(survey.lapse.message()),
                              "see the kernel's log, and reload the driver or reboot"});
  }
  for (const Vendor& vendor : vendors::All()) results.push_back(CheckDriver(root, vendor, survey));
  for (const v1::Device& device : survey.inventory.devices()) {
    if (!device.problem().empty()) results.push_back(ExplainProblem(device));
  }
  if (!survey.sweep.devices().empty() && !HasHostPids(root / "proc")) {
    results.push_back({CheckResult::kWarning, "pid_namespace",
                       "not the host's, so an intruder may go unnoticed during a run",
                       "run the agent on the host, or its container with --pid=host"});
  }
  for (const SampleRule& rule : kSampleRules) ApplyRule(rule, survey, results);
}

}  // namespace benchlane::agent
