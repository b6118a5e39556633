#pragma once

#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "lib/metrics/doubts.h"

// The form of a `doubts` column, which migration 7 describes.
namespace benchlane::db {

template <typename Doubts>
std::string JoinDoubts(const Doubts& doubts) {
  std::string text;
  for (const v1::Doubt& doubt : doubts) {
    absl::StrAppendFormat(&text, "%s%d %.17g %s", text.empty() ? "" : "\n",
                          static_cast<int>(doubt.kind()), doubt.reach(), doubt.text());
  }
  return text;
}

inline std::vector<v1::Doubt> SplitDoubts(const std::string& text) {
  std::vector<v1::Doubt> doubts;
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    const std::vector<std::string> parts = absl::StrSplit(line, absl::MaxSplits(' ', 2));
    int kind = 0;
    double reach = 0;
    if (parts.size() == 3 && absl::SimpleAtoi(parts[0], &kind) &&
        absl::SimpleAtod(parts[1], &reach)) {
      doubts.push_back(metrics::MakeDoubt(static_cast<v1::Doubt::Kind>(kind), parts[2], reach));
    }
  }
  return doubts;
}

}  // namespace benchlane::db
