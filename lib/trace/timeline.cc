#include "lib/trace/timeline.h"

#include <algorithm>

#include "lib/trace/event.h"
#include "lib/trace/names.h"
#include "lib/trace/nanoseconds.h"

namespace benchlane::trace {

void TimelineSweep::Add(Work work, const Span& span) {
  if (empty()) {
    first_start_ = span.start;
  } else if (span.start > busy_.end) {
    AddGap({busy_.end - first_start_, span.start - busy_.end, last_label_, span.label});
  }
  if (span.end > busy_.end) last_label_ = span.label;
  busy_.Add(span);
  ++counts_[static_cast<size_t>(work)];
  if (work == Work::kCopy || work == Work::kFill) {
    memory_.Add(span);
    int64_t& sum = work == Work::kCopy ? copy_sum_ : fill_sum_;
    sum = AddLengths(sum, span.end - span.start);
  } else {
    kernels_.Add(span);
    (work == Work::kCompute ? compute_ : communication_).Add(span);
  }
}

void TimelineSweep::AddGap(const Gap& gap) {
  if (gaps_.size() == kLongestGaps) {
    if (gap.length <= gaps_.back().length) return;
    gaps_.pop_back();
  }
  gaps_.insert(std::ranges::upper_bound(gaps_, gap.length, std::greater(), &Gap::length), gap);
}

v1::Timeline TimelineSweep::Finish(const Labels& labels) const {
  v1::Timeline timeline;
  timeline.set_first_start_ns(first_start_);
  timeline.set_total_ns(busy_.end - first_start_);
  timeline.set_busy_ns(busy_.length);
  timeline.set_idle_ns(timeline.total_ns() - busy_.length);
  timeline.set_compute_ns(compute_.length);
  timeline.set_communication_ns(communication_.length);
  timeline.set_memory_ns(memory_.length);
  timeline.set_exposed_communication_ns(kernels_.length - compute_.length);
  timeline.set_overlap_ns(communication_.length - timeline.exposed_communication_ns());
  timeline.set_exposed_memory_ns(busy_.length - kernels_.length);
  timeline.set_memcpy_sum_ns(copy_sum_);
  timeline.set_memset_sum_ns(fill_sum_);
  timeline.set_compute_count(count(Work::kCompute));
  timeline.set_communication_count(count(Work::kCommunication));
  timeline.set_memcpy_count(count(Work::kCopy));
  timeline.set_memset_count(count(Work::kFill));
  for (const Gap& gap : gaps_) {
    v1::IdleGap& out = *timeline.add_gaps();
    out.set_start_ns(gap.start);
    out.set_length_ns(gap.length);
    out.set_previous(ReadableName(Unescape(labels[gap.previous].name)));
    out.set_next(ReadableName(Unescape(labels[gap.next].name)));
  }
  return timeline;
}

}  // namespace benchlane::trace
