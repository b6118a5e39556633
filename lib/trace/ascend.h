#pragma once

#include <map>
#include <optional>

#include "lib/trace/event.h"
#include "lib/trace/recording.h"

// Ascend's trace_view.json. Its device events have no category: the name of their process, which
// may come anywhere in the file, says what they are.
namespace benchlane::trace {

// Takes a metadata event.
void RecordProcess(const Event& event, Recording& recording);

// Takes a complete event that has no category.
void RecordAscendEvent(const Event& event, Recording& recording);

// Decides, once the whole file is read, which of those events are device work.
class AscendLanes {
 public:
  explicit AscendLanes(const std::map<int64_t, Process>& processes);

  // The device on which the label's events are work, if they are.
  std::optional<int64_t> DeviceOf(const Label& label) const;

  // Whether a span is one step of a collective that is counted as a whole. It takes every span of
  // device work, in order.
  bool IsInsideCollective(int64_t device, Work work, const Span& span);

 private:
  // Each gives a process's device.
  std::map<int64_t, int64_t> hardware_;
  std::map<int64_t, int64_t> collectives_;
  // The ends of those in progress, by device and connection.
  std::map<std::pair<int64_t, uint32_t>, int64_t> running_;
};

// HCCL's name for a collective.
bool IsHcclName(absl::string_view name);

}  // namespace benchlane::trace
