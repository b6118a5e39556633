#pragma once

#include <string>

#include "client/tipc/words.h"
#include "lib/vendors/vendors.h"

// How a Paddle trainer is told which kind of device to use.
namespace benchlane::tipc {

using vendors::Vendor;

// Also takes "cpu". Null unless a trainer can be told to use it.
const Vendor* FindVendor(absl::string_view name);

// The vendor that the last such option among a trainer's arguments chooses, or else the GPU.
const Vendor& VendorOf(const Words& arguments);

// Makes every such option choose `vendor`.
void MoveToVendor(const Vendor& vendor, Words& arguments);

}  // namespace benchlane::tipc
