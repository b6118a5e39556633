#include "client/print/compare/verdicts.h"

#include <algorithm>
#include <set>

#include "lib/base/text.h"
#include "lib/metrics/names.h"
#include "lib/stats/resolution.h"
#include "lib/verdict/judged_metrics.h"

namespace benchlane::client {
namespace {

std::optional<NoVerdict> WhySideNotMeasured(const Side& side, const std::string& name,
                                            bool paired) {
  if (side.item == nullptr) return NoVerdict{"missing", name + " has no such case"};
  const std::string whose = paired ? "" : name + ": ";
  switch (side.item->state()) {
    case v1::STATE_SUCCEEDED:
      return std::nullopt;
    case v1::STATE_FAILED:
      // It has results only if all its measured runs count.
      if (!side.results.empty()) return std::nullopt;
      return NoVerdict{"failed", whose + side.item->reason()};
    case v1::STATE_CANCELLED:
      return NoVerdict{"cancelled", whose + "the case was cancelled"};
    default:
      return NoVerdict{"pending", whose + "the case has not finished"};
  }
}

// Why the side's runs do not each give the metric, or "".
std::string WhyIncomplete(const Side& side, const std::string& name, const std::string& metric) {
  const v1::Result* result = side.Find(metric);
  const v1::Result* every_run = side.Find("wall_time");
  if (result == nullptr) return absl::StrCat(name, " has no ", metric);
  if (metrics::IsProfileMetric(metric)) {
    const int profiled = side.item->spec().profile_repeat();
    if (profiled == 0 || result->n() == profiled) return "";
    return absl::StrCat("only ", result->n(), " of the ", profiled, " profile runs of ", name,
                        " have ", metric);
  }
  if (every_run == nullptr || result->n() == every_run->n()) return "";
  return absl::StrCat("only ", result->n(), " of the ", every_run->n(), " runs of ", name, " have ",
                      metric);
}

void JudgeRow(VerdictRow& row) {
  const Match& match = *row.match;
  row.none = WhyNotMeasured(match);
  if (row.none) return;
  std::string gap = WhyIncomplete(match.baseline, match.baseline_name, row.metric);
  if (gap.empty()) gap = WhyIncomplete(match.side, match.side_name, row.metric);
  if (!gap.empty()) {
    row.none = {"failed", gap};
    return;
  }
  const v1::Result& baseline = *match.baseline.Find(row.metric);
  const v1::Result& side = *match.side.Find(row.metric);
  row.question.better = side.better();
  row.question.sequential =
      match.baseline.item->spec().has_auto_repeat() || match.side.item->spec().has_auto_repeat();
  row.question.latest_start = std::min(stats::LatestStart(match.baseline.item->spec()),
                                       stats::LatestStart(match.side.item->spec()));
  row.question.ended = true;
  row.question.tick = stats::FinerTick(SampleTick(baseline), SampleTick(side));
  if (baseline.unit() != side.unit() || baseline.better() != side.better()) {
    row.none = {"failed", "the sides define " + row.metric + " with different units or directions"};
    return;
  }
  const auto compare = match.paired ? stats::ComparePaired : stats::CompareUnpaired;
  const absl::StatusOr<stats::Comparison> comparison =
      compare(SampleValues(baseline), SampleValues(side), row.question);
  if (!comparison.ok()) {
    row.none = {"failed", std::string(comparison.status().message())};
    return;
  }
  row.comparison = *comparison;
  row.disturbed = baseline.disturbed() || side.disturbed();
  if (row.disturbed) {
    row.comparison->interval.reset();
    row.comparison->verdict = stats::Verdict::kInconclusive;
  }
}

absl::Status CheckMetricHasBetter(const std::vector<Match>& matches, const std::string& metric) {
  for (const Match& match : matches) {
    const v1::Result* result = match.side.Find(metric);
    if (result == nullptr || result->better() != v1::BETTER_UNSPECIFIED) continue;
    return Invalid("the job does not say whether a higher ", metric,
                   " is better; give that metric `better: higher` or `better: lower`");
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<NoVerdict> WhyNotMeasured(const Match& match) {
  const auto baseline = WhySideNotMeasured(match.baseline, match.baseline_name, match.paired);
  const auto side = WhySideNotMeasured(match.side, match.side_name, match.paired);
  return baseline && (!side || side->word != "failed") ? baseline : side;
}

absl::Status CheckMetricIsKnown(const std::vector<Match>& matches, const std::string& metric) {
  std::set<std::string> known;
  for (const Match& match : matches) {
    for (const Side* side : {&match.baseline, &match.side}) {
      for (const auto& [name, result] : side->results) known.insert(name);
    }
  }
  if (metric.empty() || known.empty() || known.contains(metric)) return absl::OkStatus();
  return Invalid("the job has no metric ", Quoted(metric),
                 DidYouMean(metric, {known.begin(), known.end()}));
}

const v1::Case& CaseOf(const Match& match) {
  return match.side.item != nullptr ? *match.side.item : *match.baseline.item;
}

absl::StatusOr<std::vector<VerdictRow>> JudgeMatches(const std::vector<Match>& matches,
                                                     const Judging& judging) {
  RETURN_IF_ERROR(CheckMetricIsKnown(matches, judging.metric));
  RETURN_IF_ERROR(CheckMetricHasBetter(matches, judging.metric));
  std::vector<VerdictRow> rows;
  for (const Match& match : matches) {
    const v1::CaseSpec& spec = CaseOf(match).spec();
    VerdictRow& row = rows.emplace_back(VerdictRow{&match, judging.metric});
    if (row.metric.empty()) {
      row.metric = verdict::JudgedMetric(
          spec, [&](const std::string& name) { return match.baseline.Find(name) != nullptr; });
      row.by_default = verdict::JudgesWallTimeByDefault(spec);
      if (judging.gate != Gate::kNone) RETURN_IF_ERROR(verdict::CheckGateHasAMetric(spec));
    }

    row.question.tolerance = judging.tolerance.value_or(spec.compare().tolerance());
    if (judging.gate != Gate::kNone) row.question.alpha /= static_cast<double>(matches.size());
    JudgeRow(row);
  }
  return rows;
}

absl::StatusOr<int> ExitCodeOf(const std::vector<VerdictRow>& rows, Gate gate) {
  bool closed = false;
  bool unbounded = false;
  for (const VerdictRow& row : rows) {
    const std::string word = row.word();
    if (word == "failed" || word == "cancelled") return 1;
    if ((word == "pending" || row.disturbed) && gate != Gate::kNone) return 1;
    closed |= gate != Gate::kNone && word == "worse";
    closed |= gate == Gate::kStrict && (word == "inconclusive" || word == "missing");
    unbounded |= gate != Gate::kNone && row.comparison && !row.comparison->interval;
  }
  if (closed) return 3;
  if (unbounded) return Invalid("--gate could never close on so few runs; raise `repeat`");
  return 0;
}

}  // namespace benchlane::client
