#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "benchlane/v1/telemetry.pb.h"

namespace benchlane::agent {

// Keeps every sample until they pass a size, then every second one, then every fourth, and so on.
class Timeline {
 public:
  explicit Timeline(size_t most_bytes) : most_bytes_(most_bytes) {}

  void Add(v1::Telemetry::Sample sample) {
    if (count_++ % stride_ != 0) return;
    bytes_ += SizeOf(sample);
    samples_.push_back(std::move(sample));
    while (bytes_ > most_bytes_ && samples_.size() > 1) Thin();
  }

  const std::vector<v1::Telemetry::Sample>& samples() const { return samples_; }

 private:
  // With its tag and length.
  static size_t SizeOf(const v1::Telemetry::Sample& sample) { return sample.ByteSizeLong() + 4; }

  void Thin() {
    std::vector<v1::Telemetry::Sample> kept;
    bytes_ = 0;
    for (size_t i = 0; i < samples_.size(); i += 2) {
      bytes_ += SizeOf(kept.emplace_back(std::move(samples_[i])));
    }
    samples_ = std::move(kept);
    stride_ *= 2;
  }

  size_t most_bytes_;
  size_t bytes_ = 0;
  int64_t count_ = 0;
  int64_t stride_ = 1;
  std::vector<v1::Telemetry::Sample> samples_;
};

}  // namespace benchlane::agent
