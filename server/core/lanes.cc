#include "server/core/lanes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "db/jobs.h"
#include "db/results.h"
#include "lib/base/text.h"

namespace benchlane::server {
namespace {

void Touch(Change& change, const Lane& lane) {
  change.touched.jobs.insert(lane.job.id());
  change.touched.agents.insert(lane.record.agent_id);
}

void NoteIfEnded(Change& change, const v1::Job& job) {
  if (job.finished_at_ms() == 0) return;
  db::DeletePins(change.db, job.id());
  change.books.scheduler.DropPins(job.id());
  change.touched.ended_jobs.insert(job.id());
}

void ReleaseLane(Change& change, AgentBook& agent, Lane& lane) {
  Touch(change, lane);
  const int64_t case_id = lane.record.case_id;
  db::CloseLane(change.db, lane.record.id);
  change.books.scheduler.Release(case_id);
  agent.lanes.erase(case_id);
}

void StoreResults(Change& change, const AgentBook& agent, const Lane& lane) {
  for (v1::Result& result : SummariseCase(lane.spec, lane.runs)) {
    result.set_job_id(lane.job.id());
    result.set_name(lane.job.name());
    *result.mutable_params() = lane.spec.params();
    result.set_finished_at_ms(change.now);
    result.set_agent(agent.record.name);
    for (std::string& note : db::NotesOfMeasurements(change.db, lane.record.id, result.variant())) {
      result.add_notes(std::move(note));
    }
    result.set_device_model(lane.record.devices.devices(0).model());
    result.set_devices(lane.record.devices.devices_size());
    db::InsertResult(change.db, lane.record.case_id, result);
  }
}

void EndCase(Change& change, AgentBook& agent, Lane& lane, const db::CaseEnd& end) {
  if (end.state == v1::STATE_SUCCEEDED) StoreResults(change, agent, lane);
  NoteIfEnded(change, db::EndCase(change.db, lane.job.id(), lane.record.case_id, end, change.now));
  ReleaseLane(change, agent, lane);
}

// Records the end of the lane's task, which leaves the lane idle.
db::AttemptRecord CloseTask(Change& change, Lane& lane, const db::AttemptEnd& end) {
  db::AttemptRecord task = *std::exchange(lane.task, std::nullopt);
  db::EndAttempt(change.db, task, end, change.now);
  if (task.slot.kind == v1::RUN_KIND_PREPARE) {
    // A stage that did not finish leaves the tree in no known state, so all stages run again.
    db::SetStagesDone(change.db, lane.record.agent_id, lane.workspaces[task.slot.variant],
                      end.state == v1::STATE_SUCCEEDED ? task.slot.repeat + 1 : 0,
                      WorkdirOf(lane.spec.variants(task.slot.variant)));
  }
  change.touched.tasks.insert(task.task_id);
  Touch(change, lane);
  return task;
}

void MoveCase(Change& change, AgentBook& agent, Lane& lane, const std::string& reason,
              int64_t run_id) {
  if (lane.job.cancelling()) return EndCase(change, agent, lane, {v1::STATE_CANCELLED});
  const int losses = db::RequeueCase(change.db, lane.record.case_id, reason);
  if (losses >= change.settings.max_losses) {
    return EndCase(change, agent, lane,
                   {v1::STATE_FAILED,
                    absl::StrCat("lost ", Count(losses, "time"), "; last: ", reason), run_id});
  }
  change.books.scheduler.Enqueue(lane.claim);
  ReleaseLane(change, agent, lane);
}

WorkspaceState WorkspaceOf(Change& change, const AgentBook& agent, const Lane& lane, int variant) {
  WorkspaceState state;
  if (lane.spec.variants(variant).prepare().empty() || !lane.runs.empty()) return state;
  const std::string& key = lane.workspaces[variant];
  state.stages_done = db::StagesDone(change.db, agent.record.id, key);
  const bool ready = state.stages_done >= lane.spec.variants(variant).prepare_size();
  state.busy = std::ranges::any_of(agent.lanes, [&](const auto& entry) {
    const Lane& other = entry.second;
    if (other.task && other.task->slot.kind == v1::RUN_KIND_PREPARE) {
      return other.workspaces[other.task->slot.variant] == key;
    }
    // Word that a workspace is missing can come after another lane has prepared it anew. Starting
    // over would take the build from under that lane's measurements.
    return !ready && (other.task || !other.runs.empty()) &&
           std::ranges::count(other.workspaces, key) != 0;
  });
  if (const auto failed = db::FindFailedStage(change.db, lane.job.id(), agent.record.id, key)) {
    state.failed = {{v1::RUN_KIND_PREPARE, variant, failed->slot.repeat},
                    failed->run_id,
                    failed->state,
                    failed->reason};
  }
  return state;
}

void StartRun(Change& change, Lane& lane, const db::RunSlot& slot) {
  const v1::VariantSpec& variant = lane.spec.variants(slot.variant);
  const std::string stage =
      slot.kind == v1::RUN_KIND_PREPARE ? variant.prepare(slot.repeat).name() : "";
  if (!stage.empty() && !variant.workdir().empty()) {
    db::ForgetOtherBuilds(change.db, lane.record.agent_id, lane.workspaces[slot.variant],
                          WorkdirOf(variant));
  }
  lane.task = db::StartAttempt(
      change.db,
      {lane.job.id(), lane.record.case_id, lane.record.id, slot, variant.name(), stage,
       lane.workspaces[slot.variant], lane.SourceOf(variant), lane.CommandOf(slot)},
      change.settings.new_token(), change.now);
  Touch(change, lane);
}

void Advance(Change& change, AgentBook& agent, Lane& lane) {
  std::vector<WorkspaceState> workspaces;
  workspaces.reserve(lane.spec.variants_size());
  for (int variant = 0; variant < lane.spec.variants_size(); ++variant) {
    workspaces.push_back(WorkspaceOf(change, agent, lane, variant));
  }
  const Plan plan = PlanNext(lane.spec, lane.runs, workspaces, lane.record.token);
  if (const auto* end = std::get_if<db::CaseEnd>(&plan)) {
    EndCase(change, agent, lane, *end);
  } else if (lane.job.cancelling()) {
    EndCase(change, agent, lane, {v1::STATE_CANCELLED});
  } else if (const auto* slot = std::get_if<db::RunSlot>(&plan)) {
    StartRun(change, lane, *slot);
  }
}

void AdvanceIdleLanes(Change& change, AgentBook& agent) {
  // A lane that ends may free the workspace that an earlier one waits for.
  for (size_t before = 0; std::exchange(before, agent.lanes.size()) != agent.lanes.size();) {
    for (auto next = agent.lanes.begin(); next != agent.lanes.end();) {
      Lane& lane = (next++)->second;
      if (!lane.task) Advance(change, agent, lane);
    }
  }
}

void OpenLane(Change& change, const Placement& placement) {
  AgentBook& agent = change.books.agents.at(placement.agent_id);
  db::LaneRecord record{0, placement.case_id, change.settings.new_token(), placement.agent_id,
                        placement.devices};
  record.id = db::OpenLane(change.db, record, agent.record.machine.host(), change.now);
  if (placement.pin) db::InsertPin(change.db, *placement.pin);
  Lane& lane = agent.lanes[placement.case_id] = LoadLane(change.db, change.settings, record);
  db::MarkJobStarted(change.db, lane.job.id(), change.now);
  Touch(change, lane);
  Advance(change, agent, lane);
}

}  // namespace

void EndTask(Change& change, AgentBook& agent, Lane& lane, const TaskReport& report) {
  db::AttemptEnd end = report.end;
  if (end.state == v1::STATE_CANCELLED && !lane.job.cancelling()) {
    end.state = v1::STATE_LOST;  // As after a restore from a backup that lacks the cancel.
    end.reason = "its agent had stopped it";
  }
  const db::AttemptRecord task = CloseTask(change, lane, end);
  for (const db::Output& output : report.outputs) db::InsertOutput(change.db, task.task_id, output);
  db::InsertMetrics(change.db, task.attempt_id, report.metrics);
  if (report.source) db::SetRunSource(change.db, task.run_id, *report.source);
  if (report.workspace_missing) {
    db::SetStagesDone(change.db, agent.record.id, lane.workspaces[task.slot.variant], 0);
  }
  if (end.state == v1::STATE_LOST) {
    return MoveCase(change, agent, lane, end.reason, task.run_id);
  }
  if (end.state == v1::STATE_CANCELLED) return EndCase(change, agent, lane, {v1::STATE_CANCELLED});
  if (task.slot.kind == v1::RUN_KIND_PREPARE) return;
  lane.runs.push_back({task.slot, task.run_id, end.state, end.reason,
                       db::GetRunSource(change.db, task.run_id),
                       db::MetricsOfAttempt(change.db, task.attempt_id)});
  db::SetRunsDone(change.db, lane.record.case_id, lane.runs.size());
}

void LoseLane(Change& change, AgentBook& agent, Lane& lane, const std::string& reason) {
  const int64_t run_id = lane.task ? CloseTask(change, lane, {v1::STATE_LOST, reason}).run_id : 0;
  MoveCase(change, agent, lane, reason, run_id);
}

void LoseAllLanes(Change& change, AgentBook& agent, const std::string& reason) {
  while (!agent.lanes.empty()) LoseLane(change, agent, agent.lanes.begin()->second, reason);
}

void CancelJob(Change& change, int64_t job_id) {
  db::MarkJobCancelling(change.db, job_id);
  change.books.scheduler.DropWaiting(job_id);
  NoteIfEnded(change, db::CancelWaitingCases(change.db, job_id, change.now));
  change.touched.jobs.insert(job_id);
  for (auto& [id, agent] : change.books.agents) {
    for (auto& [case_id, lane] : agent.lanes) {
      if (lane.job.id() != job_id) continue;
      lane.job.set_cancelling(true);
      Touch(change, lane);
    }
  }
}

void Settle(Change& change) {
  for (const std::string& id : change.touched.agents) {
    const auto agent = change.books.agents.find(id);
    if (agent != change.books.agents.end()) AdvanceIdleLanes(change, agent->second);
  }
  while (change.db.error().ok()) {
    const std::optional<Placement> placement = change.books.scheduler.PlaceNext();
    if (!placement) break;
    OpenLane(change, *placement);
  }
}

}  // namespace benchlane::server
