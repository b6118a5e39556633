#include "lib/verdict/tally.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/base/text.h"
#include "lib/metrics/contention.h"
#include "lib/metrics/labels.h"
#include "lib/rpc/names.h"
#include "lib/verdict/order.h"

namespace benchlane::verdict {
namespace {

using TalliedRows = std::vector<const v1::VerdictRow*>;

constexpr size_t kMostNamed = 3;

std::string BenchmarkOfRow(const v1::VerdictRow& row) {
  return metrics::NameOf(metrics::LabelsOf(row.pairing().labels()));
}

// A row without a benchmark stands for itself.
TalliedRows WorstRowOfEachBenchmark(const v1::Judgement& judgement) {
  TalliedRows rows;
  absl::flat_hash_map<std::string, size_t> places;
  for (const v1::VerdictRow& row : judgement.rows()) {
    const v1::Pairing& pairing = row.pairing();
    const size_t place =
        pairing.labels().empty()
            ? rows.size()
            : places.try_emplace(pairing.SerializeAsString(), rows.size()).first->second;
    if (place == rows.size()) rows.push_back(&row);
    if (RankInASuite(row.verdict()) < RankInASuite(rows[place]->verdict())) rows[place] = &row;
  }
  return rows;
}

std::string WordInASuite(v1::Verdict verdict, const TalliedRows& rows) {
  if (verdict == v1::VERDICT_SAME) return "unchanged";
  if ((verdict == v1::VERDICT_WORSE || verdict == v1::VERDICT_BETTER) &&
      std::ranges::all_of(rows, [](const v1::VerdictRow* row) {
        return metrics::NatureOf(row->metric(), row->unit()) == metrics::Nature::kTimeOrRate;
      })) {
    return verdict == v1::VERDICT_WORSE ? "slower" : "faster";
  }
  std::vector<std::string> lost;
  for (const v1::VerdictRow* row : rows) {
    if ((verdict == v1::VERDICT_GONE || verdict == v1::VERDICT_SKIPPED) &&
        !row->baseline().at_fault() && lost.size() <= kMostNamed) {
      lost.push_back(lost.size() == kMostNamed ? "..." : Shorten(BenchmarkOfRow(*row), 80));
    }
  }
  return absl::StrReplaceAll(NameOf(verdict), {{"_", " "}}) +
         (lost.empty() ? "" : " (" + absl::StrJoin(lost, ", ") + ")");
}

}  // namespace

std::string NameOf(v1::Verdict verdict) {
  return rpc::WordOf(v1::Verdict_Name(verdict), "VERDICT_");
}

bool IsSuite(const v1::Judgement& judgement) {
  return std::ranges::any_of(judgement.rows(),
                             [](const auto& row) { return !row.pairing().labels().empty(); });
}

std::string Tally(const v1::Judgement& judgement) {
  std::vector<std::string> parts;
  const auto add = [&](int64_t count, const std::string& word) {
    if (count > 0) parts.push_back(absl::StrCat(count, " ", word));
  };
  for (const v1::Verdict verdict : {v1::VERDICT_DIVERGED, v1::VERDICT_UNRESOLVED}) {
    add(std::ranges::count(judgement.parity(), verdict, &v1::ParityRow::verdict), NameOf(verdict));
  }
  if (IsSuite(judgement)) {
    std::map<int, TalliedRows> by_rank;
    for (const v1::VerdictRow* row : WorstRowOfEachBenchmark(judgement))
      by_rank[RankInASuite(row->verdict())].push_back(row);
    for (const auto& [rank, rows] : by_rank)
      add(std::ssize(rows), WordInASuite(rows[0]->verdict(), rows));
    return absl::StrJoin(parts, ", ");
  }
  for (const v1::Verdict verdict :
       {v1::VERDICT_FAILED, v1::VERDICT_WORSE, v1::VERDICT_INCONCLUSIVE, v1::VERDICT_BETTER,
        v1::VERDICT_SAME, v1::VERDICT_CANCELLED, v1::VERDICT_PENDING, v1::VERDICT_MISSING}) {
    add(std::ranges::count(judgement.rows(), verdict, &v1::VerdictRow::verdict), NameOf(verdict));
  }
  return absl::StrJoin(parts, ", ");
}

}  // namespace benchlane::verdict
