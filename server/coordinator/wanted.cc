#include "server/coordinator/wanted.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/base/hash.h"
#include "lib/metrics/formats/filter.h"
#include "lib/metrics/load/load.h"

namespace benchlane::server {
namespace {

v1::Rendezvous MakeRendezvous(const State& state, const Lane& lane) {
  const auto host_of = [&](const db::LaneNode& node) -> const v1::Host& {
    return state.agents.at(node.agent_id).record.machine.host();
  };
  const auto on_loopback = [&](const db::LaneNode& node) {
    return absl::StartsWith(host_of(node).address(), "127.");
  };
  const bool all_on_loopback = std::ranges::all_of(lane.record.nodes, on_loopback);
  v1::Rendezvous rendezvous;
  rendezvous.set_first_port(lane.attempts[0].first_port);
  for (const db::LaneNode& node : lane.record.nodes) {
    v1::Rendezvous::Node& peer = *rendezvous.add_nodes();
    peer.set_address(on_loopback(node) && !all_on_loopback ? host_of(node).outer_address()
                                                           : host_of(node).address());
    *peer.mutable_devices() = node.devices.devices();
  }
  return rendezvous;
}

v1::TaskSpec MakeTaskSpec(const State& state, const Lane& lane, const RunningTask& running,
                          const Settings& settings) {
  const db::RunSlot& slot = running.attempt.slot;
  const int rank = running.task.node_rank;
  const v1::VariantSpec& variant = lane.spec.variants(slot.variant);
  v1::TaskSpec spec;
  spec.set_job_id(lane.job.id());
  spec.set_run_id(running.attempt.run_id);
  spec.set_kind(slot.kind);
  spec.set_repeat(slot.repeat);
  spec.set_variant(variant.name());
  *spec.mutable_command() = lane.CommandOf(slot);
  spec.set_workdir(variant.workdir());
  const v1::Source& source = lane.SourceOf(variant);
  spec.set_manifest(source.manifest());
  spec.set_git_url(source.git_url());
  spec.set_commit(source.commit());
  if (variant.has_checkout()) *spec.mutable_checkout() = variant.checkout();
  spec.set_workspace(lane.workspaces[slot.variant]);
  spec.set_stages(variant.prepare_size());
  spec.set_lane(lane.record.token);
  *spec.mutable_devices() = lane.record.nodes[rank].devices.devices();
  spec.set_node_rank(rank);
  spec.set_nodes(static_cast<int>(lane.record.nodes.size()));
  if (running.attempt.first_port != 0) *spec.mutable_rendezvous() = MakeRendezvous(state, lane);
  if (lane.PlaysDuet(slot)) {
    v1::Duet& duet = *spec.mutable_duet();
    duet.set_id(
        Sha256Hex(absl::StrCat(lane.record.token, " ", slot.kind, " ", slot.repeat)).substr(0, 32));
    duet.set_seat(slot.variant);
    duet.set_seats(lane.spec.variants_size());
  }
  spec.set_filter(metrics::FilterFor(lane.spec, running.attempt.benchmarks));
  spec.set_seed(metrics::SeedOf(absl::StrCat(lane.record.token, " ", slot.kind, " ", slot.repeat)));
  if (metrics::IsSwept(spec.command())) {
    *spec.mutable_metrics() = lane.spec.metrics();
    *spec.mutable_formats() = lane.spec.formats();
    spec.set_allow_failures(lane.spec.allow_failures());
  }
  spec.set_exclusive(lane.spec.resources().exclusive());
  *spec.mutable_environment() = lane.environment.variables();
  if (lane.environment.has_shell()) *spec.mutable_shell() = lane.environment.shell();
  *spec.mutable_secrets() = lane.environment.secrets();
  spec.set_max_log_bytes(settings.max_log_bytes);
  spec.set_max_artifact_bytes(settings.max_artifact_bytes);
  return spec;
}

// A node has fallen, or the first has finished with the service that the others only help to run.
bool MustNodesStop(const db::AttemptRecord& attempt) {
  return std::ranges::any_of(attempt.tasks, [](const db::TaskRecord& task) {
    return task.end && (task.end->state() != v1::STATE_SUCCEEDED || task.end->has_ready_ns());
  });
}

}  // namespace

bool MustBeQuiet(const State& state, const AgentState& agent) {
  const auto measures_alone = [](const auto& entry) {
    const Lane& lane = *entry.second;
    return lane.spec.resources().exclusive() && !lane.attempts.empty() && !lane.Prepares();
  };
  return std::ranges::any_of(state.AgentsOnMachineOf(agent), [&](const AgentState* other) {
    return std::ranges::any_of(other->lanes, measures_alone);
  });
}

v1::SyncResponse MakeWanted(const State& state, const AgentState& agent, const Presence& presence,
                            const Settings& settings) {
  v1::SyncResponse wanted;
  wanted.set_heartbeat_ms(
      absl::ToInt64Milliseconds(std::min(settings.lease / 5, absl::Seconds(15))));
  wanted.set_shut_down(presence.leaving && agent.lanes.empty());
  wanted.set_quiet(MustBeQuiet(state, agent));
  for (const auto& [case_id, lane] : agent.lanes) {
    wanted.add_lanes(lane->record.token);
    for (const std::string& key : lane->workspaces) wanted.add_workspaces(key);
    for (const RunningTask& running : lane->RunningOn(agent.record.id)) {
      v1::WantedTask& task = *wanted.add_tasks();
      task.set_token(running.task.token);
      task.set_stop(lane->job.cancelling() || MustNodesStop(running.attempt) ||
                    (lane->PlaysDuet(running.attempt.slot) && lane->HasFailedRun()));
      if (!presence.started.contains(task.token()) &&
          running.task.id > state.last_task_of_snapshot &&
          MissingSecret(lane->job.secrets(), lane->environment).empty()) {
        *task.mutable_spec() = MakeTaskSpec(state, *lane, running, settings);
      }
    }
  }
  return wanted;
}

}  // namespace benchlane::server
