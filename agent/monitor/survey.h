#pragma once

#include "absl/status/statusor.h"
#include "agent/devices/discover.h"
#include "agent/monitor/options.h"

namespace benchlane::agent {

// One look at the machine, as an agent with no task would see it.
struct Survey {
  // With the memory in use.
  v1::Inventory inventory;
  // With the devices' settings.
  watch::Sweep sweep;
  // A driver hung or crashed. A note says so too.
  absl::Status lapse;
};

Survey SurveyMachine(const DiscoveryOptions& discovery, const MonitorOptions& options);

}  // namespace benchlane::agent
