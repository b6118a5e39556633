#include "lib/trace/recording.h"

#include <algorithm>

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

void RecordWork(const Label& label, Span span, Recording& recording) {
  if (recording.lanes.size() < kMaxLanes) {
    recording.lanes.insert(label.lane);
  } else if (!recording.lanes.contains(label.lane)) {
    ++recording.skipped;
    return;
  }
  span.label = recording.work.labels.Intern(label);
  recording.work.spans.Add(span);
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
