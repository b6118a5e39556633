#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "lib/trace/event.h"
#include "lib/trace/kernel_totals.h"
#include "lib/trace/labels.h"
#include "lib/trace/ranges.h"
#include "lib/trace/read_options.h"
#include "lib/trace/span_sorter.h"

namespace benchlane::trace {

struct LabelledSpans {
  Labels labels;
  SpanSorter spans;
};

struct Process {
  // What its name says that it is, in a trace of Ascend or MindSpore.
  enum class Role { kUnnamed, kHardware, kCollectives, kOperators, kFramework, kOther };
  Role role = Role::kUnnamed;
  std::string name;
  // It has operators, or is labelled "CPU".
  bool is_host = false;
  // It has events with a "Task Type".
  bool has_tasks = false;
  // From a label such as "NPU 3".
  std::optional<int64_t> device;
};

// What events that we do not know have in common.
struct UnknownKind {
  std::string pid, category;
  // They give a start, and another event the end.
  bool begins = false;
  // They name a device or a stream.
  bool on_device = false;

  bool operator<(const UnknownKind& other) const {
    return std::tie(pid, category, begins, on_device) <
           std::tie(other.pid, other.category, other.begins, other.on_device);
  }
};

// What is kept of a file while it is read. Events come in any order, and what explains them may
// come last, so nothing is added up before the end.
struct Recording {
  ReadOptions options;
  // Its format has the ranges that `options.step` names.
  bool marks_named_steps = false;
  LabelledSpans work;
  // Where PyTorch marks a collective on a stream, and where HCCL lists one.
  Ranges marked_collectives, hccl_collectives;
  // Dropped at the first kernel.
  std::optional<LabelledSpans> operators = LabelledSpans();
  // From a table, which has their sums and no spans.
  std::vector<LabelTime> operator_totals;
  absl::flat_hash_set<int64_t> lanes;
  // Each step's length by its number; negative where the trace does not tell.
  std::map<int64_t, int64_t> steps;
  int64_t first_positive_start = std::numeric_limits<int64_t>::max();

  std::map<int64_t, DeviceProperties> devices;
  std::map<int64_t, Process> processes;
  // That of the latest operator.
  std::string host_pid;
  std::map<UnknownKind, int64_t> unknown;
  // The sum of the "Computing" events in Ascend's own analysis.
  int64_t ascend_computing_ns = 0;
  std::optional<int> rank;
  std::string platform;
  // The host asked a device to run a kernel.
  bool launched = false;
  // Calls that launch one kernel each.
  int64_t launch_calls = 0;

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

// A start of 0 is a time that the profiler lost, unless the trace's clock does begin there.
// Counts such a span as skipped.
bool SkipLostStart(const Span& span, Recording& recording);

// Null if `pid` is no number, or one of too many.
Process* FindProcess(absl::string_view pid, Recording& recording, int64_t& id);

void RecordWork(const Label& label, Span span, Recording& recording);

// Takes an event of the host that is an operator of this name.
void RecordOperator(absl::string_view name, const Event& event, Recording& recording);

// Whether the event marks a profiler step, which is then recorded.
bool RecordStepMark(absl::string_view name, const Event& event, Recording& recording);

// Takes a profiler step's number, and its length if that is known.
void RecordStep(int64_t number, Recording& recording, int64_t length_ns = -1);

// A final call of the profiler's step() leaves a last step with nothing in it, which is not
// counted.
int CountSteps(const Recording& recording);

}  // namespace benchlane::trace
