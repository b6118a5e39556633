#pragma once

#include "absl/status/statusor.h"
#include "agent/agent.h"
#include "agent/devices/check_result.h"
#include "lib/format/listing.h"

namespace benchlane::agent {

// Checks the machine as an agent with these options would find it, and changes nothing. An error
// is about the options.
absl::StatusOr<CheckResults> Examine(const AgentOptions& options);

Listing ResultTable(const CheckResults& results);

}  // namespace benchlane::agent
