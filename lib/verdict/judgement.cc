#include "lib/verdict/judgement.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/name_glob.h"
#include "lib/stats/compare.h"
#include "lib/verdict/gate.h"
#include "lib/verdict/no_verdict.h"
#include "lib/verdict/question.h"
#include "lib/verdict/rows.h"

namespace benchlane::verdict {
namespace {

// A metric that no side has is a slip of the caller's, and no finding.
absl::Status CheckMetricIsKnown(const GivenMetrics& given, const std::string& metric) {
  if (given.empty() || given.contains(metric)) return absl::OkStatus();
  std::vector<std::string> known;
  for (const auto& entry : given) known.push_back(entry.first);
  return Invalid("the job has no metric ", Quoted(metric), DidYouMean(metric, known));
}

std::string MatchesNothing(const std::string& glob) {
  return Quoted(glob) + " matches no metric that has `better`";
}

absl::Status CheckCanBeJudged(const v1::CaseSpec& spec, const GivenMetrics& given,
                              const std::string& asked) {
  const std::vector<std::string> names = MetricsNamedBy(spec, asked, given);
  for (const std::string& name : names) {
    if (given.at(name).better == v1::BETTER_UNSPECIFIED) return Invalid(AskForDirection(name));
  }
  if (given.empty() || !names.empty()) return absl::OkStatus();
  return metrics::IsGlob(asked) ? Invalid(MatchesNothing(asked)) : CheckMetricIsKnown(given, asked);
}

// Remarks on what the job asks for and no side gives, but for a preset's metrics, which are for
// many kinds of run. A glob that matches nothing is a slip, and keeps a gate from opening.
void NotePassedOver(const std::vector<Match>& matches, v1::Judgement& judgement) {
  const GivenMetrics given = MetricsOfMatches(matches);
  std::set<std::string> seen;
  for (const v1::VerdictRow& row : judgement.rows()) seen.insert(row.metric());
  for (const Match& match : matches) {
    if (match.side.results.empty()) continue;
    const v1::CaseSpec& spec = CaseOf(match).spec();
    for (const std::string& asked : AskedMetrics(spec)) {
      if (!seen.insert(asked).second || !MetricsNamedBy(spec, asked, given).empty()) continue;
      const auto rule = std::ranges::find(spec.metrics(), asked, &v1::MetricRule::name);
      const bool declared = rule != spec.metrics().end();
      if (declared && !rule->preset().empty() && spec.compare().metrics().empty()) continue;
      if (declared || !metrics::IsGlob(asked)) {
        judgement.add_remarks("note: no side gives " + asked + ", so it is passed over");
      } else if (judgement.gate().outcome() == v1::GateResult::OUTCOME_OPEN) {
        judgement.mutable_gate()->set_outcome(v1::GateResult::OUTCOME_UNABLE);
        judgement.mutable_gate()->set_reason("--gate cannot pass, since " + MatchesNothing(asked));
      } else {
        judgement.add_remarks("note: " + MatchesNothing(asked));
      }
    }
  }
}

absl::StatusOr<Overrides> ReadOverrides(const std::vector<Match>& matches,
                                        const v1::GetVerdictRequest& request) {
  Overrides overrides{.gated = request.gate() != v1::GATE_UNSPECIFIED};
  const GivenMetrics given = MetricsOfMatches(matches);
  for (const std::string& metric : request.metrics()) {
    RETURN_IF_ERROR(CheckCanBeJudged(CaseOf(matches.front()).spec(), given, metric));
    if (std::ranges::count(overrides.metrics, metric) == 0) overrides.metrics.push_back(metric);
  }
  if (!request.has_tolerance()) return overrides;
  if (!(request.tolerance() > 0 && request.tolerance() < 1)) {
    return Invalid("a tolerance is a share above 0 and below 1, such as 0.02");
  }
  overrides.tolerance = request.tolerance();
  return overrides;
}

// A mean over fewer cases than there are would hide the others, so then there is none.
void AddOverallRatio(const std::vector<const v1::VerdictRow*>& rows, bool by_metric,
                     v1::OverallRatio& overall) {
  *overall.mutable_pairing() = rows[0]->pairing();
  if (by_metric) overall.set_metric(rows[0]->metric());
  std::vector<double> ratios;
  bool one_metric = true;
  for (const v1::VerdictRow* row : rows) {
    if (row->has_ratio()) ratios.push_back(row->ratio());
    one_metric &= row->metric() == rows[0]->metric();
  }
  if (ratios.size() < rows.size()) {
    overall.set_reason(
        absl::StrCat("no ratio for ", rows.size() - ratios.size(), " of ", rows.size(),
                     rows[0]->pairing().labels().empty() ? " cases" : " benchmarks"));
  } else if (!one_metric) {
    overall.set_reason("the cases are judged by different metrics");
  } else if (std::ranges::any_of(ratios, [](double x) { return x == 0 || std::isinf(x); })) {
    overall.set_reason("a count went to or from 0");
  } else {
    overall.set_ratio(stats::GeometricMean(ratios));
  }
}

// Whether any two sides are judged by several metrics. Their rows lie together.
bool HasSeveralMetrics(const v1::Judgement& judgement) {
  const auto& rows = judgement.rows();
  return std::ranges::adjacent_find(rows, [](const v1::VerdictRow& a, const v1::VerdictRow& b) {
           return a.metric() != b.metric() && HaveSameSides(a.pairing(), b.pairing());
         }) != rows.end();
}

void AddOverallRatios(v1::Judgement& judgement) {
  const bool by_metric = HasSeveralMetrics(judgement);
  std::vector<std::vector<const v1::VerdictRow*>> groups;
  std::map<std::array<std::string, 3>, size_t> places;
  for (const v1::VerdictRow& row : judgement.rows()) {
    const v1::Pairing& pairing = row.pairing();
    const auto [place, added] = places.try_emplace(
        {pairing.side().name(), pairing.paired() ? "" : ListedSide(pairing).variant(),
         by_metric ? row.metric() : ""},
        groups.size());
    (added ? groups.emplace_back() : groups[place->second]).push_back(&row);
  }
  for (const std::vector<const v1::VerdictRow*>& rows : groups) {
    if (rows.size() > 1) AddOverallRatio(rows, by_metric, *judgement.add_overall());
  }
}

// Fills in `run_ids`, where a run without the metric keeps its place.
Repeats RepeatsOf(const Side& side, const v1::Result* result, const StepReader& read,
                  google::protobuf::RepeatedField<int64_t>& run_ids) {
  run_ids.Resize(side.CountWholeRuns(), 0);
  for (int i = 0; result != nullptr && i < result->samples_size(); ++i) {
    const v1::Result::Sample& sample = result->samples(i);
    if (sample.repeat() >= 0 && sample.repeat() < run_ids.size())
      run_ids[sample.repeat()] = sample.run_id();
  }
  return {static_cast<size_t>(run_ids.size()), [&read, &run_ids, result](size_t repeat) {
            const int64_t id = run_ids[static_cast<int>(repeat)];
            return id == 0 ? Steps() : read(*result, id);
          }};
}

v1::ParityRow ParityOf(const Match& match, const metrics::Labels& labels,
                       const v1::ParityRule& rule, const StepReader& read) {
  v1::ParityRow row;
  *row.mutable_pairing() = DescribeMatch(match, labels);
  *row.mutable_rule() = rule;
  if (const std::optional<NoVerdict> none = WhyNotMeasured(match, rule.metric())) {
    row.set_verdict(none->verdict);
    row.set_message(none->reason);
    return row;
  }
  const v1::MetricRule* reading = metrics::RuleOf(CaseOf(match).spec().metrics(), rule.metric());
  const Parity parity = CheckParity(
      RepeatsOf(match.baseline, match.baseline.Find(rule.metric(), labels), read,
                *row.mutable_baseline_run_ids()),
      RepeatsOf(match.side, match.side.Find(rule.metric(), labels), read, *row.mutable_run_ids()),
      rule, /*from_file=*/reading == nullptr || !metrics::HasPattern(*reading));
  row.set_verdict(parity.verdict);
  if (parity.supported_rtol) row.set_supported_rtol(*parity.supported_rtol);
  if (parity.supported_atol) row.set_supported_atol(*parity.supported_atol);
  row.set_message(parity.message);
  row.set_repeat(static_cast<int>(parity.repeat));
  if (parity.first_step) row.set_first_step(*parity.first_step);
  if (parity.baseline) row.set_baseline_value(*parity.baseline);
  if (parity.variant) row.set_value(*parity.variant);
  if (parity.max_error) row.set_max_error(*parity.max_error);
  if (parity.max_error_step) row.set_max_error_step(*parity.max_error_step);
  if (parity.deterministic) row.set_deterministic(*parity.deterministic);
  return row;
}

}  // namespace

absl::StatusOr<v1::Judgement> Judge(const std::vector<Match>& matches,
                                    const v1::GetVerdictRequest& request, const StepReader& read,
                                    bool whole) {
  ASSIGN_OR_RETURN(const Overrides overrides, ReadOverrides(matches, request));
  const auto any_case = [&](auto has) {
    return std::ranges::any_of(matches,
                               [&](const Match& match) { return has(CaseOf(match).spec()); });
  };
  const bool paired = matches.front().paired;
  const v1::CaseSpec& first = CaseOf(matches.front()).spec();
  // The job's own gate is on its own question, and no request weakens it.
  const bool own_question = paired && overrides.metrics.empty() && !overrides.tolerance;
  const v1::Gate own =
      own_question || (paired && overrides.gated) ? GateOf(first) : v1::GATE_UNSPECIFIED;
  const v1::Gate gate = own == v1::GATE_STRICT || !overrides.gated ? own : request.gate();
  v1::Judgement judgement;
  if (overrides.metrics.empty() && !any_case(std::not_fn(HasNothingToJudge))) {
    for (const Match& match : matches) *judgement.add_unjudged() = DescribeMatch(match);
  } else {
    for (size_t i = 0; overrides.gated && overrides.metrics.empty() && i < matches.size(); ++i) {
      RETURN_IF_ERROR(CheckGateHasAMetric(CaseOf(matches[i]).spec()));
    }
    if (paired && first.has_parity() &&
        (gate != v1::GATE_UNSPECIFIED || !request.without_parity())) {
      ASSIGN_OR_RETURN(judgement, JudgeParity(matches, {}, read));
    }
    for (v1::VerdictRow& row : JudgeMatches(matches, overrides))
      *judgement.add_rows() = std::move(row);
    AddOverallRatios(judgement);
  }
  if (gate != v1::GATE_UNSPECIFIED) *judgement.mutable_gate() = DecideGate(gate, judgement, whole);
  if (overrides.metrics.empty() && !judgement.rows().empty()) NotePassedOver(matches, judgement);
  return judgement;
}

absl::StatusOr<v1::Judgement> JudgeParity(const std::vector<Match>& matches,
                                          const v1::GetParityRequest& request,
                                          const StepReader& read) {
  if (!request.metric().empty())
    RETURN_IF_ERROR(CheckMetricIsKnown(MetricsOfMatches(matches), request.metric()));
  for (const double bound : {request.rtol(), request.atol()}) {
    if (!(bound >= 0 && bound < 1e300))
      return Invalid("--rtol and --atol take a number, 0 or more");
  }
  v1::Judgement judgement;
  for (const Match& match : matches) {
    if (request.case_number() != 0 && request.case_number() != CaseOf(match).number()) continue;
    const int64_t place = judgement.parity_count();
    judgement.set_parity_count(place + 1);
    if (place < request.skip() ||
        (request.limit() > 0 && place - std::max<int64_t>(request.skip(), 0) >= request.limit()))
      continue;
    v1::ParityRule rule = CaseOf(match).spec().parity();
    if (!request.metric().empty()) rule.set_metric(request.metric());
    if (request.has_rtol()) rule.set_rtol(request.rtol());
    if (request.has_atol()) rule.set_atol(request.atol());
    if (rule.metric().empty())
      return Invalid("the job has no `parity`; name a metric with --metric");
    for (const metrics::Labels& labels : LabelsOfMatch(match, rule.metric())) {
      *judgement.add_parity() = ParityOf(match, labels, rule, read);
    }
  }
  if (judgement.parity_count() == 0) return NotFound("the job has no case ", request.case_number());
  return judgement;
}

}  // namespace benchlane::verdict
