#pragma once

#include <string>

#include "benchlane/v1/user_service.pb.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// "2 things missing or damaged, in jobs 3, 4".
std::string SummariseFaults(const v1::Inspection& inspection);

// For people, the faults and a summary. For programs, one document or a row for each fault.
std::string RenderInspection(const v1::Inspection& inspection, Format format);

}  // namespace benchlane::client
