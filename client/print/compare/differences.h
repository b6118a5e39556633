#pragma once

#include <string>

#include "benchlane/v1/verdict.pb.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// For unpaired rows: says that they are, and lists the facts that differ between the two sides.
std::string RenderDifferences(const v1::Judgement& judgement, Format format);

}  // namespace benchlane::client
