#include "client/print/compare/parity_table.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "client/link/queries.h"
#include "client/print/compare/match_labels.h"
#include "client/print/result_table.h"
#include "lib/base/text.h"

namespace benchlane::client {
namespace {

v1::ParityRule RuleFor(const Match& match, const ParityOverrides& overrides) {
  v1::ParityRule rule = CaseOf(match).spec().parity();
  if (!overrides.metric.empty()) rule.set_metric(ToUtf8(overrides.metric));
  rule.set_rtol(overrides.rtol.value_or(rule.rtol()));
  rule.set_atol(overrides.atol.value_or(rule.atol()));
  return rule;
}

Json ParityJson(const Match& match, const v1::ParityRule& rule, const std::string& verdict,
                const verdict::Parity& parity) {
  const auto number = [](const std::optional<double>& value) {
    return value ? JsonNumber(*value) : Json();
  };
  const auto known = [](const auto& value) { return value ? Json(*value) : Json(); };
  Json record = MatchKey(match);
  record.update(Json{{"metric", rule.metric()},
                     {"rtol", rule.rtol()},
                     {"atol", rule.atol()},
                     {"verdict", verdict},
                     {"first_step", known(parity.first_step)},
                     {"baseline_value", number(parity.baseline)},
                     {"value", number(parity.variant)},
                     {"max_error", number(parity.max_error)},
                     {"max_error_step", known(parity.max_error_step)},
                     {"deterministic", known(parity.deterministic)},
                     {"message", parity.message}});
  return record;
}

}  // namespace

absl::StatusOr<std::vector<verdict::Steps>> StepsOfSide(Session& session, const Side& side,
                                                        const std::string& metric) {
  const v1::Result* every_run = side.Find("wall_time");
  std::vector<verdict::Steps> repeats(every_run == nullptr ? 0 : every_run->n());
  if (side.Find(metric) == nullptr) return repeats;
  for (const v1::Result::Sample& sample : side.Find(metric)->samples()) {
    if (sample.repeat() < 0 || sample.repeat() >= std::ssize(repeats)) continue;
    ASSIGN_OR_RETURN(repeats[sample.repeat()], FetchSteps(session, sample.run_id(), metric));
  }
  return repeats;
}

absl::StatusOr<ParityReport> ReportParity(Session& session, const std::vector<Match>& matches,
                                          const ParityOverrides& overrides, Format format) {
  RETURN_IF_ERROR(CheckMetricIsKnown(matches, overrides.metric));
  const v1::ParityRule first = RuleFor(matches.front(), overrides);
  if (first.metric().empty())
    return Invalid("the job has no `parity`; name a metric with --metric");
  const MatchLabels labels(matches);
  Listing listing{.table = {Joined({labels.Headers(), {"verdict", "what was found"}})}};
  bool unmeasured = false;
  int diverged = 0;
  for (const Match& match : matches) {
    const v1::ParityRule rule = RuleFor(match, overrides);
    verdict::Parity parity;
    std::string verdict;
    if (const std::optional<NoVerdict> none = WhyNotMeasured(match)) {
      verdict = none->word;
      parity.message = none->reason;
      unmeasured = true;
    } else {
      ASSIGN_OR_RETURN(const auto baseline, StepsOfSide(session, match.baseline, rule.metric()));
      ASSIGN_OR_RETURN(const auto side, StepsOfSide(session, match.side, rule.metric()));
      parity = verdict::CheckParity(baseline, side, rule);
      verdict = parity.match ? "match" : "diverged";
      if (!parity.match) ++diverged;
    }
    listing.records.push_back(ParityJson(match, rule, verdict, parity));
    listing.table.rows.push_back(Joined({labels.Cells(match), {verdict, parity.message}}));
  }
  const std::string caption =
      absl::StrCat("parity of ", first.metric(), ", ",
                   labels.one_side() ? matches.front().side_name : "each side", " against ",
                   matches.front().baseline_name, "; ",
                   first.rtol() == 0 && first.atol() == 0
                       ? "exact"
                       : absl::StrFormat("rtol %g, atol %g", first.rtol(), first.atol()));
  return ParityReport{
      (IsForPeople(format) ? RenderLine(caption, format) : "") + Render(listing, format),
      unmeasured ? 1 : (diverged > 0 ? 3 : 0), diverged};
}

}  // namespace benchlane::client
