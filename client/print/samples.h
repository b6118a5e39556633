#pragma once

#include <string>
#include <vector>

#include "client/link/session.h"
#include "lib/base/file.h"
#include "lib/format/listing.h"

// Results in more detail than a row each. They must have their samples.
namespace benchlane::client {

// A row for each measured run.
std::string RenderSamples(const std::vector<v1::Result>& results, Format format);

// A row for each step of each of those runs, in memory that does not grow with the steps.
absl::Status WriteSteps(Session& session, const std::vector<v1::Result>& results, Format format,
                        const ByteSink& sink);

}  // namespace benchlane::client
