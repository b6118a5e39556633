#pragma once

#include <string>

#include "tests/sim/world.h"

namespace benchlane::sim {

enum class Progress { kGoingOn, kFinished, kServiceDied };

// One step of a task with a service or a load: the service starts, or one point is measured. On any
// node but the first, the service runs until it dies or is stopped.
Progress Conduct(World& world, const std::string& token, v1::Sweep& sweep);

}  // namespace benchlane::sim
