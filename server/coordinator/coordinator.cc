#include "server/coordinator/coordinator.h"

#include "db/jobs.h"
#include "db/tokens.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/log/log.h"
#include "server/coordinator/owner.h"
#include "server/coordinator/wanted.h"

namespace benchlane::server {

Coordinator::Coordinator(db::Database& database, Settings settings, Listener listener)
    : database_(database), settings_(std::move(settings)), listener_(std::move(listener)) {}

absl::Status Coordinator::EnsureState() {
  if (state_) return absl::OkStatus();
  ASSIGN_OR_RETURN(state_,
                   database_.Get([&](db::Connection& db) { return LoadState(db, settings_); }));
  for (const auto& [id, agent] : state_->agents) RefreshOffer(agent);
  Publish({});
  has_published_ = true;
  unsettled_ = true;
  return absl::OkStatus();
}

absl::Status Coordinator::Apply(absl::FunctionRef<absl::Status(Transaction&)> body) {
  RETURN_IF_ERROR(EnsureState());
  Touched touched;
  absl::Status status = database_.Write([&](db::Connection& db) {
    Transaction txn{db, *state_, settings_, settings_.clock()};
    RETURN_IF_ERROR(body(txn));
    Settle(txn);
    touched = std::move(txn.touched);
    return absl::OkStatus();
  });
  if (!status.ok()) {
    state_.reset();
    ++failures_;
    return status;
  }
  unsettled_ = false;
  for (const int64_t id : touched.ended_jobs) settings_.vault.Erase(Vault::FileOfJob(id));
  Publish(touched.agents);
  listener_(touched);
  return status;
}

absl::StatusOr<v1::Job> Coordinator::Submit(const Submission& submission) {
  const std::lock_guard lock(mutex_);
  v1::Job job = submission.job;
  int64_t new_id = 0;
  const absl::Status stored = Apply([&](Transaction& txn) {
    int64_t id = db::FindJobByRequest(txn.db, job.user(), submission.request_id);
    if (id == 0) {
      job.set_created_at_ms(txn.now);
      id = db::InsertJob(txn.db, job, submission.request_id, submission.definition);
      RETURN_IF_ERROR(txn.db.error());
      new_id = id;
      if (submission.has_duet) db::LeaveOutOfTrends(txn.db, id);
      job.set_id(id);
      RETURN_IF_ERROR(KeepVariables(settings_, Vault::Of(job), submission.environment));
      db::Claim claim{0, id, job.user(), job.priority()};
      for (const db::NewCase& item : submission.cases) {
        claim.case_id = db::InsertCase(txn.db, id, item);
        CHECK(claim.demand.ParseFromString(item.demand));
        txn.state.scheduler.Enqueue(claim);
      }
      db::RecordEvent(txn.db, txn.now, job.user(),
                      job.origin_kind() == v1::ORIGIN_RETRY ? "retry" : "submit",
                      absl::StrCat("job ", id, " (", job.name(), ")"));
    }
    job = db::GetJob(txn.db, id).value_or(job);
    return absl::OkStatus();
  });
  if (!stored.ok() && new_id != 0) settings_.vault.Erase(Vault::FileOfJob(new_id));
  RETURN_IF_ERROR(stored);
  return job;
}

absl::StatusOr<v1::Job> Coordinator::Cancel(const v1::Token& caller, int64_t job_id) {
  const auto read_job = [&](db::Connection& db) { return db::GetJob(db, job_id); };
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(std::optional<v1::Job> job, database_.Get(read_job));
  if (!job) return NotFound("there is no job ", job_id);
  RETURN_IF_ERROR(CheckOwner(caller, job->user(), absl::StrCat("job ", job_id), "cancel it"));
  if (job->finished_at_ms() != 0 || job->cancelling()) return *job;
  if (job->origin_kind() == v1::ORIGIN_IMPORT)
    return Precondition("job ", job_id,
                        " is an import; once it has ended, `import --undo` takes it back");
  RETURN_IF_ERROR(Apply([&](Transaction& txn) {
    CancelJob(txn, job_id);
    db::RecordEvent(txn.db, txn.now, caller.name(), "cancel", absl::StrCat("job ", job_id));
    return absl::OkStatus();
  }));
  ASSIGN_OR_RETURN(job, database_.Get(read_job));
  return *job;
}

absl::Status Coordinator::ExplainWaits(std::vector<v1::Case>& cases) {
  std::map<int64_t, db::Claim> claims;
  RETURN_IF_ERROR(database_.Read([&](db::Connection& db) {
    for (const v1::Case& item : cases) {
      if (item.state() == v1::STATE_QUEUED) claims[item.id()] = db::GetClaim(db, item.id());
    }
    return absl::OkStatus();
  }));
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(EnsureState());
  std::map<std::string, std::string> reason_of_demand;
  for (v1::Case& item : cases) {
    if (item.state() == v1::STATE_RUNNING) DescribeRunning(item);
    const auto claim = claims.find(item.id());
    if (claim == claims.end()) continue;
    std::string& reason = reason_of_demand[claim->second.demand.SerializeAsString()];
    if (reason.empty()) {
      reason = state_->scheduler.WhyWaiting(claim->second) +
               pool_notes_.About(state_->scheduler.DemandOf(claim->second));
    }
    item.set_reason(item.reason().empty() ? reason
                                          : absl::StrCat(reason, " (after: ", item.reason(), ")"));
  }
  return absl::OkStatus();
}

void Coordinator::DescribeRunning(v1::Case& item) {
  item.clear_reason();
  const auto agents = state_->scheduler.AgentsOf(item.id());
  if (agents.empty()) return;
  const Lane& lane = *state_->agents.at(*agents.begin()).lanes.at(item.id());
  item.set_reason(WhyHeldUp(lane));
  if (lane.sequence.interim) *item.mutable_interim() = *lane.sequence.interim;
  if (lane.sequence.runs_planned > 0) item.set_runs_planned(lane.sequence.runs_planned);
}

std::string Coordinator::WhyHeldUp(const Lane& lane) {
  for (const db::LaneNode& node : lane.record.nodes) {
    const std::string& agent_id = node.agent_id;
    const AgentState& agent = state_->agents.at(agent_id);
    if (fleet_.PresenceOf(agent_id).session == 0) {
      return absl::StrCat("agent ", agent.record.name,
                          " is offline; the run counts as lost if it is away for ",
                          FormatSpan(settings_.lease));
    }
    if (lane.Prepares() && MustBeQuiet(*state_, agent)) {
      return "an exclusive case is measuring on its machine, and no build starts meanwhile";
    }
  }
  return lane.attempts.empty() ? "waiting for another case to prepare its workspace" : "";
}

bool Coordinator::Idle() {
  const std::lock_guard lock(mutex_);
  return state_ && state_->scheduler.idle();
}

absl::Status Coordinator::Tick(absl::Duration elapsed) {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(EnsureState());
  const Fleet::Lapses lapses = fleet_.Age(elapsed, settings_.lease);
  if (!lapses.unwatched.empty())
    listener_({.agents = {lapses.unwatched.begin(), lapses.unwatched.end()}});
  for (const auto& [id, was_online] : lapses.silent) {
    if (was_online && state_->agents.contains(id)) RefreshOffer(state_->agents.at(id));
  }
  RETURN_IF_ERROR(TendPools(elapsed, lapses));
  std::vector<AgentState*> expired;
  for (const auto& [id, was_online] : lapses.silent) {
    const auto agent = state_->agents.find(id);
    if (agent != state_->agents.end() && !agent->second.lanes.empty())
      expired.push_back(&agent->second);
  }
  if (expired.empty() && !unsettled_) return absl::OkStatus();
  return Apply([&](Transaction& txn) {
    for (AgentState* agent : expired) {
      const std::string reason = absl::StrCat("agent ", agent->record.name, " was away for over ",
                                              FormatSpan(settings_.lease));
      LogWarning(reason);
      LoseAllLanes(txn, *agent, reason);
    }
    return absl::OkStatus();
  });
}

}  // namespace benchlane::server
