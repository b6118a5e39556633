#pragma once

#include <string>

#include "client/print/sweeps/sweeps.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// For people: a row for each load and variant, with the judgement's verdicts if it has rows. Its
// other rows follow, and then the answers on the SLO. `sweeps` has curves.
std::string RenderSweeps(const Sweeps& sweeps, const v1::Judgement& judgement, Format format);

}  // namespace benchlane::client
