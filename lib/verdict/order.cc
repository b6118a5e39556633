#include "lib/verdict/order.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "lib/verdict/pairing.h"
#include "lib/verdict/tally.h"

namespace benchlane::verdict {

int RankOf(v1::Verdict verdict) {
  constexpr std::array kWorstFirst = {
      v1::VERDICT_FAILED,       v1::VERDICT_DIVERGED, v1::VERDICT_WORSE,     v1::VERDICT_UNRESOLVED,
      v1::VERDICT_INCONCLUSIVE, v1::VERDICT_MISSING,  v1::VERDICT_CANCELLED, v1::VERDICT_PENDING,
      v1::VERDICT_MATCH,        v1::VERDICT_SAME,     v1::VERDICT_BETTER};
  return static_cast<int>(std::ranges::find(kWorstFirst, verdict) - kWorstFirst.begin());
}

int RankInASuite(v1::Verdict verdict) {
  constexpr std::array kMovedFirst = {
      v1::VERDICT_FAILED,        v1::VERDICT_NEWLY_FAILED, v1::VERDICT_WORSE,
      v1::VERDICT_GONE,          v1::VERDICT_BETTER,       v1::VERDICT_NEW,
      v1::VERDICT_FAILED_BEFORE, v1::VERDICT_SKIPPED,      v1::VERDICT_MISSING,
      v1::VERDICT_CANCELLED,     v1::VERDICT_PENDING,      v1::VERDICT_INCONCLUSIVE};
  return static_cast<int>(std::ranges::find(kMovedFirst, verdict) - kMovedFirst.begin());
}

std::vector<int> WorstFirst(const v1::Judgement& judgement) {
  const bool suite = IsSuite(judgement);
  std::vector<int> places(judgement.rows_size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, {}, [&](int place) {
    const v1::VerdictRow& row = judgement.rows(place);
    double gain = row.has_ratio() ? std::log(row.ratio()) : 0;
    if (row.better() != v1::BETTER_HIGHER) gain = -gain;
    if (row.verdict() == v1::VERDICT_BETTER) gain = suite ? -gain : 0;
    if (row.verdict() == v1::VERDICT_SAME) gain = 0;
    return std::pair((suite ? RankInASuite : RankOf)(row.verdict()), gain);
  });
  return places;
}

std::vector<v1::VerdictRow> RowsOfFirstMetric(const std::vector<v1::VerdictRow>& rows) {
  std::vector<v1::VerdictRow> kept;
  for (const v1::VerdictRow& row : rows) {
    if (kept.empty() || kept.back().metric() == row.metric() ||
        !HaveSameSides(kept.back().pairing(), row.pairing())) {
      kept.push_back(row);
    }
  }
  return kept;
}

}  // namespace benchlane::verdict
