#include "server/coordinator/lanes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "db/file_uses.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/runs.h"
#include "lib/base/text.h"
#include "lib/verdict/duet.h"
#include "server/coordinator/built_in_metrics.h"
#include "server/coordinator/images.h"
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

// Returns the run of one of them, or 0.
int64_t LoseAttempts(Transaction& txn, Lane& lane, const std::string& reason) {
  int64_t run_id = 0;
  while (!lane.attempts.empty())
    run_id = CloseAttempt(txn, lane, lane.attempts[0], {v1::STATE_LOST, reason}).run_id;
  return run_id;
}

bool MaySetAside(const Lane& lane, v1::RunKind kind) {
  return (kind == v1::RUN_KIND_MEASURE || kind == v1::RUN_KIND_PROFILE) && !lane.job.cancelling() &&
         !lane.spec.record_interference() && lane.set_aside < lane.spec.interference_budget();
}

void EndAttempt(Transaction& txn, Lane& lane, const db::AttemptRecord& open,
                const std::vector<EndedNode>& nodes) {
  db::AttemptEnd end = OutcomeOfAttempt(nodes);
  const bool prepares = lane.Prepares();
  if (end.state == v1::STATE_SUCCEEDED && !prepares && open.benchmarks.empty()) {
    db::InsertMetrics(txn.db, open.attempt_id, BuiltInMetrics(lane.spec, nodes));
  }
  if (IsSpoiled(end, nodes) && MaySetAside(lane, open.slot.kind) && !lane.PlaysDuet(open.slot)) {
    end.state = v1::STATE_LOST;
    end.reason = "set aside: " + end.disturbances[0];
    end.set_aside = true;
    ++lane.set_aside;
    CloseAttempt(txn, lane, open, end);
    return;
  }
  if (end.state == v1::STATE_CANCELLED && !lane.job.cancelling()) {
    if (lane.HasFailedRun()) {
      end.reason = "another side of its duet failed";
    } else {
      end.state = v1::STATE_LOST;  // As after a restore from a backup that lacks the cancel.
      end.reason = "its agent had stopped it";
    }
  }
  const db::AttemptRecord attempt = CloseAttempt(txn, lane, open, end);
  if (end.state == v1::STATE_LOST) {
    LoseAttempts(txn, lane, "another side of its duet was lost");
    return MoveCase(txn, lane, end.reason, attempt.run_id);
  }
  if (end.state == v1::STATE_CANCELLED) {
    if (lane.attempts.empty() && !lane.HasFailedRun()) EndCase(txn, lane, {v1::STATE_CANCELLED});
    return;
  }
  if (attempt.slot.repeat == spec::kPullPosition) PinImagesOfJob(txn, lane.job.id());
  if (prepares) return;
  lane.runs.push_back(ReadFinishedRun(txn.db, attempt));
  db::SetRunsDone(txn.db, lane.record.case_id, lane.runs.size());
}

// Why the lane can start no run, or "".
std::string WhyUnfit(const Lane& lane) {
  if (const std::string name = MissingSecret(lane.job.secrets(), lane.environment); !name.empty()) {
    return absl::StrCat("the server no longer has the secret ", name,
                        ", as after a restore; a retry takes it from your shell");
  }
  if (verdict::IsDuet(lane.spec) && lane.record.nodes[0].devices.devices(0).vendor() != "cpu") {
    return "a duet is for a CPU case, and this one was given an accelerator; add --vendor cpu";
  }
  return "";
}

Plan PlanLane(Transaction& txn, Lane& lane) {
  if (std::optional<Plan> pull = PlanPull(txn, lane)) return *std::move(pull);
  std::vector<WorkspaceState> workspaces;
  workspaces.reserve(lane.spec.variants_size());
  for (int variant = 0; variant < lane.spec.variants_size(); ++variant) {
    workspaces.push_back(WorkspaceOf(txn, lane, variant));
  }
  return PlanNext(lane.spec, lane.runs, workspaces, lane.record.token, &lane.sequence);
}

// True if that ends the lane.
bool Advance(Transaction& txn, Lane& lane) {
  const Plan plan = PlanLane(txn, lane);
  if (const auto* end = std::get_if<db::CaseEnd>(&plan); end != nullptr || lane.job.cancelling()) {
    EndCase(txn, lane, end != nullptr ? *end : db::CaseEnd{v1::STATE_CANCELLED});
    return true;
  }
  if (const std::string why = WhyUnfit(lane); !why.empty()) {
    EndCase(txn, lane, {v1::STATE_FAILED, why});
    return true;
  }
  const auto* slot = std::get_if<db::RunSlot>(&plan);
  if (slot == nullptr) return false;
  StartAttempt(txn, lane, *slot);
  for (int variant = 0; lane.PlaysDuet(*slot) && variant < lane.spec.variants_size(); ++variant) {
    if (variant != slot->variant) StartAttempt(txn, lane, {slot->kind, variant, slot->repeat});
  }
  return false;
}

// True if any ended, which may free the workspace that another waits for.
bool AdvanceIdleLanes(Transaction& txn) {
  Lanes idle;
  for (const std::string& id : txn.touched.agents) {
    const auto agent = txn.state.agents.find(id);
    if (agent == txn.state.agents.end()) continue;
    for (const auto& entry : agent->second.lanes) {
      if (entry.second->attempts.empty()) idle.insert(entry);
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

void EndTask(Transaction& txn, Lane& lane, const std::string& token, const TaskResult& result) {
  const RunningTask running = lane.TaskOf(token);
  db::AttemptRecord& attempt = lane.attempts[&running.attempt - lane.attempts.data()];
  RecordTask(txn, lane, attempt, running.task.node_rank, result);
  const std::vector<EndedNode> nodes = EndedNodes(txn.state, lane, attempt);
  if (!nodes.empty()) EndAttempt(txn, lane, attempt, nodes);
}

void LoseAllLanes(Transaction& txn, AgentState& agent, const std::string& reason) {
  for (const auto& [case_id, lane] : Lanes(agent.lanes))
    MoveCase(txn, *lane, reason, LoseAttempts(txn, *lane, reason));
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
