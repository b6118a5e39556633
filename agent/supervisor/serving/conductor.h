#pragma once

#include "benchlane/disk/records.pb.h"

namespace benchlane::agent {

// The whole life of the process that stands for a command with a service or a load. It is a child
// as StartChild makes one. It starts the service, shakes hands when that is ready, runs the command
// for each point, and leaves the service for the supervisor to end. On a later node it only runs
// the service. `report` is a file in which it keeps a v1::Sweep.
[[noreturn]] void Conduct(disk::Launch launch, int service_output, int report);

}  // namespace benchlane::agent
