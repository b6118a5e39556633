#pragma once

#include <string>

#include "client/tipc/words.h"

// How a Paddle trainer is told which kind of device to use.
namespace benchlane::tipc {

struct Vendor {
  // benchlane's name for it.
  const char* name;
  // The value of a `device` option, and of the profiler's `state`.
  const char* device;
  const char* state;
  // What stands in place of `use_gpu=True`.
  const char* switch_on;
};

// Null if there is none.
const Vendor* FindVendor(absl::string_view name);

// The vendor that the last such option among a trainer's arguments chooses, or else NVIDIA.
const Vendor& VendorOf(const Words& arguments);

// Makes every such option choose `vendor`.
void MoveToVendor(const Vendor& vendor, Words& arguments);

}  // namespace benchlane::tipc
