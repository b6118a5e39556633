#include "lib/trace/self_time.h"

#include <algorithm>
#include <limits>

#include "lib/trace/nanoseconds.h"

namespace benchlane::trace {

SelfTimes::SelfTimes(const Labels& labels) {
  for (uint32_t i = 0; i < labels.size(); ++i) times_.push_back({.label = &labels[i]});
}

void SelfTimes::Add(const Span& span) {
  // No program has so many threads or so deep a stack; a file that says so must not fill memory.
  constexpr size_t kMaxThreads = 100'000;
  constexpr size_t kMaxSlots = 1'000'000;
  LabelTime& time = times_[span.label];
  ++time.count;
  if (threads_.size() == kMaxThreads && !threads_.contains(span.link)) {
    time.total_ns = AddLengths(time.total_ns, span.end - span.start);
    return;
  }
  Thread& thread = threads_[span.link];
  Advance(thread, span.start);
  const size_t capacity = thread.open.capacity();
  if (slots_ >= kMaxSlots && thread.open.size() == capacity && capacity > 0) return;
  thread.open.push_back(span);
  slots_ += thread.open.capacity() - capacity;
}

void SelfTimes::Advance(Thread& thread, int64_t to) {
  for (; !thread.open.empty(); thread.open.pop_back()) {
    const Span& inner = thread.open.back();
    const int64_t until = std::min(inner.end, to);
    if (until > thread.now) {
      int64_t& total = times_[inner.label].total_ns;
      total = AddLengths(total, until - thread.now);
      thread.now = until;
    }
    if (inner.end > to) break;
  }
  thread.now = to;
}

std::vector<LabelTime> SelfTimes::Finish() && {
  for (auto& [link, thread] : threads_) Advance(thread, std::numeric_limits<int64_t>::max());
  std::erase_if(times_, [](const LabelTime& time) { return time.count == 0; });
  return std::move(times_);
}

}  // namespace benchlane::trace
