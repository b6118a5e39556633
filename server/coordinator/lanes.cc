#include "server/coordinator/lanes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "db/file_uses.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/runs.h"
#include "lib/base/text.h"
#include "server/coordinator/built_in_metrics.h"
#include "server/coordinator/lane_results.h"

namespace benchlane::server {
namespace {

void NoteIfEnded(Transaction& txn, const v1::Job& job) {
  if (job.finished_at_ms() == 0) return;
  db::DeletePins(txn.db, job.id());
  txn.state.scheduler.DropPins(job.id());
  txn.touched.ended_jobs.insert(job.id());
}

void ReleaseLane(Transaction& txn, const Lane& lane) {
  txn.Touch(lane);
  db::CloseLane(txn.db, lane.record.id);
  txn.state.scheduler.Release(lane.record.case_id);
  txn.state.Remove(lane);
}

void EndCase(Transaction& txn, const Lane& lane, const db::CaseEnd& end) {
  for (v1::Result& result : ResultsOfLane(lane, end.state)) {
    result.set_finished_at_ms(txn.now);
    result.set_agent(txn.state.agents.at(lane.record.nodes[0].agent_id).record.name);
    db::InsertResult(txn.db, lane.record.case_id, result);
  }
  NoteIfEnded(txn, db::EndCase(txn.db, lane.job.id(), lane.record.case_id, end, txn.now));
  ReleaseLane(txn, lane);
}

void MoveCase(Transaction& txn, const Lane& lane, const std::string& reason, int64_t run_id) {
  if (lane.job.cancelling()) return EndCase(txn, lane, {v1::STATE_CANCELLED});
  const int losses = db::RequeueCase(txn.db, lane.record.case_id, reason);
  if (losses >= txn.settings.max_losses) {
    return EndCase(txn, lane,
                   {v1::STATE_FAILED,
                    absl::StrCat("lost ", Count(losses, "time"), "; last: ", reason), run_id});
  }
  txn.state.scheduler.Enqueue(lane.claim);
  ReleaseLane(txn, lane);
}

bool MaySetAside(const Lane& lane) {
  const v1::RunKind kind = lane.attempt->slot.kind;
  return (kind == v1::RUN_KIND_MEASURE || kind == v1::RUN_KIND_PROFILE) && !lane.job.cancelling() &&
         !lane.spec.record_interference() && lane.set_aside < lane.spec.interference_budget();
}

void EndAttempt(Transaction& txn, Lane& lane, const std::vector<EndedNode>& nodes) {
  db::AttemptEnd end = OutcomeOfAttempt(nodes);
  const bool prepares = lane.attempt->slot.kind == v1::RUN_KIND_PREPARE;
  if (end.state == v1::STATE_SUCCEEDED && !prepares) {
    db::InsertMetrics(txn.db, lane.attempt->attempt_id, BuiltInMetrics(lane.spec, nodes));
  }
  if (IsSpoiled(end, nodes) && MaySetAside(lane)) {
    end.state = v1::STATE_LOST;
    end.reason = "set aside: " + end.disturbances[0];
    end.set_aside = true;
    ++lane.set_aside;
    CloseAttempt(txn, lane, end);
    return;
  }
  if (end.state == v1::STATE_CANCELLED && !lane.job.cancelling()) {
    end.state = v1::STATE_LOST;  // As after a restore from a backup that lacks the cancel.
    end.reason = "its agent had stopped it";
  }
  const db::AttemptRecord attempt = CloseAttempt(txn, lane, end);
  if (end.state == v1::STATE_LOST) return MoveCase(txn, lane, end.reason, attempt.run_id);
  if (end.state == v1::STATE_CANCELLED) return EndCase(txn, lane, {v1::STATE_CANCELLED});
  if (prepares) return;
  lane.runs.push_back({attempt.slot, attempt.run_id, end.state, end.reason,
                       db::GetRunSource(txn.db, attempt.run_id),
                       db::MetricsOfAttempt(txn.db, attempt.attempt_id), end.disturbances,
                       end.doubts});
  db::SetRunsDone(txn.db, lane.record.case_id, lane.runs.size());
}

// True if that ends the lane.
bool Advance(Transaction& txn, Lane& lane) {
  std::vector<WorkspaceState> workspaces;
  workspaces.reserve(lane.spec.variants_size());
  for (int variant = 0; variant < lane.spec.variants_size(); ++variant) {
    workspaces.push_back(WorkspaceOf(txn, lane, variant));
  }
  const Plan plan = PlanNext(lane.spec, lane.runs, workspaces, lane.record.token);
  if (const auto* end = std::get_if<db::CaseEnd>(&plan); end != nullptr || lane.job.cancelling()) {
    EndCase(txn, lane, end != nullptr ? *end : db::CaseEnd{v1::STATE_CANCELLED});
    return true;
  }
  if (const std::string name = MissingSecret(lane.job.secrets(), lane.environment); !name.empty()) {
    EndCase(
        txn, lane,
        {v1::STATE_FAILED, absl::StrCat("the server no longer has the secret ", name,
                                        ", as after a restore; a retry takes it from your shell")});
    return true;
  }
  if (const auto* slot = std::get_if<db::RunSlot>(&plan)) StartAttempt(txn, lane, *slot);
  return false;
}

// True if any ended, which may free the workspace that another waits for.
bool AdvanceIdleLanes(Transaction& txn) {
  Lanes idle;
  for (const std::string& id : txn.touched.agents) {
    const auto agent = txn.state.agents.find(id);
    if (agent == txn.state.agents.end()) continue;
    for (const auto& entry : agent->second.lanes) {
      if (!entry.second->attempt) idle.insert(entry);
    }
  }
  bool ended = false;
  for (const auto& [case_id, lane] : idle) ended |= Advance(txn, *lane);
  return ended;
}

void OpenLane(Transaction& txn, const Placement& placement) {
  db::LaneRecord record{0, placement.case_id, txn.settings.new_token(), placement.nodes};
  record.id = db::OpenLane(txn.db, record, txn.now);
  if (placement.pin) db::InsertPin(txn.db, *placement.pin);
  const std::shared_ptr<Lane> lane = LoadLane(txn.db, txn.settings, record);
  txn.state.Add(lane);
  for (const std::string& key : lane->workspaces) db::ReviveWorkspace(txn.db, key);
  db::MarkJobStarted(txn.db, lane->job.id(), txn.now);
  txn.Touch(*lane);
  Advance(txn, *lane);
}

}  // namespace

void EndTask(Transaction& txn, Lane& lane, int node_rank, const TaskResult& result) {
  RecordTask(txn, lane, node_rank, result);
  const std::vector<EndedNode> nodes = EndedNodes(txn.state, lane);
  if (!nodes.empty()) EndAttempt(txn, lane, nodes);
}

void LoseAllLanes(Transaction& txn, AgentState& agent, const std::string& reason) {
  for (const auto& [case_id, lane] : Lanes(agent.lanes)) {
    const int64_t run_id =
        lane->attempt ? CloseAttempt(txn, *lane, {v1::STATE_LOST, reason}).run_id : 0;
    MoveCase(txn, *lane, reason, run_id);
  }
}

void CancelJob(Transaction& txn, int64_t job_id) {
  db::MarkJobCancelling(txn.db, job_id);
  txn.state.scheduler.DropWaiting(job_id);
  NoteIfEnded(txn, db::CancelWaitingCases(txn.db, job_id, txn.now));
  txn.touched.jobs.insert(job_id);
  for (const auto& [id, agent] : txn.state.agents) {
    for (const auto& [case_id, lane] : agent.lanes) {
      if (lane->job.id() != job_id) continue;
      lane->job.set_cancelling(true);
      txn.Touch(*lane);
    }
  }
}

void Settle(Transaction& txn) {
  while (AdvanceIdleLanes(txn)) continue;
  while (txn.db.error().ok()) {
    const std::optional<Placement> placement = txn.state.scheduler.PlaceNext();
    if (!placement) break;
    OpenLane(txn, *placement);
  }
}

}  // namespace benchlane::server
