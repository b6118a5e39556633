#include "client/print/compare/answer.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/print/compare/match_labels.h"
#include "lib/base/text.h"
#include "lib/verdict/order.h"
#include "lib/verdict/tally.h"

namespace benchlane::client {
namespace {

constexpr int kMostOutlooks = 3;

// Rounded up, since it is a bound.
std::string BoundAsPercent(double share) {
  return share < 0.1 ? absl::StrFormat("%.1f%%", std::ceil(1000 * share) / 10)
                     : absl::StrFormat("%.0f%%", std::ceil(100 * share));
}

std::string NameOfRow(const v1::VerdictRow& row, const MatchLabels& labels) {
  std::vector<std::string> words = {row.metric()};
  const std::vector<std::string> headers = labels.Headers(), cells = labels.Cells(row.pairing());
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].empty()) words.push_back(absl::StrCat(headers[i], "=", cells[i]));
  }
  return absl::StrJoin(words, " ");
}

std::string WhatIsRuledOut(const v1::Judgement& judgement) {
  double most = 0;
  int apart = 0;
  for (const v1::VerdictRow& row : judgement.rows()) {
    const bool worse = row.verdict() == v1::VERDICT_WORSE;
    if (!row.pairing().labels().empty() && (worse || !row.has_ratio())) {
      ++apart;
      continue;
    }
    if (!row.has_most_slowdown() || worse) return "";
    most = std::max(most, row.most_slowdown());
  }
  if (std::isinf(most) || apart == judgement.rows_size()) return "";
  const char* lead = apart == 0 ? "; " : "; for the others that were measured, ";
  if (most == 0) return absl::StrCat(lead, "any slowdown is ruled out");
  return absl::StrCat(lead, "a slowdown of over ", BoundAsPercent(most),
                      " is ruled out, and a smaller one is not");
}

std::string AnswerOfRow(const v1::VerdictRow& row) {
  const std::string side = MatchLabels::NameOfSide(row.pairing());
  const std::string& baseline = row.pairing().baseline().name();
  if (row.verdict() == v1::VERDICT_INCONCLUSIVE) {
    return absl::StrCat("the runs cannot tell whether ", side, " differs from ", baseline);
  }
  if (row.verdict() == v1::VERDICT_SAME) {
    return absl::StrFormat("%s is the same as %s, within %g%%", side, baseline,
                           100 * row.tolerance());
  }
  const std::string size = std::isinf(row.ratio())
                               ? "has risen from 0"
                               : absl::StrFormat("is %.1f%% %s", 100 * std::abs(row.ratio() - 1),
                                                 row.ratio() > 1 ? "higher" : "lower");
  return absl::StrCat(side, " is ", verdict::NameOf(row.verdict()), " than ", baseline, ": its ",
                      row.metric(), " ", size);
}

const char* WhyNoPass(const v1::GateResult& gate) {
  if (gate.outcome() == v1::GateResult::OUTCOME_CLOSED) return "; the gate is closed";
  return gate.outcome() == v1::GateResult::OUTCOME_UNSURE ? "; the gate could not tell" : "";
}

}  // namespace

std::string RuledOut(const v1::VerdictRow& row) {
  if (!row.has_most_slowdown() || std::isinf(row.most_slowdown())) return "";
  return row.most_slowdown() <= 0 ? "any loss"
                                  : "a loss over " + BoundAsPercent(row.most_slowdown());
}

std::vector<std::string> OutlookLines(const v1::Judgement& judgement) {
  const MatchLabels labels(PairingsOf(judgement.rows()));
  std::vector<std::string> lines;
  int64_t unsettled = 0, longest_ms = 0, job_id = 0;
  for (const int place : verdict::WorstFirst(judgement)) {
    const v1::VerdictRow& row = judgement.rows(place);
    // A suite always has rows that are neither surely the same nor far from it.
    if (!row.has_outlook() || (!row.pairing().labels().empty() && row.assured() &&
                               judgement.gate().gate() != v1::GATE_STRICT))
      continue;
    longest_ms = std::max(longest_ms, row.outlook().more_ms());
    job_id = std::max(job_id, row.pairing().side().job_id());
    if (++unsettled <= kMostOutlooks)
      lines.push_back(
          absl::StrCat(NameOfRow(row, labels), " is not settled: ", row.outlook().text()));
  }
  if (unsettled > kMostOutlooks) {
    lines.push_back(
        absl::StrCat("the JSON has the outlook of ", Count(unsettled - kMostOutlooks, "more row")));
  }
  // With room to spare, since the estimate is rough.
  if (longest_ms > 0 && judgement.gate().outcome() != v1::GateResult::OUTCOME_OPEN) {
    lines.push_back(absl::StrCat("to add pairs: benchlane extend ", job_id, " --budget ",
                                 1 + 2 * longest_ms / 60'000, "m"));
  }
  return lines;
}

std::string AnswerOf(const v1::Judgement& judgement) {
  const v1::VerdictRow& first = judgement.rows(0);
  const bool alone = judgement.rows_size() == 1 && first.has_ratio() &&
                     std::ranges::all_of(judgement.parity(), [](const v1::ParityRow& row) {
                       return row.verdict() == v1::VERDICT_MATCH;
                     });
  return absl::StrCat(alone ? AnswerOfRow(first) : verdict::Tally(judgement),
                      WhatIsRuledOut(judgement), WhyNoPass(judgement.gate()));
}

}  // namespace benchlane::client
