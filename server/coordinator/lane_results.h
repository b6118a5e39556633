#pragma once

#include <vector>

#include "server/coordinator/state.h"

namespace benchlane::server {

// The results of a case that ends in `state` after the lane's runs. The time and the agent's name
// are the caller's to fill in.
std::vector<v1::Result> ResultsOfLane(const Lane& lane, v1::State state);

}  // namespace benchlane::server
