#include "lib/verdict/no_verdict.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "lib/base/text.h"
#include "lib/metrics/load/load.h"
#include "lib/metrics/names.h"
#include "lib/metrics/units.h"
#include "lib/verdict/doubts.h"
#include "lib/verdict/question.h"

namespace benchlane::verdict {
namespace {

std::optional<NoVerdict> WhySideNotMeasured(const Side& side, const std::string& name, bool paired,
                                            const std::string& metric) {
  if (side.item == nullptr) return NoVerdict{v1::VERDICT_MISSING, name + " has no such case"};
  const std::string whose = paired ? "" : name + ": ";
  switch (side.item->state()) {
    case v1::STATE_SUCCEEDED:
      return std::nullopt;
    case v1::STATE_FAILED:
      // If it has results, only a profile run failed.
      if (!side.results.empty() && !metrics::IsProfileMetric(metric)) return std::nullopt;
      return NoVerdict{v1::VERDICT_FAILED, whose + side.item->reason()};
    case v1::STATE_CANCELLED:
      return NoVerdict{v1::VERDICT_CANCELLED, whose + "the case was cancelled"};
    default:
      return NoVerdict{v1::VERDICT_PENDING, whose + "the case has not finished"};
  }
}

bool FailedItsCase(const Side& side) {
  return side.item != nullptr && side.item->failed_variant() == side.variant &&
         (side.item->failed_run_state() == v1::STATE_FAILED ||
          side.item->failed_run_state() == v1::STATE_TIMED_OUT);
}

// Why the side's runs do not each give the result, or "". A filtered run need not.
std::string WhyIncomplete(const Side& side, const std::string& name, const v1::Result& result) {
  const bool profiled = metrics::IsProfileMetric(result.metric());
  const v1::Result* whole_runs = side.Find("wall_time");
  const int runs = profiled ? side.item->spec().profile_repeat() : side.CountWholeRuns();
  int given = result.n();
  if (!result.labels().empty() && whole_runs != nullptr) {
    given = static_cast<int>(std::ranges::count_if(whole_runs->samples(), [&](const auto& run) {
      return std::ranges::binary_search(result.samples(), run.repeat(), {},
                                        &v1::Result::Sample::repeat);
    }));
  }
  if (runs == 0 || given == runs) return "";
  return absl::StrCat("only ", given, " of the ", runs, profiled ? " profile" : "", " runs of ",
                      name, " have ", result.metric());
}

// What fails on the baseline is no fault of the side's, and only then does a skip matter.
std::optional<NoVerdict> WhyBenchmarkFailed(const Match& match, const metrics::Labels& labels,
                                            const std::string& metric, v1::VerdictRow& row) {
  const auto mishap_of = [&](const Side& side) {
    const auto found = side.mishaps.find(labels);
    return found == side.mishaps.end() ? v1::Doubt() : *found->second;
  };
  const v1::Doubt before = mishap_of(match.baseline), now = mishap_of(match.side);
  if (before.text().empty() && now.text().empty()) return std::nullopt;
  row.mutable_baseline()->set_at_fault(!before.text().empty());
  row.mutable_side()->set_at_fault(!now.text().empty());
  const auto describe = [](const std::string& name, const v1::Doubt& doubt) {
    return absl::StrCat(name, " ", doubt.text());
  };
  std::string reason = before.text().empty() ? "" : describe(match.baseline_name, before);
  if (before.text() == now.text()) {
    reason = describe("each side", now);
  } else if (!now.text().empty()) {
    absl::StrAppend(&reason, reason.empty() ? "" : "; ", describe(match.side_name, now));
  }
  // What the baseline gave in its other runs may be lost, and there is no ratio to rule that out.
  if (before.kind() == before.KIND_FAILED) {
    const bool at_times = std::ranges::any_of(row.baseline().samples(),
                                              [](double value) { return !std::isnan(value); });
    return NoVerdict{at_times ? v1::VERDICT_MISSING : v1::VERDICT_FAILED_BEFORE, reason};
  }
  if (now.kind() == now.KIND_FAILED) return NoVerdict{v1::VERDICT_NEWLY_FAILED, reason};
  const bool was_measured = before.text().empty() && match.baseline.Find(metric, labels) != nullptr;
  row.mutable_baseline()->set_at_fault(!was_measured);
  return NoVerdict{v1::VERDICT_SKIPPED, reason};
}

// Names get a file's or a setting's added where they meet, so "b" and "b [x]" may be one benchmark.
std::optional<std::string> FindRenamed(const Match& match, const std::string& name,
                                       const std::string& metric) {
  const auto is_new = [&](const std::string& other) {
    const metrics::Labels labels = {{metrics::kBenchmark, other}};
    return match.side.Find(metric, labels) != nullptr &&
           match.baseline.Find(metric, labels) == nullptr;
  };
  for (size_t end = name.find(' '); end != std::string::npos; end = name.find(' ', end + 1)) {
    if (is_new(name.substr(0, end))) return name.substr(0, end);
  }
  const auto& all = match.side.results.at(metric);
  for (auto each = all.lower_bound({{metrics::kBenchmark, name + " "}}); each != all.end();
       ++each) {
    std::string other = metrics::BenchmarkOf(each->first);
    if (!other.starts_with(name + " ")) break;
    if (is_new(other)) return other;
  }
  return std::nullopt;
}

// The baseline has the benchmark's metric, and the side only those of others.
NoVerdict WhySideLacks(const Match& match, const metrics::Labels& labels,
                       const std::string& metric) {
  if (std::ranges::any_of(match.side.results,
                          [&](const auto& each) { return each.second.contains(labels); }))
    return {v1::VERDICT_NEWLY_FAILED,
            absl::StrCat(match.side_name, " has it without its ", metric)};
  if (const auto renamed = FindRenamed(match, metrics::BenchmarkOf(labels), metric)) {
    return {v1::VERDICT_MISSING, absl::StrCat(match.side_name, " may have it as ", Quoted(*renamed),
                                              "; give it one name on both sides")};
  }
  return {v1::VERDICT_GONE, match.side_name + " does not have it"};
}

// A start that met the SLO at no load has no throughput to take a ratio of.
std::optional<NoVerdict> WhySloWasMissed(const Match& match, v1::VerdictRow& row) {
  if (row.metric() != metrics::kSloThroughput) return std::nullopt;
  const auto& before = row.baseline().samples();
  const bool always_before = !before.empty() && std::ranges::count(before, 0) == before.size();
  for (const auto& [name, values] : {std::pair(&match.side_name, row.mutable_side()),
                                     std::pair(&match.baseline_name, row.mutable_baseline())}) {
    const int64_t misses = std::ranges::count(values->samples(), 0);
    if (misses == 0) continue;
    values->set_at_fault(true);
    return NoVerdict{std::ranges::count(before, 0) == 0 ? v1::VERDICT_NEWLY_FAILED
                     : always_before                    ? v1::VERDICT_FAILED_BEFORE
                                                        : v1::VERDICT_MISSING,
                     absl::StrCat(*name, " met the SLO at no load in ", misses, " of ",
                                  Count(values->samples_size(), "run"))};
  }
  return std::nullopt;
}

// A search, or a sweep that ends at saturation, does not take every run to every load.
bool WasLoadLeftOut(const Match& match, const metrics::Labels& labels) {
  return std::ranges::any_of(std::array{&match.baseline, &match.side}, [&](const Side* side) {
    const v1::Load& load = metrics::LoadOf(side->item->spec());
    if (!metrics::IsAdaptive(load) || !labels.contains(metrics::LevelAxis(load).name()))
      return false;
    const v1::Result* reached = side->Find(load.throughput(), labels);
    return reached == nullptr || reached->n() != side->CountWholeRuns();
  });
}

// Leaves the row the pairs that reached the load on both sides.
std::optional<NoVerdict> WhyTooFewReached(const Match& match, const metrics::Labels& labels,
                                          v1::VerdictRow& row) {
  const v1::Result* before = match.baseline.Find(row.metric(), labels);
  const v1::Result* now = match.side.Find(row.metric(), labels);
  if (before == nullptr)
    return NoVerdict{v1::VERDICT_SKIPPED, match.baseline_name + " did not reach this load"};
  if (now != nullptr && match.paired) {
    row.mutable_baseline()->clear_samples();
    row.mutable_side()->clear_samples();
    for (const v1::Result::Sample& sample : before->samples()) {
      const auto twin = std::ranges::lower_bound(now->samples(), sample.repeat(), {},
                                                 &v1::Result::Sample::repeat);
      if (twin == now->samples().end() || twin->repeat() != sample.repeat()) continue;
      row.mutable_baseline()->add_samples(sample.value());
      row.mutable_side()->add_samples(twin->value());
    }
  }
  if (std::min(row.baseline().samples_size(), row.side().samples_size()) >= 2) return std::nullopt;
  // Searches probe different levels by design.
  return NoVerdict{
      metrics::LoadOf(CaseOf(match).spec()).search() ? v1::VERDICT_SKIPPED : v1::VERDICT_MISSING,
      now == nullptr ? match.side_name + " did not reach this load"
                     : "too few runs reached this load"};
}

// Its value depends on the limits and on the levels that were tried.
bool AskedForOtherSlos(const Match& match, const std::string& metric) {
  const auto question = [](const Side& side) {
    const v1::Load& load = metrics::LoadOf(side.item->spec());
    std::set<std::string> parts = {absl::StrCat(load.search(), load.throughput())};
    for (const v1::Load::Limit& limit : load.slo()) parts.insert(limit.SerializeAsString());
    if (!load.axes().empty()) parts.insert(metrics::LevelAxis(load).SerializeAsString());
    return parts;
  };
  return metric == metrics::kSloThroughput && question(match.baseline) != question(match.side);
}

// Absent if both sides have the result from all their runs.
std::optional<NoVerdict> WhyNotOnBothSides(const Match& match, const metrics::Labels& labels,
                                           const std::string& metric, v1::VerdictRow& row) {
  std::optional<NoVerdict> lack;
  for (const auto& [side, name, values] :
       {std::tuple(&match.baseline, match.baseline_name, row.mutable_baseline()),
        std::tuple(&match.side, match.side_name, row.mutable_side())}) {
    const v1::Result* result = side->Find(metric, labels);
    const std::string gap = result == nullptr ? "" : WhyIncomplete(*side, name, *result);
    values->set_at_fault(result == nullptr || !gap.empty() ||
                         std::ranges::any_of(values->samples(), [](double value) {
                           return !(value > 0 && std::isfinite(value));
                         }));
    if (!gap.empty()) return NoVerdict{v1::VERDICT_FAILED, gap};
    if (result != nullptr) continue;
    if (labels.empty() || !side->results.contains(metric)) {
      lack = {v1::VERDICT_FAILED, absl::StrCat(name, " has no ", metric)};
    } else {
      lack = side == &match.side ? WhySideLacks(match, labels, metric)
                                 : NoVerdict{v1::VERDICT_NEW, name + " does not have it"};
    }
  }
  if (lack || !match.paired || labels.empty() ||
      std::ranges::equal(match.baseline.Find(metric, labels)->samples(),
                         match.side.Find(metric, labels)->samples(), {},
                         &v1::Result::Sample::repeat, &v1::Result::Sample::repeat)) {
    return lack;
  }
  return NoVerdict{v1::VERDICT_FAILED, "in a filtered pair only one side gave it"};
}

}  // namespace

std::optional<NoVerdict> WhyNotMeasured(const Match& match, const std::string& metric) {
  const auto baseline =
      WhySideNotMeasured(match.baseline, match.baseline_name, match.paired, metric);
  const auto side = WhySideNotMeasured(match.side, match.side_name, match.paired, metric);
  return baseline && (!side || side->verdict != v1::VERDICT_FAILED) ? baseline : side;
}

std::optional<NoVerdict> WhyNoRatio(const Match& match, const metrics::Labels& labels,
                                    v1::VerdictRow& row) {
  const std::string& metric = row.metric();
  if (std::optional<NoVerdict> none = WhyNotMeasured(match, metric)) {
    row.mutable_baseline()->set_at_fault(FailedItsCase(match.baseline));
    row.mutable_side()->set_at_fault(FailedItsCase(match.side));
    return none;
  }
  if (std::optional<NoVerdict> none = WhyBenchmarkFailed(match, labels, metric, row)) return none;
  if (AskedForOtherSlos(match, metric))
    return NoVerdict{v1::VERDICT_MISSING, "the sides have different SLOs or levels of load"};
  if (std::optional<NoVerdict> none = WhySloWasMissed(match, row)) return none;
  const bool left_out = WasLoadLeftOut(match, labels);
  if (!left_out && match.baseline.Find(metric, labels) == nullptr &&
      match.side.Find(metric, labels) == nullptr) {
    row.mutable_baseline()->set_at_fault(true);
    return NoVerdict{v1::VERDICT_FAILED, "neither side has " + metric};
  }
  if (std::optional<NoVerdict> none = left_out ? WhyTooFewReached(match, labels, row)
                                               : WhyNotOnBothSides(match, labels, metric, row))
    return none;
  const v1::Result& baseline = *match.baseline.Find(metric, labels);
  const v1::Result& side = *match.side.Find(metric, labels);
  const std::string unlike =
      WhyMeaningsDiffer(baseline, match.baseline_name, side, match.side_name);
  if (!unlike.empty()) return NoVerdict{v1::VERDICT_FAILED, unlike};
  if (!metrics::MeanTheSame(metrics::UnitOf(baseline.unit()), metrics::UnitOf(side.unit())) ||
      baseline.better() != side.better()) {
    return NoVerdict{
        v1::VERDICT_FAILED,
        absl::StrCat("the sides define ", metric, " with different units or directions",
                     baseline.unit() == side.unit() ? ""
                                                    : absl::StrCat(": ", Quoted(baseline.unit()),
                                                                   " and ", Quoted(side.unit())))};
  }
  if (row.better() != v1::BETTER_UNSPECIFIED) return std::nullopt;
  return NoVerdict{v1::VERDICT_FAILED, AskForDirection(metric)};
}

}  // namespace benchlane::verdict
