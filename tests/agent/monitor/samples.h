#pragma once

#include <string>

#include "agent/monitor/span.h"
#include "benchlane/watch/watch.pb.h"
#include "google/protobuf/text_format.h"
#include "tests/support/testing.h"

namespace benchlane::agent {

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  CHECK(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

inline int64_t Ns(double seconds) { return static_cast<int64_t>(seconds * 1000) * 1'000'000; }

// A healthy device "a" at that second, and then whatever `text` sets.
inline watch::DeviceSample SampleAt(double seconds, const std::string& text = "") {
  auto sample = FromText<watch::DeviceSample>("reading { device_id: 'a' } health: 'ok'");
  sample.set_at_ns(Ns(seconds));
  sample.MergeFrom(FromText<watch::DeviceSample>(text));
  return sample;
}

inline v1::Device Accelerator(const std::string& id, int index = 0, const char* vendor = "nvidia") {
  return FromText<v1::Device>(absl::StrCat("id: '", id, "' index: ", index, " vendor: '", vendor,
                                           "' model: '910B' health: 'ok' memory_total_mb: 40000"));
}

}  // namespace benchlane::agent
