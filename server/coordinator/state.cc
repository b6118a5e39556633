#include "server/coordinator/state.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "db/database.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/runs.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/verdict/duet.h"
#include "re2/re2.h"
#include "server/coordinator/images.h"
#include "server/verdicts/stored_jobs.h"

namespace benchlane::server {
namespace {

// These differ from one terminal to the next, and mean nothing to a build.
const LazyRE2 kSessionVariable = {
    "_|(OLD)?PWD|SHLVL|STY|WINDOW(ID)?|DISPLAY|COLUMNS|LINES|GPG_TTY|"
    "(TERM|TMUX|SSH_|XDG_SESSION|DBUS_|VSCODE_|GNOME_|ITERM_|KITTY_|KONSOLE_|WT_).*"};

}  // namespace

// Two lanes share a workspace when its stages would receive the same in both.
std::string WorkspaceKey(const Lane& lane, const v1::VariantSpec& variant) {
  Sha256 hash;
  const auto add = [&](const std::string& part) { hash.Add(absl::StrCat(part.size(), ":", part)); };
  const v1::Source& source = lane.SourceOf(variant);
  const std::string snapshot =
      source.git_url().empty() ? source.manifest() : source.git_url() + " " + source.commit();
  // Without a snapshot nothing says that the inputs are the same as for an earlier job.
  add(snapshot.empty() ? absl::StrCat(lane.job.id(), " ", lane.job.created_at_ms()) : snapshot);
  add(variant.workdir());
  add(variant.command().setup());
  if (!variant.command().image().empty()) add(variant.command().image_digest());
  for (const v1::Stage& stage : variant.prepare()) add(stage.SerializeAsString());
  if (!variant.prepare().empty() && lane.DeviceCount() > 0) {
    add(lane.record.nodes[0].devices.devices(0).model());  // Builds look at the device.
  }
  for (const v1::Binding& variable : lane.environment.variables()) {
    if (!RE2::FullMatch(variable.name(), *kSessionVariable)) add(variable.SerializeAsString());
  }
  if (!lane.job.secrets().empty()) add(lane.environment.secrets_digest());
  return hash.Finish().substr(0, 32);
}

void ChooseWorkspaces(db::Connection& db, Lane& lane) {
  lane.workspaces.clear();
  if (!lane.spec.from_stage().empty())
    lane.workspaces = db::ResumedWorkspaces(db, lane.record.case_id);
  if (!lane.workspaces.empty()) return;
  for (const v1::VariantSpec& variant : lane.spec.variants())
    lane.workspaces.push_back(WorkspaceKey(lane, variant));
}

const v1::Command& Lane::CommandOf(const db::RunSlot& slot) const {
  if (slot.repeat == spec::kPullPosition) return pulls[slot.variant];
  const v1::VariantSpec& variant = spec.variants(slot.variant);
  if (slot.kind == v1::RUN_KIND_PREPARE) return variant.prepare(slot.repeat).command();
  return slot.kind == v1::RUN_KIND_PROFILE ? variant.profile() : variant.command();
}

const v1::Source& Lane::SourceOf(const v1::VariantSpec& variant) const {
  return variant.has_source() ? variant.source() : job.source();
}

int Lane::DeviceCount() const {
  return static_cast<int>(record.nodes.size()) * record.nodes[0].devices.devices_size();
}

int Lane::RankOf(const std::string& agent_id) const {
  return static_cast<int>(std::ranges::find(record.nodes, agent_id, &db::LaneNode::agent_id) -
                          record.nodes.begin());
}

std::vector<RunningTask> Lane::RunningOn(const std::string& agent_id) const {
  std::vector<RunningTask> running;
  for (const db::AttemptRecord& attempt : attempts) {
    const db::TaskRecord* task = attempt.TaskOn(RankOf(agent_id));
    if (task != nullptr && !task->end) running.push_back({attempt, *task});
  }
  return running;
}

RunningTask Lane::TaskOf(const std::string& token) const {
  const auto find = [&](const db::AttemptRecord& attempt) {
    return std::ranges::find(attempt.tasks, token, &db::TaskRecord::token);
  };
  const auto attempt = std::ranges::find_if(
      attempts, [&](const db::AttemptRecord& each) { return find(each) != each.tasks.end(); });
  CHECK(attempt != attempts.end());
  return {*attempt, *find(*attempt)};
}

bool Lane::PlaysDuet(const db::RunSlot& slot) const {
  return verdict::IsDuet(spec) &&
         (slot.kind == v1::RUN_KIND_WARMUP || slot.kind == v1::RUN_KIND_MEASURE);
}

bool Lane::HasFailedRun() const {
  return std::ranges::any_of(
      runs, [](const FinishedRun& run) { return run.state != v1::STATE_SUCCEEDED; });
}

bool Lane::Gathering() const {
  return !attempts.empty() && record.nodes.size() > 1 && !Prepares() && attempts[0].first_port == 0;
}

std::shared_ptr<Lane> AgentState::FindLaneOfTask(const std::string& token) const {
  for (const auto& [case_id, lane] : lanes) {
    for (const RunningTask& running : lane->RunningOn(record.id)) {
      if (running.task.token == token) return lane;
    }
  }
  return nullptr;
}

AgentState& State::PutAgent(const db::AgentRecord& record) {
  AgentState& agent = agents[record.id];
  agents_by_boot.erase({agent.record.boot_id, record.id});
  agents_by_boot.emplace(record.boot_id, record.id);
  agent.record = record;
  return agent;
}

void State::RemoveAgent(const std::string& id) {
  agents_by_boot.erase({agents.at(id).record.boot_id, id});
  agents.erase(id);
}

void State::Add(const std::shared_ptr<Lane>& lane) {
  const int64_t case_id = lane->record.case_id;
  for (const db::LaneNode& node : lane->record.nodes) agents[node.agent_id].lanes[case_id] = lane;
}

void State::Remove(const Lane& lane) {
  const int64_t case_id = lane.record.case_id;
  for (const db::LaneNode& node : lane.record.nodes) agents.at(node.agent_id).lanes.erase(case_id);
}

std::vector<const AgentState*> State::AgentsOnMachineOf(const AgentState& agent) const {
  const std::string& boot_id = agent.record.boot_id;
  std::vector<const AgentState*> found;
  for (auto entry = agents_by_boot.lower_bound({boot_id, ""});
       entry != agents_by_boot.end() && entry->first == boot_id; ++entry) {
    found.push_back(&agents.at(entry->second));
  }
  return found;
}

void Transaction::Touch(const Lane& lane) {
  touched.jobs.insert(lane.job.id());
  for (const db::LaneNode& node : lane.record.nodes) touched.agents.insert(node.agent_id);
  if (!lane.spec.resources().exclusive()) return;
  for (const db::LaneNode& node : lane.record.nodes) {
    for (const AgentState* agent : state.AgentsOnMachineOf(state.agents.at(node.agent_id)))
      touched.agents.insert(agent->record.id);
  }
}

std::string WorkdirOf(const v1::VariantSpec& variant) {
  return variant.workdir().empty() ? "" : (fs::path(variant.workdir()) / "").lexically_normal();
}

absl::Status KeepVariables(const Settings& settings, const Vault::Owner& owner,
                           const disk::Variables& variables) {
  if (!settings.is_private && (!variables.variables().empty() || variables.has_shell())) {
    return Invalid("only a private server takes the submitter's environment");
  }
  return settings.vault.Keep(owner, variables);
}

FinishedRun ReadFinishedRun(db::Connection& db, const db::AttemptRecord& attempt) {
  // The server's clock may have been set meanwhile, and the agent's cannot.
  absl::Duration took = absl::Milliseconds(attempt.finished_at_ms - attempt.started_at_ms);
  for (const db::TaskRecord& task : attempt.tasks)
    took = std::max(took, absl::Nanoseconds(task.end ? task.end->wall_ns() : 0));
  return {attempt.slot,
          attempt.run_id,
          attempt.state,
          attempt.reason,
          db::GetRunSource(db, attempt.run_id),
          db::MetricsOfAttempt(db, attempt.attempt_id),
          attempt.disturbances,
          attempt.doubts,
          took,
          attempt.benchmarks};
}

std::shared_ptr<Lane> LoadLane(db::Connection& db, const Settings& settings,
                               const db::LaneRecord& record) {
  Lane lane{record, db::GetClaim(db, record.case_id)};
  lane.job = db::GetJob(db, lane.claim.job_id).value_or(v1::Job());
  lane.spec = db::GetCaseSpec(db, record.case_id);
  if (settings.is_private || !lane.job.secrets().empty()) {
    lane.environment = settings.vault.Read(Vault::Of(lane.job));
  }
  PinImages(db, lane);
  ChooseWorkspaces(db, lane);
  for (const db::AttemptRecord& attempt : db::AttemptsOfLane(db, record.id)) {
    if (attempt.state == v1::STATE_RUNNING) {
      lane.attempts.push_back(attempt);
    } else if (attempt.state == v1::STATE_LOST) {
      ++lane.set_aside;  // Any other loss ends the lane.
    } else if (attempt.slot.kind != v1::RUN_KIND_PREPARE && attempt.state != v1::STATE_CANCELLED) {
      lane.runs.push_back(ReadFinishedRun(db, attempt));
    }
  }
  if (lane.job.origin_kind() == v1::ORIGIN_EXTEND && lane.job.parent_id() != 0) {
    absl::StatusOr<verdict::JobData> extended =
        ReadJobData(db, lane.job.parent_id(), db::NumberOfCase(db, record.case_id));
    if (extended.ok() && !extended->cases().empty())
      lane.sequence.earlier = extended->ResultsOf(extended->cases()[0]);
  }
  return std::make_shared<Lane>(std::move(lane));
}

State LoadState(db::Connection& db, const Settings& settings) {
  State state;
  state.last_task_of_snapshot = db::LastTaskOfSnapshot(db);
  for (const db::AgentRecord& agent : db::ListAgents(db)) state.PutAgent(agent);
  for (const db::Pin& pin : db::ListPins(db)) state.scheduler.AddPin(pin);
  for (const db::LaneRecord& record : db::OpenLanes(db)) {
    const std::shared_ptr<Lane> lane = LoadLane(db, settings, record);
    state.Add(lane);
    state.scheduler.Hold(lane->claim, record.nodes);
  }
  db::ForEachWaitingCase(db, [&](const db::Claim& claim) { state.scheduler.Enqueue(claim); });
  return state;
}

}  // namespace benchlane::server
