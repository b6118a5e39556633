#include "lib/verdict/gate.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/verdict/outlook.h"
#include "lib/verdict/tally.h"

namespace benchlane::verdict {
namespace {

using Gate = v1::GateResult;

std::pair<Gate::Outcome, std::string> OutcomeOf(v1::Gate gate, const v1::Judgement& judgement,
                                                bool whole) {
  const auto& rows = judgement.rows();
  const auto has = [&](v1::Verdict verdict) {
    return std::ranges::count(rows, verdict, &v1::VerdictRow::verdict) != 0 ||
           std::ranges::count(judgement.parity(), verdict, &v1::ParityRow::verdict) != 0;
  };
  if (rows.empty()) return {Gate::OUTCOME_UNABLE, "--gate needs measurements, and `repeat` is 0"};
  const std::string tally = Tally(judgement);
  if (has(v1::VERDICT_FAILED) || has(v1::VERDICT_CANCELLED)) return {Gate::OUTCOME_FAILED, tally};
  // Its measurements may stand, as when only a profile run failed.
  if (std::ranges::any_of(rows, [](const v1::VerdictRow& row) {
        return row.pairing().side().state() == v1::STATE_FAILED ||
               row.pairing().baseline().state() == v1::STATE_FAILED;
      })) {
    return {Gate::OUTCOME_FAILED, tally + "; a case failed"};
  }
  if (!whole) return {Gate::OUTCOME_FAILED, tally + "; other cases were deleted"};
  if (has(v1::VERDICT_PENDING)) return {Gate::OUTCOME_PENDING, tally};
  // An unresolved row has a first step if its printed values are themselves beyond the tolerance.
  if (has(v1::VERDICT_WORSE) || has(v1::VERDICT_NEWLY_FAILED) || has(v1::VERDICT_DIVERGED) ||
      std::ranges::any_of(judgement.parity(), &v1::ParityRow::has_first_step)) {
    return {Gate::OUTCOME_CLOSED, tally};
  }
  if (std::ranges::any_of(rows, &v1::VerdictRow::disturbed)) {
    return {Gate::OUTCOME_UNSURE, tally + "; a side was disturbed"};
  }
  const bool strict = gate == v1::GATE_STRICT;
  if (!strict && std::ranges::any_of(
                     rows, [](const auto& row) { return row.has_ratio() && !row.has_low(); })) {
    return {Gate::OUTCOME_UNABLE, "--gate could never close on so few runs; raise `repeat`"};
  }
  if (std::ranges::none_of(rows, [](const v1::VerdictRow& row) {
        return row.has_ratio() ||
               (row.verdict() == v1::VERDICT_MISSING && !row.baseline().samples().empty() &&
                !row.side().samples().empty());
      })) {
    return {Gate::OUTCOME_UNABLE,
            "--gate could never close, since the sides have no result in common"};
  }
  if (has(v1::VERDICT_UNRESOLVED) || has(v1::VERDICT_MISSING)) return {Gate::OUTCOME_UNSURE, tally};
  if (const auto open = std::ranges::find_if(rows, LacksAssurance); open != rows.end()) {
    return {Gate::OUTCOME_UNSURE, absl::StrFormat("%s; a slowdown of %g%% is not ruled out", tally,
                                                  100 * open->assure())};
  }
  if (strict && has(v1::VERDICT_INCONCLUSIVE)) return {Gate::OUTCOME_UNSURE, tally};
  if (strict && std::ranges::any_of(rows, &v1::VerdictRow::doubted)) {
    return {Gate::OUTCOME_UNSURE, tally + "; a doubt could turn that"};
  }
  return {Gate::OUTCOME_OPEN,
          absl::StrFormat("%s; a slowdown of %g%% is ruled out", tally,
                          100 * std::ranges::max(rows, {}, &v1::VerdictRow::assure).assure())};
}

}  // namespace

v1::GateResult DecideGate(v1::Gate gate, const v1::Judgement& judgement, bool whole) {
  const auto [outcome, reason] = OutcomeOf(gate, judgement, whole);
  v1::GateResult result;
  result.set_gate(gate);
  result.set_outcome(outcome);
  result.set_reason(reason);
  return result;
}

}  // namespace benchlane::verdict
