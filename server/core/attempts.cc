#include "server/core/attempts.h"

#include <algorithm>

#include "db/observations.h"
#include "db/results.h"
#include "db/runs.h"
#include "lib/spec/lane.h"

namespace benchlane::server {
namespace {

bool IsWorkspaceBusy(const AgentBook& agent, const std::string& key, bool ready) {
  return std::ranges::any_of(agent.lanes, [&](const auto& entry) {
    const Lane& other = *entry.second;
    if (other.attempt && other.attempt->slot.kind == v1::RUN_KIND_PREPARE) {
      return other.workspaces[other.attempt->slot.variant] == key;
    }
    // Word that a workspace is missing can come after another lane has prepared it anew. Starting
    // over would take the build from under that lane's measurements.
    return !ready && (other.attempt || !other.runs.empty()) &&
           std::ranges::count(other.workspaces, key) != 0;
  });
}

// The stage that the lane would run next there. A job that resumes goes back to its stage once.
int NextStage(Change& change, const Lane& lane, const std::string& agent_id,
              const std::string& key) {
  const db::Stages stages = db::GetStages(change.db, agent_id, key);
  if (lane.spec.from_stage().empty()) return stages.only_to_resume ? 0 : stages.done;
  if (db::HasRunAStage(change.db, lane.job.id(), agent_id, key)) return stages.done;
  return std::min(stages.done, FirstStage(lane.spec));
}

// A stage that did not finish leaves the tree in no known state, so unless a user asks to resume,
// all stages run again.
void NoteStage(Change& change, const Lane& lane, int node_rank, bool succeeded) {
  const db::RunSlot& slot = lane.attempt->slot;
  if (slot.kind != v1::RUN_KIND_PREPARE) return;
  const v1::VariantSpec& variant = lane.spec.variants(slot.variant);
  const std::string& key = lane.workspaces[slot.variant];
  db::SetStages(
      change.db, lane.record.nodes[node_rank].agent_id, key,
      {slot.repeat + (succeeded ? 1 : 0), !succeeded || key != WorkspaceKey(lane, variant)},
      WorkdirOf(variant));
}

// Nodes may each have a workdir of their own, and then no one commit describes the run.
void NoteSource(Change& change, const db::AttemptRecord& attempt, v1::Source source) {
  if (std::ranges::any_of(attempt.tasks, [](const auto& task) { return task.end.has_value(); })) {
    const v1::Source other = db::GetRunSource(change.db, attempt.run_id);
    source.set_dirty(source.dirty() || other.dirty() || source.commit() != other.commit());
  }
  db::SetRunSource(change.db, attempt.run_id, source);
}

}  // namespace

WorkspaceState WorkspaceOf(Change& change, const Lane& lane, int variant) {
  WorkspaceState state;
  const int stages = lane.spec.variants(variant).prepare_size();
  if (stages == 0 || !lane.runs.empty()) return state;
  const std::string& key = lane.workspaces[variant];
  state.stages_done = stages;
  for (const db::LaneNode& node : lane.record.nodes) {
    const int done = NextStage(change, lane, node.agent_id, key);
    state.stages_done = std::min(state.stages_done, done);
    state.busy |= IsWorkspaceBusy(change.books.agents.at(node.agent_id), key, done >= stages);
    if (const auto failed = db::FindFailedStage(change.db, lane.job.id(), node.agent_id, key)) {
      state.failed = {{v1::RUN_KIND_PREPARE, variant, failed->slot.repeat},
                      failed->run_id,
                      failed->state,
                      failed->reason};
    }
  }
  return state;
}

void StartAttempt(Change& change, Lane& lane, const db::RunSlot& slot) {
  const v1::VariantSpec& variant = lane.spec.variants(slot.variant);
  const std::string& key = lane.workspaces[slot.variant];
  const bool prepares = slot.kind == v1::RUN_KIND_PREPARE;
  std::map<int, std::string> tokens;
  for (int rank = 0; rank < std::ssize(lane.record.nodes); ++rank) {
    const std::string& agent_id = lane.record.nodes[rank].agent_id;
    if (prepares && NextStage(change, lane, agent_id, key) != slot.repeat) continue;
    if (prepares && !variant.workdir().empty()) {
      db::ForgetOtherBuilds(change.db, agent_id, key, WorkdirOf(variant));
    }
    tokens[rank] = change.settings.new_token();
  }
  const std::string stage = prepares ? variant.prepare(slot.repeat).name() : "";
  lane.attempt =
      db::StartAttempt(change.db,
                       {lane.job.id(), lane.record.case_id, lane.record.id, slot, variant.name(),
                        stage, key, lane.SourceOf(variant), lane.CommandOf(slot)},
                       tokens, change.now);
  change.Touch(lane);
}

void OpenRendezvous(Change& change, Lane& lane, int first_port) {
  lane.attempt->first_port = first_port;
  db::SetFirstPort(change.db, lane.attempt->attempt_id, first_port);
  change.Touch(lane);
}

void RecordTask(Change& change, Lane& lane, int node_rank, const TaskReport& report) {
  db::AttemptRecord& attempt = *lane.attempt;
  db::TaskRecord& task = *std::ranges::find(attempt.tasks, node_rank, &db::TaskRecord::node_rank);
  if (report.source) NoteSource(change, attempt, *report.source);
  task.end = report.end;
  db::EndTask(change.db, task.id, report.end, report.log_tail, report.success);
  for (const db::Output& output : report.outputs) db::InsertOutput(change.db, task.id, output);
  db::InsertMetrics(change.db, attempt.attempt_id, report.metrics);
  db::InsertTelemetry(change.db, task.id, report.telemetry);
  for (const v1::Profile& profile : report.profiles) {
    db::InsertProfile(change.db, lane.job.id(), task.id, profile);
  }
  NoteStage(change, lane, node_rank, report.end.state() == v1::STATE_SUCCEEDED);
  if (report.workspace_missing) {
    db::SetStages(change.db, lane.record.nodes[node_rank].agent_id,
                  lane.workspaces[attempt.slot.variant], {});
  }
  change.touched.tasks.insert(task.id);
  change.Touch(lane);
}

std::vector<EndedNode> EndedNodes(const Books& books, const Lane& lane) {
  const int count = static_cast<int>(lane.record.nodes.size());
  std::vector<EndedNode> nodes;
  for (const db::TaskRecord& task : lane.attempt->tasks) {
    if (!task.end) return {};
    const int rank = task.node_rank;
    const std::string& agent = books.agents.at(lane.record.nodes[rank].agent_id).record.name;
    nodes.push_back({rank, count == 1 ? "" : absl::StrCat("node ", rank, " (", agent, ")"),
                     spec::GivesMetrics(lane.spec, rank), *task.end});
  }
  return nodes;
}

db::AttemptRecord CloseAttempt(Change& change, Lane& lane, const db::AttemptEnd& end) {
  for (const db::TaskRecord& task : lane.attempt->tasks) {
    if (!task.end) NoteStage(change, lane, task.node_rank, false);
    change.touched.tasks.insert(task.id);
  }
  db::EndAttempt(change.db, lane.attempt->attempt_id, end, change.now);
  change.Touch(lane);
  return *std::exchange(lane.attempt, std::nullopt);
}

}  // namespace benchlane::server
