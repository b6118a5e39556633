#include "server/core/presence.h"

#include <algorithm>

namespace benchlane::server {
namespace {

v1::TaskSpec MakeTaskSpec(const Lane& lane, const Settings& settings) {
  const db::RunSlot& slot = lane.task->slot;
  const v1::VariantSpec& variant = lane.spec.variants(slot.variant);
  v1::TaskSpec spec;
  spec.set_job_id(lane.job.id());
  spec.set_run_id(lane.task->run_id);
  spec.set_kind(slot.kind);
  spec.set_repeat(slot.repeat);
  spec.set_variant(variant.name());
  *spec.mutable_command() = lane.CommandOf(slot);
  spec.set_workdir(variant.workdir());
  const v1::Source& source = lane.SourceOf(variant);
  spec.set_manifest(source.manifest());
  spec.set_git_url(source.git_url());
  spec.set_commit(source.commit());
  spec.set_workspace(lane.workspaces[slot.variant]);
  spec.set_stages(variant.prepare_size());
  spec.set_lane(lane.record.token);
  *spec.mutable_devices() = lane.record.devices.devices();
  spec.set_nodes(1);
  *spec.mutable_environment() = lane.environment.variables();
  if (lane.environment.has_shell()) *spec.mutable_shell() = lane.environment.shell();
  spec.set_max_log_bytes(settings.max_log_bytes);
  spec.set_max_artifact_bytes(settings.max_artifact_bytes);
  return spec;
}

}  // namespace

bool Presence::Absorb(int64_t from_session, const v1::SyncRequest& request, AgentBook& agent) {
  std::map<std::string, std::string> now_stuck;
  for (const v1::HeldTask& task : request.tasks()) {
    started.insert(task.token());
    if (task.stuck().empty()) continue;
    for (const std::string& id : task.device_ids()) now_stuck[id] = task.stuck();
  }
  std::erase_if(started, [&](const std::string& token) { return !agent.FindLaneOfTask(token); });
  const bool changed = session == 0 || problem != request.problem() || stuck != now_stuck;
  session = newest_session = from_session;
  silent_for = absl::ZeroDuration();
  problem = request.problem();
  stuck = std::move(now_stuck);
  return changed;
}

Offer MakeOffer(const db::AgentRecord& agent, const Presence& presence) {
  Offer offer{agent.name, "", agent.machine};
  if (presence.session == 0) {
    offer.unavailable = "offline";
  } else if (agent.draining) {
    offer.unavailable = "draining";
  } else if (!presence.problem.empty()) {
    offer.unavailable = "out of service: " + presence.problem;
  }
  for (v1::Device& device : *offer.machine.mutable_inventory()->mutable_devices()) {
    const auto stuck = presence.stuck.find(device.id());
    if (stuck != presence.stuck.end()) device.set_problem(stuck->second);
  }
  return offer;
}

v1::SyncResponse MakeWanted(const Books& books, const AgentBook& agent, const Presence& presence,
                            const Settings& settings) {
  v1::SyncResponse wanted;
  wanted.set_heartbeat_ms(
      absl::ToInt64Milliseconds(std::min(settings.lease / 5, absl::Seconds(15))));
  for (const auto& [case_id, lane] : agent.lanes) {
    wanted.add_lanes(lane.record.token);
    for (const std::string& key : lane.workspaces) wanted.add_workspaces(key);
    if (!lane.task) continue;
    v1::WantedTask& task = *wanted.add_tasks();
    task.set_token(lane.task->token);
    task.set_stop(lane.job.cancelling());
    if (!presence.started.contains(lane.task->token) &&
        lane.task->task_id > books.last_task_of_snapshot) {
      *task.mutable_spec() = MakeTaskSpec(lane, settings);
    }
  }
  return wanted;
}

}  // namespace benchlane::server
