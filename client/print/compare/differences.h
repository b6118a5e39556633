#pragma once

#include <string>
#include <vector>

#include "client/print/compare/pairing.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// For unpaired matches: says that they are, and lists all that was recorded of their measured runs
// and that differs between the two sides: machine, device, driver, code, command and parameters.
absl::StatusOr<std::string> RenderDifferences(Session& session, const std::vector<Match>& matches,
                                              Format format);

}  // namespace benchlane::client
