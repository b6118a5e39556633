#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/spec.pb.h"

namespace benchlane::agent {

// Gives this process, and so the command, the settings of the shell that submitted to a private
// server in place of those of the shell that happened to start it, or in a container those of the
// agent. Returns the name of each that the system refuses.
std::vector<std::string> AdoptShellSettings(const v1::ShellSettings& shell);

}  // namespace benchlane::agent
