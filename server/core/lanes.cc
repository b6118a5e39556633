#include "server/core/lanes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "db/file_uses.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/runs.h"
#include "lib/base/text.h"
#include "server/core/built_in_metrics.h"
#include "server/core/lane_results.h"

namespace benchlane::server {
namespace {

void NoteIfEnded(Change& change, const v1::Job& job) {
  if (job.finished_at_ms() == 0) return;
  db::DeletePins(change.db, job.id());
  change.books.scheduler.DropPins(job.id());
  change.touched.ended_jobs.insert(job.id());
}

void ReleaseLane(Change& change, const Lane& lane) {
  change.Touch(lane);
  db::CloseLane(change.db, lane.record.id);
  change.books.scheduler.Release(lane.record.case_id);
  change.books.Remove(lane);
}

void EndCase(Change& change, const Lane& lane, const db::CaseEnd& end) {
  for (v1::Result& result : ResultsOfLane(change.db, lane, end.state)) {
    result.set_finished_at_ms(change.now);
    result.set_agent(change.books.agents.at(lane.record.nodes[0].agent_id).record.name);
    db::InsertResult(change.db, lane.record.case_id, result);
  }
  NoteIfEnded(change, db::EndCase(change.db, lane.job.id(), lane.record.case_id, end, change.now));
  ReleaseLane(change, lane);
}

void MoveCase(Change& change, const Lane& lane, const std::string& reason, int64_t run_id) {
  if (lane.job.cancelling()) return EndCase(change, lane, {v1::STATE_CANCELLED});
  const int losses = db::RequeueCase(change.db, lane.record.case_id, reason);
  if (losses >= change.settings.max_losses) {
    return EndCase(change, lane,
                   {v1::STATE_FAILED,
                    absl::StrCat("lost ", Count(losses, "time"), "; last: ", reason), run_id});
  }
  change.books.scheduler.Enqueue(lane.claim);
  ReleaseLane(change, lane);
}

bool MaySetAside(const Lane& lane) {
  const v1::RunKind kind = lane.attempt->slot.kind;
  return (kind == v1::RUN_KIND_MEASURE || kind == v1::RUN_KIND_PROFILE) && !lane.job.cancelling() &&
         !lane.spec.record_interference() && lane.set_aside < lane.spec.interference_budget();
}

void EndAttempt(Change& change, Lane& lane, const std::vector<EndedNode>& nodes) {
  db::AttemptEnd end = JudgeAttempt(nodes);
  const bool prepares = lane.attempt->slot.kind == v1::RUN_KIND_PREPARE;
  if (end.state == v1::STATE_SUCCEEDED && !prepares) {
    db::InsertMetrics(change.db, lane.attempt->attempt_id, BuiltInMetrics(lane.spec, nodes));
  }
  if (IsSpoiled(end, nodes) && MaySetAside(lane)) {
    end.state = v1::STATE_LOST;
    end.reason = "set aside: " + end.disturbances[0];
    ++lane.set_aside;
    CloseAttempt(change, lane, end);
    return;
  }
  if (end.state == v1::STATE_CANCELLED && !lane.job.cancelling()) {
    end.state = v1::STATE_LOST;  // As after a restore from a backup that lacks the cancel.
    end.reason = "its agent had stopped it";
  }
  const db::AttemptRecord attempt = CloseAttempt(change, lane, end);
  if (end.state == v1::STATE_LOST) return MoveCase(change, lane, end.reason, attempt.run_id);
  if (end.state == v1::STATE_CANCELLED) return EndCase(change, lane, {v1::STATE_CANCELLED});
  if (prepares) return;
  lane.runs.push_back({attempt.slot, attempt.run_id, end.state, end.reason,
                       db::GetRunSource(change.db, attempt.run_id),
                       db::MetricsOfAttempt(change.db, attempt.attempt_id), end.disturbances});
  db::SetRunsDone(change.db, lane.record.case_id, lane.runs.size());
}

// True if that ends the lane.
bool Advance(Change& change, Lane& lane) {
  std::vector<WorkspaceState> workspaces;
  workspaces.reserve(lane.spec.variants_size());
  for (int variant = 0; variant < lane.spec.variants_size(); ++variant) {
    workspaces.push_back(WorkspaceOf(change, lane, variant));
  }
  const Plan plan = PlanNext(lane.spec, lane.runs, workspaces, lane.record.token);
  if (const auto* end = std::get_if<db::CaseEnd>(&plan); end != nullptr || lane.job.cancelling()) {
    EndCase(change, lane, end != nullptr ? *end : db::CaseEnd{v1::STATE_CANCELLED});
    return true;
  }
  if (const std::string name = MissingSecret(lane.job.secrets(), lane.environment); !name.empty()) {
    EndCase(
        change, lane,
        {v1::STATE_FAILED, absl::StrCat("the server no longer has the secret ", name,
                                        ", as after a restore; a retry takes it from your shell")});
    return true;
  }
  if (const auto* slot = std::get_if<db::RunSlot>(&plan)) StartAttempt(change, lane, *slot);
  return false;
}

// True if any ended, which may free the workspace that another waits for.
bool AdvanceIdleLanes(Change& change) {
  Lanes idle;
  for (const std::string& id : change.touched.agents) {
    const auto agent = change.books.agents.find(id);
    if (agent == change.books.agents.end()) continue;
    for (const auto& entry : agent->second.lanes) {
      if (!entry.second->attempt) idle.insert(entry);
    }
  }
  bool ended = false;
  for (const auto& [case_id, lane] : idle) ended |= Advance(change, *lane);
  return ended;
}

void OpenLane(Change& change, const Placement& placement) {
  db::LaneRecord record{0, placement.case_id, change.settings.new_token(), placement.nodes};
  record.id = db::OpenLane(change.db, record, change.now);
  if (placement.pin) db::InsertPin(change.db, *placement.pin);
  const std::shared_ptr<Lane> lane = LoadLane(change.db, change.settings, record);
  change.books.Add(lane);
  for (const std::string& key : lane->workspaces) db::ReviveWorkspace(change.db, key);
  db::MarkJobStarted(change.db, lane->job.id(), change.now);
  change.Touch(*lane);
  Advance(change, *lane);
}

}  // namespace

void EndTask(Change& change, Lane& lane, int node_rank, const TaskReport& report) {
  RecordTask(change, lane, node_rank, report);
  const std::vector<EndedNode> nodes = EndedNodes(change.books, lane);
  if (!nodes.empty()) EndAttempt(change, lane, nodes);
}

void LoseAllLanes(Change& change, AgentBook& agent, const std::string& reason) {
  for (const auto& [case_id, lane] : Lanes(agent.lanes)) {
    const int64_t run_id =
        lane->attempt ? CloseAttempt(change, *lane, {v1::STATE_LOST, reason}).run_id : 0;
    MoveCase(change, *lane, reason, run_id);
  }
}

void CancelJob(Change& change, int64_t job_id) {
  db::MarkJobCancelling(change.db, job_id);
  change.books.scheduler.DropWaiting(job_id);
  NoteIfEnded(change, db::CancelWaitingCases(change.db, job_id, change.now));
  change.touched.jobs.insert(job_id);
  for (const auto& [id, agent] : change.books.agents) {
    for (const auto& [case_id, lane] : agent.lanes) {
      if (lane->job.id() != job_id) continue;
      lane->job.set_cancelling(true);
      change.Touch(*lane);
    }
  }
}

void Settle(Change& change) {
  while (AdvanceIdleLanes(change)) continue;
  while (change.db.error().ok()) {
    const std::optional<Placement> placement = change.books.scheduler.PlaceNext();
    if (!placement) break;
    OpenLane(change, *placement);
  }
}

}  // namespace benchlane::server
