#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lib/trace/kernel_totals.h"
#include "lib/trace/span_sorter.h"

namespace benchlane::trace {

// Gives each instant of a thread to its innermost operator, so that no time counts twice. Spans
// must come in a SpanSorter's order.
class SelfTimes {
 public:
  explicit SelfTimes(const Labels& labels);

  void Add(const Span& span);
  std::vector<LabelTime> Finish() &&;

 private:
  struct Thread {
    // Its time is shared out up to here.
    int64_t now = 0;
    // The outermost first.
    std::vector<Span> open;
  };

  void Advance(Thread& thread, int64_t to);

  std::vector<LabelTime> times_;
  absl::flat_hash_map<uint32_t, Thread> threads_;
  size_t slots_ = 0;
};

}  // namespace benchlane::trace
