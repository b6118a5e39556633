#include "server/scheduling/filtering.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "lib/metrics/formats/filter.h"
#include "lib/metrics/load/load.h"
#include "lib/verdict/duet.h"

namespace benchlane::server {
namespace {

size_t CountBenchmarks(const FinishedRun& run) {
  absl::flat_hash_set<absl::string_view> names;
  for (const metrics::MetricValue& metric : run.metrics) {
    for (const auto& label : metric.labels) names.insert(label.second);
  }
  return names.size();
}

}  // namespace

bool HasFilterFailed(const std::vector<FinishedRun>& runs) {
  return std::ranges::any_of(runs, [](const FinishedRun& run) {
    return !run.benchmarks.empty() && std::cmp_less(CountBenchmarks(run), run.benchmarks.size());
  });
}

Benchmarks ChooseBenchmarks(const v1::CaseSpec& spec, const std::vector<FinishedRun>& runs,
                            const std::set<std::string>& wanted) {
  // Parity, duets and sweeps need every run whole.
  if (wanted.contains("") || !metrics::LoadOf(spec).axes().empty() || spec.has_parity() ||
      verdict::IsDuet(spec) || HasFilterFailed(runs))
    return {};
  if (!runs.empty() && runs.front().benchmarks.empty() && spec.compare().benchmarks().empty() &&
      wanted.size() >= CountBenchmarks(runs.front())) {
    return {};
  }
  const Benchmarks benchmarks(wanted.begin(), wanted.end());
  return metrics::FilterFor(spec, benchmarks).empty() ? Benchmarks() : benchmarks;
}

}  // namespace benchlane::server
