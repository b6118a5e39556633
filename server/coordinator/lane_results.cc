#include "server/coordinator/lane_results.h"

#include <map>
#include <set>

#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/verdict/selection.h"
#include "server/scheduling/summary.h"

namespace benchlane::server {
namespace {

// The distinct doubts of the runs behind the result; the first few.
void AddDoubtsOfRuns(const Lane& lane, v1::RunKind kind, v1::Result& result) {
  constexpr size_t kMostShown = 5;
  std::set<std::string> seen;
  for (const FinishedRun& run : lane.runs) {
    if (run.slot.kind != kind || run.state != v1::STATE_SUCCEEDED ||
        lane.spec.variants(run.slot.variant).name() != result.variant())
      continue;
    // A filtered run has nothing to do with the other benchmarks.
    if (!run.benchmarks.empty() &&
        std::ranges::count(result.samples(), run.run_id, &v1::Result::Sample::run_id) == 0)
      continue;
    for (const v1::Doubt& doubt : run.doubts) {
      if (doubt.kind() == v1::Doubt::KIND_CONTENTION) continue;  // The summary has joined those.
      // One that could turn a verdict is never left out.
      if ((seen.size() < kMostShown || doubt.reach() > 0) && seen.insert(doubt.text()).second)
        metrics::AddDoubt(doubt, result);
    }
  }
}

}  // namespace

std::vector<v1::Result> ResultsOfLane(const Lane& lane, v1::State state) {
  std::vector<v1::Result> results;
  // A measured metric keeps its name, should a profile run give one of the same.
  std::map<std::string, v1::RunKind> kind_of_metric;
  const auto add = [&](v1::RunKind kind) {
    for (v1::Result& result : SummariseCase(lane.spec, lane.runs, kind)) {
      if (kind_of_metric.emplace(result.metric(), kind).first->second != kind) continue;
      result.set_job_id(lane.job.id());
      result.set_name(lane.job.name());
      if (lane.set_aside > 0 && !result.disturbed()) {
        metrics::AddDoubt(metrics::MakeDoubt(v1::Doubt::KIND_RUNS_REPEATED,
                                             Count(lane.set_aside, "run") +
                                                 " that met interference had to be repeated"),
                          result);
      }
      if (lane.PlaysDuet({kind})) {
        metrics::AddDoubt(
            metrics::MakeDoubt(v1::Doubt::KIND_DUET,
                               "from a duet, whose times hold only against each other"),
            result);
      }
      AddDoubtsOfRuns(lane, kind, result);
      result.clear_samples();
      result.set_device_model(lane.record.nodes[0].devices.devices(0).model());
      result.set_devices(lane.DeviceCount());
      results.push_back(std::move(result));
    }
  };
  // A profile run that fails takes nothing from the measurements before it.
  if (state == v1::STATE_SUCCEEDED || (state == v1::STATE_FAILED && !lane.runs.empty() &&
                                       lane.runs.back().slot.kind == v1::RUN_KIND_PROFILE)) {
    add(v1::RUN_KIND_MEASURE);
  }
  if (state == v1::STATE_SUCCEEDED) add(v1::RUN_KIND_PROFILE);
  verdict::GivenMetrics given;
  for (const v1::Result& result : results)
    given[result.metric()] = {result.better(), result.unit()};
  const std::set<std::string> incidental = verdict::IncidentalMetrics(lane.spec, given);
  for (v1::Result& result : results) result.set_incidental(incidental.contains(result.metric()));
  return results;
}

}  // namespace benchlane::server
