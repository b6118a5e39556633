#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace benchlane::agent {

// An id for a device that has none of its own: this host's name, a slash and `place`. Two agents
// of one host agree on it.
std::string HostScopedId(absl::string_view place);

// The processor's name in the text of /proc/cpuinfo. Never empty.
std::string ParseCpuModel(absl::string_view cpuinfo);

}  // namespace benchlane::agent
