#include "client/print/compare/parity_table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/print/compare/match_labels.h"
#include "client/print/result_table.h"
#include "lib/verdict/order.h"
#include "lib/verdict/tally.h"

namespace benchlane::client {

Json ParityJson(const v1::ParityRow& row) {
  Json record = MatchKey(row.pairing());
  record.update(
      Json{{"metric", row.rule().metric()},
           {"rtol", row.rule().rtol()},
           {"atol", row.rule().atol()},
           {"verdict", verdict::NameOf(row.verdict())},
           {"first_step", row.has_first_step() ? Json(row.first_step()) : Json()},
           {"baseline_value", KnownNumber(row.has_baseline_value(), row.baseline_value())},
           {"value", KnownNumber(row.has_value(), row.value())},
           {"max_error", KnownNumber(row.has_max_error(), row.max_error())},
           {"max_error_step", row.has_max_error_step() ? Json(row.max_error_step()) : Json()},
           {"deterministic", row.has_deterministic() ? Json(row.deterministic()) : Json()},
           {"message", row.message()},
           {"supported_rtol", KnownNumber(row.has_supported_rtol(), row.supported_rtol())},
           {"supported_atol", KnownNumber(row.has_supported_atol(), row.supported_atol())}});
  return record;
}

std::string RenderParity(const v1::Judgement& judgement, Format format) {
  const MatchLabels labels(PairingsOf(judgement.parity()));
  Listing listing{.table = {Joined({labels.Headers(), {"verdict", "what was found"}})}};
  std::vector<v1::ParityRow> rows(judgement.parity().begin(), judgement.parity().end());
  if (IsForPeople(format)) {
    std::ranges::stable_sort(rows, {},
                             [](const auto& row) { return verdict::RankOf(row.verdict()); });
  }
  for (const v1::ParityRow& row : rows) {
    listing.records.push_back(ParityJson(row));
    listing.table.rows.push_back(
        Joined({labels.Cells(row.pairing()), {verdict::NameOf(row.verdict()), row.message()}}));
  }
  const v1::ParityRule& rule = judgement.parity(0).rule();
  const v1::Pairing& first = judgement.parity(0).pairing();
  const std::string caption = absl::StrCat(
      "parity of ", rule.metric(), ", ", labels.one_side() ? first.side().name() : "each side",
      " against ", first.baseline().name(), "; ",
      rule.rtol() == 0 && rule.atol() == 0
          ? "exact"
          : absl::StrFormat("rtol %g, atol %g", rule.rtol(), rule.atol()));
  return (IsForPeople(format) ? RenderLine(caption, format) : "") + Render(listing, format);
}

int ExitCodeOfParity(const v1::Judgement& judgement, bool as_printed) {
  int code = 0;
  for (const v1::ParityRow& row : judgement.parity()) {
    const bool unresolved = row.verdict() == v1::VERDICT_UNRESOLVED;
    if (row.verdict() == v1::VERDICT_MATCH || (unresolved && as_printed && !row.has_first_step()))
      continue;
    if (row.verdict() != v1::VERDICT_DIVERGED && !unresolved) return 1;
    code = 3;
  }
  return code;
}

}  // namespace benchlane::client
