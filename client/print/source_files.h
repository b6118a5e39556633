#pragma once

#include <string>

#include "lib/format/listing.h"
#include "lib/source/snapshot.h"

namespace benchlane::client {

// A row for each file and link that travels, and then for each thing that was withheld.
std::string RenderSourceFiles(const source::Snapshot& snapshot, Format format);

// "3 files (1.2 MiB) of /work/model would travel".
std::string SummariseSource(const source::Snapshot& snapshot);

}  // namespace benchlane::client
