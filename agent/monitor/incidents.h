// A pure core: from one device's samples to what disturbed a command on it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "agent/monitor/span.h"
#include "benchlane/watch/watch.pb.h"

namespace benchlane::agent {

class Incidents {
 public:
  // Without a command, as when `setup` failed, only a fault counts.
  Incidents(v1::Device device, std::optional<Span> command)
      : device_(std::move(device)), command_(command) {}

  // Samples come in order of time, with their owners set.
  void Add(const watch::DeviceSample& sample, int64_t period_ns);

  // The first of each kind.
  const std::map<v1::Disturbance::Kind, v1::Disturbance>& disturbances() const { return found_; }

  // The names of the programs that drew on the device meanwhile.
  const std::set<std::string>& drawers() const { return drawers_; }

  // Why somebody else's process may have gone unnoticed, or "".
  std::string BlindSpot() const;

 private:
  struct Counter {
    int64_t at_ns;
    uint64_t value;
  };

  void Note(v1::Disturbance::Kind kind, const std::string& text);
  void NoteThrottling(const std::string& reason);
  void AddProcesses(const watch::DeviceSample& sample);
  // Whether a count of throttled nanoseconds rose during the command.
  bool Rose(std::optional<Counter>& counter, Counter now, int64_t period_ns) const;

  v1::Device device_;
  std::optional<Span> command_;
  std::map<v1::Disturbance::Kind, v1::Disturbance> found_;
  bool past_end_ = false;
  std::optional<Counter> thermal_, power_brake_;
  // Since when every sample has found it slowed.
  std::optional<int64_t> slowed_since_;
  std::set<std::string> drawers_;
  bool answered_ = false;
  bool had_table_ = false;
  // In the last sample, and whether any was in two in a row.
  std::set<int> unknown_;
  bool unknown_stayed_ = false;
};

}  // namespace benchlane::agent
