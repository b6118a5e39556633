#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "lib/trace/labels.h"
#include "lib/trace/span_sorter.h"

namespace benchlane::trace {

struct LabelledSpans {
  Labels labels;
  SpanSorter spans;
};

// A process of an Ascend trace.
struct Process {
  enum class Role { kUnnamed, kHardware, kCollectives, kOther };
  Role role = Role::kUnnamed;
  // It has events with a "Task Type".
  bool has_tasks = false;
  // From a label such as "NPU 3".
  std::optional<int64_t> device;
};

// What is kept of a file while it is read. Events come in any order, and what explains them may
// come last, so nothing is added up before the end.
struct Recording {
  LabelledSpans work;
  // Dropped at the first kernel.
  std::optional<LabelledSpans> operators = LabelledSpans();
  absl::flat_hash_set<int64_t> lanes;
  // Each step's length by its number; negative where the trace does not tell.
  std::map<int64_t, int64_t> steps;
  int64_t first_positive_start = std::numeric_limits<int64_t>::max();

  std::map<int64_t, DeviceProperties> devices;
  std::map<int64_t, Process> processes;
  // The sum of the "Computing" events in Ascend's own analysis.
  int64_t ascend_computing_ns = 0;
  std::optional<int> rank;
  std::string platform;
  // The host asked a device to run a kernel.
  bool launched = false;

  int64_t events = 0;
  int64_t repaired = 0;
  int64_t skipped = 0;
  // Those of the skipped that are known to be the host's, and so change no figure of a device.
  int64_t skipped_on_host = 0;
  // It is JSON without any of the keys by which a trace declares itself.
  bool undeclared = false;
  bool cut_short = false;
  std::vector<std::string> warnings;
};

// A span from an event's text. Nothing, and one more skipped, if the times cannot be right.
std::optional<Span> ReadSpan(absl::string_view start, absl::string_view duration,
                             Recording& recording);

void RecordWork(const Label& label, Span span, Recording& recording);

// Takes a profiler step's number, and its length if that is known.
void RecordStep(int64_t number, Recording& recording, int64_t length_ns = -1);

// A final call of the profiler's step() leaves a last step with nothing in it, which is not
// counted.
int CountSteps(const Recording& recording);

}  // namespace benchlane::trace
