#include "lib/trace/recording.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "lib/trace/nanoseconds.h"

namespace benchlane::trace {

std::optional<Span> ReadSpan(absl::string_view start, absl::string_view duration,
                             Recording& recording) {
  // A longer one is an end time whose start was lost.
  constexpr int64_t kLongestNs = int64_t{30} * 24 * 3600 * 1'000'000'000;
  const int64_t from = ParseMicroseconds(start).value_or(-1);
  const int64_t length = ParseMicroseconds(duration).value_or(-1);
  if (from < 0 || length < 0 || length > kLongestNs || from + length == 0) {
    ++recording.skipped;
    return std::nullopt;
  }
  if (from > 0) recording.first_positive_start = std::min(recording.first_positive_start, from);
  return Span{.start = from, .end = from + length};
}

bool SkipLostStart(const Span& span, Recording& recording) {
  constexpr int64_t kMinuteNs = 60'000'000'000;
  const int64_t first = recording.first_positive_start;
  const bool lost =
      span.start == 0 && first > kMinuteNs && first != std::numeric_limits<int64_t>::max();
  if (lost) ++recording.skipped;
  return lost;
}

Process* FindProcess(absl::string_view pid, Recording& recording, int64_t& id) {
  if (!absl::SimpleAtoi(pid, &id)) return nullptr;
  if (recording.processes.size() >= kMaxLanes && !recording.processes.contains(id)) return nullptr;
  return &recording.processes[id];
}

void RecordWork(const Label& label, Span span, Recording& recording) {
  if (recording.lanes.size() < kMaxLanes) {
    recording.lanes.insert(label.lane);
  } else if (!recording.lanes.contains(label.lane)) {
    ++recording.skipped;
    return;
  }
  span.label = recording.work.labels.Intern(label, &recording.options.collectives);
  recording.work.spans.Add(span);
}

void RecordOperator(absl::string_view name, const Event& event, Recording& recording) {
  if (event.pid != recording.host_pid) {
    recording.host_pid = std::string(event.pid);
    int64_t id = 0;
    if (Process* process = FindProcess(event.pid, recording, id)) process->is_host = true;
  }
  // The times are read in any case, so that the count of skipped events does not depend on order.
  std::optional<Span> span = ReadSpan(event.ts, event.dur, recording);
  if (!span) ++recording.skipped_on_host;
  if (!span || !recording.operators) return;
  span->label = recording.operators->labels.Intern({.name = name, .work = Work::kOperator});
  span->link = absl::HashOf(event.pid, event.tid);
  recording.operators->spans.Add(*span);
}

bool RecordStepMark(absl::string_view name, const Event& event, Recording& recording) {
  // The second is Paddle's.
  if (!absl::ConsumePrefix(&name, "ProfilerStep#") && !absl::ConsumePrefix(&name, "ProfileStep#")) {
    return false;
  }
  int64_t number = 0;
  RecordStep(absl::SimpleAtoi(name, &number) ? number : 0, recording,
             ParseMicroseconds(event.dur).value_or(-1));
  return true;
}

void RecordStep(int64_t number, Recording& recording, int64_t length_ns) {
  constexpr size_t kMaxSteps = 1'000'000;
  if (recording.steps.size() == kMaxSteps) return;
  int64_t& longest = recording.steps.try_emplace(number, length_ns).first->second;
  longest = std::max(longest, length_ns);
}

int CountSteps(const Recording& recording) {
  const int marked = static_cast<int>(recording.steps.size());
  if (marked < 2) return marked;
  std::vector<int64_t> lengths;
  lengths.reserve(marked);
  for (const auto& [number, length] : recording.steps) lengths.push_back(length);
  const int64_t last = lengths.back();
  lengths.pop_back();
  // The lower of two middles, since a step that warms up may be far longer than the rest.
  const auto median = lengths.begin() + (std::ssize(lengths) - 1) / 2;
  std::ranges::nth_element(lengths, median);
  return last >= 0 && last < *median / 100 ? marked - 1 : marked;
}

}  // namespace benchlane::trace
