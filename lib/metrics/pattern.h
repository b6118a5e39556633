#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/metrics/lines.h"

namespace re2 {
class RE2;
}

namespace benchlane::metrics {

// What a pattern found in a line.
struct Match {
  enum class Kind {
    kNothing,
    // The literal is there with no number after it, as in `ips: None`.
    kNoNumber,
    kValue,
    // There is a value, and it cannot be read with certainty.
    kFault,
  };
  Kind kind = Kind::kNothing;
  double value = 0;
  // The letters that touch the value, or what stands in its place. Part of the line.
  absl::string_view text;
  // Where to look for a further value.
  size_t end = 0;
  // For kFault: what is wrong and the fix.
  std::string fault;
};

// A rule's `after` or `regex`.
class Pattern {
 public:
  static absl::StatusOr<Pattern> Compile(const v1::MetricRule& rule);

  bool is_regex() const { return regex_ != nullptr; }

  // The first value at or past `from`. Of a long line's windows, only one gives each value.
  Match Find(const Line& line, size_t from = 0) const;

 private:
  Match FindAfter(const Line& line, size_t from) const;
  Match FindGroup(const Line& line, size_t from) const;

  std::string literal_;
  std::shared_ptr<const re2::RE2> regex_;
};

}  // namespace benchlane::metrics
