// Where devices sit. `root` holds the machine's /sys, /dev and /etc.
#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/fleet.pb.h"
#include "lib/base/file.h"

namespace benchlane::agent {

// A small file of /sys or /proc, less the blanks around it. Empty if it cannot be read.
std::string ReadSetting(const fs::path& path);

// Gives each device its NUMA node, and each Ascend chip that lacks one its address in hccn.conf.
// Under WSL2 it notes that they share their memory.
void AddTopology(const fs::path& root, v1::Inventory& inventory);

// The CPUs of the devices' NUMA nodes, as a list such as "0-15,64-79". Empty if the node of any is
// unknown.
std::string CpusNear(const fs::path& root, const std::vector<v1::Device>& devices);

}  // namespace benchlane::agent
