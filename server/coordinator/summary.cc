#include "server/coordinator/summary.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "lib/base/text.h"
#include "lib/metrics/names.h"
#include "lib/stats/summary.h"

namespace benchlane::server {
namespace {

void SummariseVariant(const std::string& variant, const std::vector<const FinishedRun*>& runs,
                      std::vector<v1::Result>& results) {
  std::vector<const metrics::MetricValue*> in_order;
  absl::flat_hash_map<absl::string_view, std::vector<double>> values;
  bool dirty = false;
  for (const FinishedRun* run : runs) {
    // A workdir can change under a case, and then no one commit describes its result.
    dirty |= run->source.dirty() || run->source.commit() != runs.back()->source.commit();
    for (const metrics::MetricValue& metric : run->metrics) {
      if (run->slot.kind == v1::RUN_KIND_PROFILE && !metrics::IsProfileMetric(metric.name)) {
        continue;
      }
      if (values[metric.name].empty()) in_order.push_back(&metric);
      values[metric.name].push_back(metric.value);
    }
  }
  for (const metrics::MetricValue* metric : in_order) {
    const stats::Summary summary = stats::Summarise(values[metric->name], metric->across);
    v1::Result& result = results.emplace_back();
    result.set_variant(variant);
    result.set_metric(metric->name);
    result.set_value(summary.value);
    result.set_n(values[metric->name].size());
    result.set_min(summary.min);
    result.set_max(summary.max);
    if (summary.stddev) result.set_stddev(*summary.stddev);
    result.set_unit(metric->unit);
    result.set_better(metric->better);
    result.set_commit(runs.back()->source.commit());
    result.set_dirty(dirty);
  }
}

void MarkIfDisturbed(const v1::CaseSpec& spec, const std::vector<const FinishedRun*>& runs,
                     v1::Result& result) {
  const auto is_disturbed = [](const FinishedRun* run) { return !run->disturbances.empty(); };
  const int64_t count = std::ranges::count_if(runs, is_disturbed);
  if (count == 0) return;
  result.set_disturbed(!spec.record_interference());
  result.add_notes(absl::StrCat(result.disturbed() ? "disturbed: " : "", count, " of ",
                                Count(std::ssize(runs), "run"), " met interference",
                                result.disturbed() ? " with no repeats left: " : ": ",
                                (*std::ranges::find_if(runs, is_disturbed))->disturbances[0]));
}

}  // namespace

std::vector<v1::Result> SummariseCase(const v1::CaseSpec& spec,
                                      const std::vector<FinishedRun>& runs, v1::RunKind kind) {
  std::vector<v1::Result> results;
  for (int variant = 0; variant < spec.variants_size(); ++variant) {
    std::vector<const FinishedRun*> counted;
    for (const FinishedRun& run : runs) {
      if (run.slot.kind == kind && run.slot.variant == variant &&
          run.state == v1::STATE_SUCCEEDED) {
        counted.push_back(&run);
      }
    }
    size_t first = results.size();
    SummariseVariant(spec.variants(variant).name(), counted, results);
    while (first < results.size()) MarkIfDisturbed(spec, counted, results[first++]);
  }
  return results;
}

}  // namespace benchlane::server
