#pragma once

#include <vector>

#include "agent/supervisor/cpus.h"

namespace benchlane::agent {

// Both are empty where there are too few to divide.
struct CoreShares {
  Cpus service, client;
};

// `cores` has the CPUs of each core. From 8 cores the client gets the last quarter, and at most 16.
CoreShares DivideCores(const std::vector<Cpus>& cores);

// This process's allowed CPUs, by core.
std::vector<Cpus> AllowedCores();

}  // namespace benchlane::agent
