#include "agent/monitor/survey.h"

#include "agent/monitor/helper.h"
#include "agent/monitor/roster.h"
#include "lib/base/text.h"

namespace benchlane::agent {

Survey SurveyMachine(const DiscoveryOptions& discovery, const MonitorOptions& options) {
  Roster roster(discovery, options.tolerance, CurrentEnvironment());
  watch::Request request;
  request.set_settings(true);
  absl::StatusOr<watch::Sweep> sweep = Helper(discovery).Ask(request, options.opening_patience());
  if (!sweep.ok()) {
    roster.Lapse(ToUtf8(sweep.status().message()));
    return {.inventory = roster.inventory(), .lapse = sweep.status()};
  }
  roster.Absorb({}, *sweep);
  Survey survey{roster.inventory(), *std::move(sweep)};
  for (v1::Device& device : *survey.inventory.mutable_devices()) {
    const v1::Device* found = FindDevice(survey.sweep.inventory(), device.id());
    if (found != nullptr && found->has_memory_used_mb()) {
      device.set_memory_used_mb(found->memory_used_mb());
    }
  }
  return survey;
}

}  // namespace benchlane::agent
