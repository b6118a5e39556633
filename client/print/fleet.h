#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/model.pb.h"
#include "client/link/session.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// With `live`, agents send their readings every second for a while.
absl::StatusOr<std::vector<v1::Agent>> FetchAgents(Session& session, bool live);

// Devices that are alike and in the same use share a row.
Listing ListFleet(const std::vector<v1::Agent>& agents);

// A row for each accelerator, with its latest reading, and one for each agent's CPU slots.
TextTable LiveFleet(const std::vector<v1::Agent>& agents);

// "3 of 4 agents online; 20 of 24 devices in use, 1 out of service".
std::string SummariseFleet(const std::vector<v1::Agent>& agents);

}  // namespace benchlane::client
