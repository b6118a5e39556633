#pragma once

#include "server/scheduling/matching.h"

namespace benchlane::server {

// `wanted` of the free devices, on as few NUMA nodes and then as few cards as can be, in their own
// order. Of the groups that suffice it takes the smallest, which leaves whole ones for large lanes.
DeviceList ClosestDevices(DeviceList free, int wanted);

}  // namespace benchlane::server
