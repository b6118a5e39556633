#pragma once

#include <string>

#include "benchlane/v1/verdict.pb.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// For unpaired rows: says that they are, and lists the facts that differ between the two sides.
std::string RenderDifferences(const v1::Judgement& judgement, Format format);

// A row for each of those facts.
TextTable TableOfDifferences(const v1::Judgement& judgement, bool with_software);
// What to bear in mind beside that table, a sentence each.
std::vector<std::string> CautionsOnDifferences(const v1::Judgement& judgement);

// "numpy 1.26.4 to 2.4.6; OMP_NUM_THREADS unset to 1", or nothing.
std::string ChangedSoftware(const v1::Judgement& judgement);

}  // namespace benchlane::client
