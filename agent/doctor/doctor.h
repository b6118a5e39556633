#pragma once

#include "absl/status/statusor.h"
#include "agent/agent.h"
#include "agent/doctor/finding.h"
#include "lib/format/listing.h"

namespace benchlane::agent {

// Checks the machine as an agent with these options would find it, and changes nothing. An error
// is about the options.
absl::StatusOr<Findings> Examine(const AgentOptions& options);

Listing FindingTable(const Findings& findings);

}  // namespace benchlane::agent
