#include "server/coordinator/attempts.h"

#include <algorithm>

#include "db/facts.h"
#include "db/observations.h"
#include "db/results.h"
#include "db/runs.h"
#include "lib/spec/lane.h"
#include "server/coordinator/images.h"

namespace benchlane::server {
namespace {

bool IsWorkspaceBusy(const AgentState& agent, const std::string& key, bool ready) {
  return std::ranges::any_of(agent.lanes, [&](const auto& entry) {
    const Lane& other = *entry.second;
    if (other.Pulls()) return false;
    if (other.Prepares()) return other.workspaces[other.attempts[0].slot.variant] == key;
    // Word that a workspace is missing can come after another lane has prepared it anew. Starting
    // over would take the build from under that lane's measurements.
    return !ready && (!other.attempts.empty() || !other.runs.empty()) &&
           std::ranges::count(other.workspaces, key) != 0;
  });
}

// The stage that the lane would run next there. A job that resumes goes back to its stage once.
int NextStage(Transaction& txn, const Lane& lane, const std::string& agent_id,
              const std::string& key) {
  const db::Stages stages = db::GetStages(txn.db, agent_id, key);
  if (lane.spec.from_stage().empty()) return stages.only_to_resume ? 0 : stages.done;
  if (db::HasRunAStage(txn.db, lane.job.id(), agent_id, key)) return stages.done;
  return std::min(stages.done, FirstStage(lane.spec));
}

// A stage that did not finish leaves the tree in no known state, so unless a user asks to resume,
// all stages run again.
void NoteStage(Transaction& txn, const Lane& lane, int node_rank, bool succeeded) {
  if (!lane.Prepares() || lane.Pulls()) return;
  const db::RunSlot& slot = lane.attempts[0].slot;
  const v1::VariantSpec& variant = lane.spec.variants(slot.variant);
  const std::string& key = lane.workspaces[slot.variant];
  db::SetStages(
      txn.db, lane.record.nodes[node_rank].agent_id, key,
      {slot.repeat + (succeeded ? 1 : 0), !succeeded || key != WorkspaceKey(lane, variant)},
      WorkdirOf(variant));
}

// Nodes may each have a workdir of their own, and then no one commit describes the run.
void NoteSource(Transaction& txn, const db::AttemptRecord& attempt, v1::Source source) {
  if (std::ranges::any_of(attempt.tasks, [](const auto& task) { return task.end.has_value(); })) {
    const v1::Source other = db::GetRunSource(txn.db, attempt.run_id);
    source.set_dirty(source.dirty() || other.dirty() || source.commit() != other.commit());
  }
  db::SetRunSource(txn.db, attempt.run_id, source);
}

}  // namespace

WorkspaceState WorkspaceOf(Transaction& txn, const Lane& lane, int variant) {
  WorkspaceState state;
  const int stages = lane.spec.variants(variant).prepare_size();
  if (stages == 0 || !lane.runs.empty()) return state;
  const std::string& key = lane.workspaces[variant];
  state.stages_done = stages;
  for (const db::LaneNode& node : lane.record.nodes) {
    const int done = NextStage(txn, lane, node.agent_id, key);
    state.stages_done = std::min(state.stages_done, done);
    state.busy |= IsWorkspaceBusy(txn.state.agents.at(node.agent_id), key, done >= stages);
    if (const auto failed = db::FindFailedStage(txn.db, lane.job.id(), node.agent_id, key)) {
      state.failed = {{v1::RUN_KIND_PREPARE, variant, failed->slot.repeat},
                      failed->run_id,
                      failed->state,
                      failed->reason};
    }
  }
  return state;
}

void StartAttempt(Transaction& txn, Lane& lane, const db::RunSlot& slot) {
  const v1::VariantSpec& variant = lane.spec.variants(slot.variant);
  const bool pulls = slot.repeat == spec::kPullPosition;
  const std::string key =
      pulls ? PullKey(variant.command().image()) : lane.workspaces[slot.variant];
  const bool prepares = slot.kind == v1::RUN_KIND_PREPARE && !pulls;
  std::map<int, std::string> tokens;
  for (int rank = 0; rank < std::ssize(lane.record.nodes); ++rank) {
    const std::string& agent_id = lane.record.nodes[rank].agent_id;
    if (prepares && NextStage(txn, lane, agent_id, key) != slot.repeat) continue;
    if (prepares && !variant.workdir().empty()) {
      db::ForgetOtherBuilds(txn.db, agent_id, key, WorkdirOf(variant));
    }
    tokens[rank] = txn.settings.new_token();
  }
  const std::string stage = pulls      ? spec::kPullName
                            : prepares ? variant.prepare(slot.repeat).name()
                                       : "";
  v1::Command command = lane.CommandOf(slot);
  if (slot.kind == v1::RUN_KIND_WARMUP || slot.kind == v1::RUN_KIND_MEASURE)
    *command.mutable_benchmarks() = lane.sequence.benchmarks;
  lane.attempts.push_back(
      db::StartAttempt(txn.db,
                       {lane.job.id(), lane.record.case_id, lane.record.id, slot, variant.name(),
                        stage, key, lane.SourceOf(variant), command},
                       tokens, txn.now));
  txn.Touch(lane);
}

void OpenRendezvous(Transaction& txn, Lane& lane, int first_port) {
  lane.attempts[0].first_port = first_port;
  db::SetFirstPort(txn.db, lane.attempts[0].attempt_id, first_port);
  txn.Touch(lane);
}

void RecordTask(Transaction& txn, const Lane& lane, db::AttemptRecord& attempt, int node_rank,
                const TaskResult& result) {
  db::TaskRecord& task = *std::ranges::find(attempt.tasks, node_rank, &db::TaskRecord::node_rank);
  if (result.source) NoteSource(txn, attempt, *result.source);
  task.end = result.end;
  db::EndTask(txn.db, task.id, result.end, result.log_tail, result.success);
  for (const db::Output& output : result.outputs) db::InsertOutput(txn.db, task.id, output);
  db::InsertMetrics(txn.db, attempt.attempt_id, result.metrics);
  db::SetReportedFacts(txn.db, task.id, result.facts);
  db::InsertTelemetry(txn.db, task.id, result.telemetry);
  for (const v1::Profile& profile : result.profiles) {
    db::InsertProfile(txn.db, lane.job.id(), task.id, profile);
  }
  NoteStage(txn, lane, node_rank, result.end.state() == v1::STATE_SUCCEEDED);
  if (result.workspace_missing) {
    db::SetStages(txn.db, lane.record.nodes[node_rank].agent_id,
                  lane.workspaces[attempt.slot.variant], {});
  }
  txn.touched.tasks.insert(task.id);
  txn.Touch(lane);
}

std::vector<EndedNode> EndedNodes(const State& state, const Lane& lane,
                                  const db::AttemptRecord& attempt) {
  const int count = static_cast<int>(lane.record.nodes.size());
  std::vector<EndedNode> nodes;
  for (const db::TaskRecord& task : attempt.tasks) {
    if (!task.end) return {};
    const int rank = task.node_rank;
    const std::string& agent = state.agents.at(lane.record.nodes[rank].agent_id).record.name;
    nodes.push_back({rank, count == 1 ? "" : absl::StrCat("node ", rank, " (", agent, ")"),
                     spec::GivesMetrics(lane.spec, rank), *task.end});
  }
  return nodes;
}

db::AttemptRecord CloseAttempt(Transaction& txn, Lane& lane, const db::AttemptRecord& attempt,
                               const db::AttemptEnd& end) {
  for (const db::TaskRecord& task : attempt.tasks) {
    if (!task.end) NoteStage(txn, lane, task.node_rank, false);
    txn.touched.tasks.insert(task.id);
  }
  const int64_t now = lane.Pulls() ? EndOfPull(txn, lane) : txn.now;
  db::EndAttempt(txn.db, attempt.attempt_id, end, now);
  txn.Touch(lane);
  db::AttemptRecord closed = attempt;
  closed.state = end.state;
  closed.reason = end.reason;
  closed.disturbances = end.disturbances;
  closed.doubts = end.doubts;
  closed.finished_at_ms = now;
  std::erase_if(lane.attempts,
                [&](const auto& each) { return each.attempt_id == closed.attempt_id; });
  return closed;
}

}  // namespace benchlane::server
