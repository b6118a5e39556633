#include "server/core/books.h"

#include "absl/strings/str_cat.h"
#include "db/database.h"
#include "db/jobs.h"
#include "db/results.h"
#include "lib/base/hash.h"
#include "re2/re2.h"

namespace benchlane::server {
namespace {

// These differ from one terminal to the next, and mean nothing to a build.
const LazyRE2 kSessionVariable = {
    "_|(OLD)?PWD|SHLVL|STY|WINDOW(ID)?|DISPLAY|COLUMNS|LINES|GPG_TTY|"
    "(TERM|TMUX|SSH_|XDG_SESSION|DBUS_|VSCODE_|GNOME_|ITERM_|KITTY_|KONSOLE_|WT_).*"};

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
  for (const v1::Stage& stage : variant.prepare()) add(stage.SerializeAsString());
  if (!variant.prepare().empty() && !lane.record.devices.devices().empty()) {
    add(lane.record.devices.devices(0).model());  // Builds look at the device.
  }
  for (const v1::Binding& variable : lane.environment.variables()) {
    if (!RE2::FullMatch(variable.name(), *kSessionVariable)) add(variable.SerializeAsString());
  }
  return hash.Finish().substr(0, 32);
}

}  // namespace

const v1::Command& Lane::CommandOf(const db::RunSlot& slot) const {
  const v1::VariantSpec& variant = spec.variants(slot.variant);
  return slot.kind == v1::RUN_KIND_PREPARE ? variant.prepare(slot.repeat).command()
                                           : variant.command();
}

const v1::Source& Lane::SourceOf(const v1::VariantSpec& variant) const {
  return variant.has_source() ? variant.source() : job.source();
}

Lane* AgentBook::FindLaneOfTask(const std::string& token) {
  for (auto& [case_id, lane] : lanes) {
    if (lane.task && lane.task->token == token) return &lane;
  }
  return nullptr;
}

std::string WorkdirOf(const v1::VariantSpec& variant) {
  return variant.workdir().empty() ? "" : (fs::path(variant.workdir()) / "").lexically_normal();
}

fs::path EnvironmentFile(const Settings& settings, int64_t job_id) {
  return settings.environments / absl::StrCat(job_id);
}

Lane LoadLane(db::Connection& db, const Settings& settings, const db::LaneRecord& record) {
  Lane lane{record, db::GetClaim(db, record.case_id)};
  lane.job = db::GetJob(db, lane.claim.job_id).value_or(v1::Job());
  lane.spec = db::GetCaseSpec(db, record.case_id);
  if (!settings.environments.empty()) {
    lane.environment.ParseFromString(
        ReadFile(EnvironmentFile(settings, lane.job.id())).value_or(""));
  }
  for (const v1::VariantSpec& variant : lane.spec.variants()) {
    lane.workspaces.push_back(WorkspaceKey(lane, variant));
  }
  for (const db::AttemptRecord& attempt : db::AttemptsOfLane(db, record.id)) {
    if (attempt.state == v1::STATE_RUNNING) {
      lane.task = attempt;
    } else if (attempt.slot.kind != v1::RUN_KIND_PREPARE) {
      lane.runs.push_back({attempt.slot, attempt.run_id, attempt.state, attempt.reason,
                           db::GetRunSource(db, attempt.run_id),
                           db::MetricsOfAttempt(db, attempt.attempt_id)});
    }
  }
  return lane;
}

Books LoadBooks(db::Connection& db, const Settings& settings) {
  Books books;
  books.last_task_of_snapshot = db::LastTaskOfSnapshot(db);
  for (const db::AgentRecord& agent : db::ListAgents(db)) books.agents[agent.id].record = agent;
  for (const db::Pin& pin : db::ListPins(db)) books.scheduler.AddPin(pin);
  for (const db::LaneRecord& record : db::OpenLanes(db)) {
    const Lane& lane = books.agents[record.agent_id].lanes[record.case_id] =
        LoadLane(db, settings, record);
    books.scheduler.Hold(lane.claim, record.agent_id, record.devices);
  }
  db::ForEachWaitingCase(db, [&](const db::Claim& claim) { books.scheduler.Enqueue(claim); });
  return books;
}

}  // namespace benchlane::server
