// A pure core: from a task's journal to its telemetry and notes, in bounded memory.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/monitor/device_usage.h"
#include "agent/monitor/incidents.h"
#include "agent/monitor/presence.h"
#include "agent/monitor/timeline.h"

namespace benchlane::agent {

struct TaskFacts {
  std::vector<v1::Device> devices;
  // Absent if it never began.
  std::optional<Span> command;
  bool profiled = false;
};

class Summary {
 public:
  explicit Summary(TaskFacts task);

  void Add(const watch::Entry& entry);
  watch::Findings Finish() const;

 private:
  struct Watched {
    v1::Device device;
    DeviceUsage usage;
    Incidents incidents;
    Presence presence;
    std::string meter;
    int chips_on_meter = 1;
  };

  v1::DeviceUse UseOf(const Watched& watched) const;
  void AddNotes(watch::Findings& findings) const;

  TaskFacts task_;
  std::vector<Watched> watched_;
  Timeline timeline_;
  std::set<std::string> lapses_;
};

}  // namespace benchlane::agent
