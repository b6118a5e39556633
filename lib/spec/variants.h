#pragma once

#include <string>

#include "absl/status/status.h"
#include "lib/spec/declare.h"
#include "lib/spec/node.h"

namespace benchlane::spec {

// Fills `out.variants` from the job's `variants` or from the ref of `--against`, and adds the
// parameters that only variants set. `out` has the job's other parameters and its entries.
absl::Status DeclareVariants(const Node& job, const std::string& against, Declarations& out);

}  // namespace benchlane::spec
