#pragma once

#include "benchlane/v1/fleet.pb.h"
#include "lib/format/listing.h"

namespace benchlane {

// A reading that the device does not give is null.
Json DeviceJson(const v1::Device& device);

// "100 / 81920 MB", or as much of that as is known.
std::string FormatMemory(const v1::Device& device);

Listing DeviceTable(const v1::Inventory& inventory);

}  // namespace benchlane
