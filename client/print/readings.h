#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/telemetry.pb.h"
#include "lib/format/listing.h"

// How a device's reading reads. A figure that it lacks is an empty cell, or null.
namespace benchlane::client {

std::vector<std::string> ReadingHeaders();
std::vector<std::string> ReadingCells(const v1::Reading& reading);
Json ReadingJson(const v1::Reading& reading);

}  // namespace benchlane::client
