#pragma once

#include "benchlane/v1/spec.pb.h"

namespace benchlane::spec {

// Those of this process.
v1::ShellSettings ReadShellSettings();

}  // namespace benchlane::spec
