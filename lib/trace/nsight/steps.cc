#include "lib/trace/nsight/steps.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_join.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/trace/limits.h"
#include "re2/re2.h"

namespace benchlane::trace {
namespace {

using StepTimes = std::vector<std::pair<int64_t, int64_t>>;

// Less a number at its end, or the counters that PyTorch adds.
std::string WithoutCounter(absl::string_view label) {
  static const LazyRE2 kCounter = {R"((, (seq|op_id|sizes|input_op_ids) = .*|[ _#:=.-]*\d+)$)",
                                   RE2::Latin1};
  std::string bare(label);
  RE2::Replace(&bare, *kCounter, "");
  return bare;
}

// Those that overlap are one step, as when each thread of a process has its own.
void JoinOverlaps(StepTimes& steps) {
  std::ranges::sort(steps);
  StepTimes joined;
  for (const auto& [start, end] : steps) {
    if (joined.empty() || start >= joined.back().second) joined.emplace_back(start, end);
    joined.back().second = std::max(joined.back().second, end);
  }
  steps = std::move(joined);
}

absl::Status NoSuchRange(const std::string& name, const std::map<std::string, int64_t>& lengths) {
  std::vector<std::pair<std::string, int64_t>> ranked(lengths.begin(), lengths.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second; });
  ranked.resize(std::min<size_t>(ranked.size(), 5));
  const auto quote = [](std::string* out, const auto& each) { *out += Quoted(each.first); };
  return Invalid("it has no NVTX range ", Quoted(name),
                 ranked.empty() ? ", nor any other; record with --trace=cuda,nvtx"
                                : "; its longest are " + absl::StrJoin(ranked, ", ", quote));
}

}  // namespace

void StepWindows::Bounds::Add(int64_t value) {
  first = std::min(first, value);
  last = std::max(last, value);
}

absl::Status StepWindows::Find(ForeignDatabase& db, const std::string& name) {
  if (name.empty()) return absl::OkStatus();
  if (!db.tables().contains("CUPTI_ACTIVITY_KIND_RUNTIME"))
    return Invalid("it lacks the table CUPTI_ACTIVITY_KIND_RUNTIME, which ties work to steps");
  // Those with just the name, and those with a number after it.
  std::map<int64_t, StepTimes> plain, numbered;
  size_t plain_count = 0;
  std::map<std::string, int64_t> others;
  size_t found = 0;
  RETURN_IF_ERROR(db.Scan(
      "NVTX_EVENTS", {"start", "end", "globalTid", "text", "textId"}, 3, [&](const auto& row) {
        const int64_t start = row.Int(0), end = row.Int(1);
        if (start < 0 || end <= start) return;  // A mark, or a range that never ended.
        const absl::string_view label = row.Text(3).empty() ? db.String(row.Int(4)) : row.Text(3);
        const bool near = label.substr(0, name.size()) == name;
        if (near && (label == name || WithoutCounter(label) == name)) {
          plain_count += label == name ? 1 : 0;
          if (++found <= kMaxRanges)
            (label == name ? plain : numbered)[ProcessOf(row.Int(2))].emplace_back(start, end);
        } else if (found == 0 && others.size() < 1000) {
          int64_t& longest = others[WithoutCounter(label.substr(0, 200))];
          longest = std::max(longest, end - start);
        }
      }));
  if (found == 0) return NoSuchRange(name, others);
  // Where there are both, the fewer stand around the steps, or for a warm-up.
  std::map<int64_t, StepTimes>& steps = 2 * plain_count >= found ? plain : numbered;
  if (found > kMaxRanges || steps.size() > kMaxLanes)
    return Invalid("it has too many ranges ", Quoted(name), " for those to be steps");
  size_t fewest = kMaxRanges;
  for (auto& [process, own] : steps) {
    JoinOverlaps(own);
    fewest = std::min(fewest, own.size());
  }
  count_ = static_cast<int>(fewest);
  for (const auto& [process, own] : steps) {
    uneven_ |= own.size() != fewest;
    for (const int64_t time : {own.front().first, own[fewest - 1].second - 1}) {
      times_[process].Add(time);
      all_.Add(time);
    }
  }
  return absl::OkStatus();
}

bool StepWindows::AddCall(int64_t process, int64_t start, int64_t correlation) {
  if (count_ == 0) return true;
  const auto own = times_.find(process);
  if (!(own == times_.end() ? all_ : own->second).Holds(start)) return false;
  if (correlation > 0 && (correlations_.size() < kMaxLanes || correlations_.contains(process)))
    correlations_[process].Add(correlation);
  return true;
}

bool StepWindows::Holds(int64_t process, int64_t correlation) const {
  const auto own = correlations_.find(process);
  return count_ == 0 || (own != correlations_.end() && own->second.Holds(correlation));
}

}  // namespace benchlane::trace
