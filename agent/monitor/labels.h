#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "benchlane/watch/watch.pb.h"
#include "lib/vendors/vendors.h"

namespace benchlane::agent {

// "GPU 3" or "NPU 3".
inline std::string DeviceName(const v1::Device& device) {
  const vendors::Vendor* vendor = vendors::Find(device.vendor());
  return absl::StrCat(vendor == nullptr ? "device" : vendor->device_word, " ", device.index());
}

// "process 812 (python) of user ann".
inline std::string ProcessName(const watch::Process& process) {
  if (!process.traced()) return absl::StrCat("process ", process.pid(), " of an unknown owner");
  return absl::StrCat("process ", process.pid(), " (", process.name(), ") of ",
                      !process.tasks().empty() ? "another run"
                      : process.user().empty() ? "someone else"
                                               : "user " + process.user());
}

}  // namespace benchlane::agent
