#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "benchlane/v1/profile.pb.h"
#include "lib/trace/labels.h"
#include "lib/trace/span_sorter.h"

namespace benchlane::trace {

// Measures a timeline from its spans, which must come in the order of their starts.
class TimelineSweep {
 public:
  void Add(Work work, const Span& span);

  bool empty() const { return first_start_ < 0; }
  int64_t count(Work work) const { return counts_[static_cast<size_t>(work)]; }

  // All but the device, the kernels and the occupancy.
  v1::Timeline Finish(const Labels& labels) const;

 private:
  struct Union {
    int64_t length = 0;
    int64_t end = 0;

    void Add(const Span& span) {
      if (span.end <= end) return;
      length += span.end - std::max(span.start, end);
      end = span.end;
    }
  };

  struct Gap {
    int64_t start = 0;
    int64_t length = 0;
    uint32_t previous = 0;
    uint32_t next = 0;
  };

  void AddGap(const Gap& gap);

  int64_t first_start_ = -1;
  // `kernels_` is compute and communication.
  Union busy_, kernels_, compute_, communication_, memory_;
  int64_t copy_sum_ = 0;
  int64_t fill_sum_ = 0;
  std::array<int64_t, 4> counts_{};
  // Of the span that ends last.
  uint32_t last_label_ = 0;
  // Longest first.
  std::vector<Gap> gaps_;
};

}  // namespace benchlane::trace
