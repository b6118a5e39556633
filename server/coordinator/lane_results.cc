#include "server/coordinator/lane_results.h"

#include <set>

#include "lib/base/text.h"
#include "server/coordinator/summary.h"

namespace benchlane::server {

std::vector<v1::Result> ResultsOfLane(db::Connection& db, const Lane& lane, v1::State state) {
  std::vector<v1::Result> results;
  // By variant and metric. A measured metric keeps its name.
  std::set<std::pair<std::string, std::string>> taken;
  const auto add = [&](v1::RunKind kind) {
    for (v1::Result& result : SummariseCase(lane.spec, lane.runs, kind)) {
      if (!taken.emplace(result.variant(), result.metric()).second) continue;
      result.set_job_id(lane.job.id());
      result.set_name(lane.job.name());
      *result.mutable_params() = lane.spec.params();
      if (lane.set_aside > 0 && !result.disturbed()) {
        result.add_notes(Count(lane.set_aside, "run") +
                         " that met interference had to be repeated");
      }
      for (std::string& note : db::NotesOfRuns(db, lane.record.id, kind, result.variant())) {
        result.add_notes(std::move(note));
      }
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
  return results;
}

}  // namespace benchlane::server
