#pragma once

#include <string>

#include "benchlane/v1/agent_service.pb.h"
#include "lib/base/process.h"

// What tells a launcher of a run's other nodes.
namespace benchlane::agent {

// A task without a rendezvous, such as a stage of `prepare`, meets nobody but itself.
void SetNodeVariables(const v1::TaskSpec& spec, int master_port, Environment& environment);

// HCCL's rank table, as JSON. Empty unless every device is an Ascend chip whose address is known.
std::string RankTable(const v1::Rendezvous& rendezvous);

}  // namespace benchlane::agent
