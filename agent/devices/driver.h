#pragma once

#include <algorithm>
#include <functional>
#include <string>

#include "benchlane/watch/watch.pb.h"
#include "lib/base/process.h"

namespace benchlane::agent {

// Adds to the sweep a sample of each device that the request does not skip. One thread at a time.
using Sampler = std::function<void(const watch::Request&, watch::Sweep&)>;

// The devices that a driver listed, and a way to read them. It stays open while `sample` lives.
struct Driver {
  v1::Inventory inventory;
  Sampler sample;
};

inline bool IsListed(const google::protobuf::RepeatedPtrField<std::string>& ids,
                     const std::string& id) {
  return std::find(ids.begin(), ids.end(), id) != ids.end();
}

inline int64_t MonotonicNs() { return absl::ToInt64Nanoseconds(Monotonic()); }

}  // namespace benchlane::agent
