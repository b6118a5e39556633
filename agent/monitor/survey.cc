#include "agent/monitor/survey.h"

#include "agent/monitor/inventory.h"
#include "agent/monitor/probe_process.h"
#include "lib/base/text.h"

namespace benchlane::agent {

Survey SurveyMachine(const DiscoveryOptions& discovery, const MonitorOptions& options) {
  DeviceInventory inventory(discovery, options.tolerance, CurrentEnvironment());
  watch::Request request;
  request.set_settings(true);
  absl::StatusOr<watch::Sweep> sweep =
      ProbeProcess(discovery).Ask(request, options.opening_patience());
  if (!sweep.ok()) {
    inventory.Lapse(ToUtf8(sweep.status().message()));
    return {.inventory = inventory.inventory(), .lapse = sweep.status()};
  }
  inventory.Absorb({}, *sweep);
  Survey survey{inventory.inventory(), *std::move(sweep)};
  for (v1::Device& device : *survey.inventory.mutable_devices()) {
    const v1::Device* found = FindDevice(survey.sweep.inventory(), device.id());
    if (found != nullptr && found->has_memory_used_mb()) {
      device.set_memory_used_mb(found->memory_used_mb());
    }
  }
  return survey;
}

}  // namespace benchlane::agent
