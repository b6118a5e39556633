// A pure core: from one device's samples to its figures over a command. A figure that the samples
// cannot vouch for is left out.
#pragma once

#include <array>
#include <optional>

#include "agent/monitor/span.h"
#include "benchlane/watch/watch.pb.h"

namespace benchlane::agent {

class DeviceUsage {
 public:
  explicit DeviceUsage(Span command) : command_(command), last_ns_(command.begin) {}

  // Samples come in order of time, from before the command until after it.
  void Add(const watch::DeviceSample& sample, int64_t period_ns);

  // How much of the command fell into pauses that were too long.
  int64_t UnwatchedNs() const;

  // Without the device's id.
  v1::DeviceUse Use() const;

 private:
  // Of values that each stand for a length of time.
  struct Mean {
    double sum = 0;
    int64_t weight = 0;

    void Add(bool present, double value, int64_t ns);
    // Absent unless the values stand for most of `whole`.
    std::optional<double> Over(int64_t whole) const;
  };

  void AddGauges(const v1::Reading& reading, int64_t ns);
  void AddEnergy(const watch::DeviceSample& sample);
  void AddActivity(const watch::DeviceSample& sample);
  std::optional<double> CountedJoules() const;

  Span command_;
  int64_t last_ns_;
  int64_t longest_pause_ = LongestPause(0);
  int64_t unwatched_ns_ = 0;
  bool seen_ = false;
  // A sample fell well inside the command, and not just at its start.
  bool underway_ = false;

  int64_t gauged_ns_ = 0;
  Mean utilisation_, power_;
  std::optional<double> peak_memory_, peak_temperature_;
  // Tensor, FP16, FP32 and FP64.
  std::array<Mean, 4> activity_;

  struct Counter {
    int64_t at_ns;
    uint64_t millijoules;
  };
  std::optional<Counter> counter_;
  Mean counted_watts_;
  // How far from the command's two ends the counter was read.
  int64_t counter_slack_ns_ = 0;
};

}  // namespace benchlane::agent
