#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "db/agents.h"
#include "db/lanes.h"
#include "lib/spec/image.h"
#include "server/coordinator/vault.h"
#include "server/scheduling/planner.h"
#include "server/scheduling/scheduler.h"

// The work in progress, in memory. All of it can be read again from the database.
namespace benchlane::server {

struct Settings {
  // How long an agent may stay silent before its runs are lost.
  absl::Duration lease = absl::Minutes(10);
  // How many lanes a case may lose before it fails.
  int max_losses = 3;
  int64_t max_log_bytes = int64_t{16} << 30;
  int64_t max_artifact_bytes = int64_t{16} << 30;
  // It serves one user on their own machine, and its jobs get the submitter's environment.
  bool is_private = false;
  Vault vault;
  // Milliseconds since 1970. It may jump, which at worst ends a budget early.
  std::function<int64_t()> clock;
  // A name that nobody can guess, in 16 bytes of hex.
  std::function<std::string()> new_token;
};

struct RunningTask {
  const db::AttemptRecord& attempt;
  const db::TaskRecord& task;
};

struct Lane {
  db::LaneRecord record;
  db::Claim claim;
  v1::Job job;
  v1::CaseSpec spec;
  disk::Variables environment;
  // A key for each variant.
  std::vector<std::string> workspaces;
  std::vector<FinishedRun> runs;
  // How many disturbed attempts it has set aside.
  int set_aside = 0;
  // Those under way: one, or in a duet one for each variant.
  std::vector<db::AttemptRecord> attempts;
  Sequence sequence;
  // For each variant, the command that pulls its image.
  std::vector<v1::Command> pulls;

  const v1::Command& CommandOf(const db::RunSlot& slot) const;
  const v1::Source& SourceOf(const v1::VariantSpec& variant) const;
  int DeviceCount() const;
  // The agent is one of its nodes.
  int RankOf(const std::string& agent_id) const;
  // Its tasks on that agent that have not ended.
  std::vector<RunningTask> RunningOn(const std::string& agent_id) const;
  // One of its attempts has the task.
  RunningTask TaskOf(const std::string& token) const;
  bool Prepares() const {
    return !attempts.empty() && attempts[0].slot.kind == v1::RUN_KIND_PREPARE;
  }
  bool Pulls() const { return Prepares() && attempts[0].slot.repeat == spec::kPullPosition; }
  // Whether this run is one of a block that runs at once.
  bool PlaysDuet(const db::RunSlot& slot) const;
  // A side of its duet has failed, so the others are to stop.
  bool HasFailedRun() const;
  // Whether its attempt waits for all nodes to be ready.
  bool Gathering() const;
};

// By case. Each of a lane's agents has it.
using Lanes = std::map<int64_t, std::shared_ptr<Lane>>;

struct AgentState {
  db::AgentRecord record;
  Lanes lanes;

  // Null unless the task is this agent's and has not ended.
  std::shared_ptr<Lane> FindLaneOfTask(const std::string& token) const;
};

struct State {
  Scheduler scheduler;
  std::map<std::string, AgentState> agents;  // By id.
  // The boot id and the id of each. Several agents may share a machine.
  std::set<std::pair<std::string, std::string>> agents_by_boot;
  int64_t last_task_of_snapshot = 0;

  AgentState& PutAgent(const db::AgentRecord& record);
  void RemoveAgent(const std::string& id);
  void Add(const std::shared_ptr<Lane>& lane);
  void Remove(const Lane& lane);
  // Itself too.
  std::vector<const AgentState*> AgentsOnMachineOf(const AgentState& agent) const;
};

// Who must hear of a change, once it is committed.
struct Touched {
  std::set<int64_t> jobs;
  std::set<int64_t> ended_jobs;
  // Those that have ended.
  std::set<int64_t> tasks;
  std::set<std::string> agents;
};

// One transaction on the database and the state together.
struct Transaction {
  db::Connection& db;
  State& state;
  const Settings& settings;
  int64_t now;
  Touched touched;

  void Touch(const Lane& lane);
};

// The variant's workdir in one spelling, or "".
std::string WorkdirOf(const v1::VariantSpec& variant);

// Names the workspace that the variant's stages build in. A case that resumes uses an earlier
// job's instead, which Lane::workspaces then holds.
std::string WorkspaceKey(const Lane& lane, const v1::VariantSpec& variant);

// Sets the lane's `workspaces`.
void ChooseWorkspaces(db::Connection& db, Lane& lane);

// Refuses an environment unless the server is private, and otherwise is Vault::Keep.
absl::Status KeepVariables(const Settings& settings, const Vault::Owner& owner,
                           const disk::Variables& variables);

FinishedRun ReadFinishedRun(db::Connection& db, const db::AttemptRecord& attempt);

// A lane with its case, its job and the runs that it has had.
std::shared_ptr<Lane> LoadLane(db::Connection& db, const Settings& settings,
                               const db::LaneRecord& record);

// Everything but the scheduler's offers, which depend on who is connected.
State LoadState(db::Connection& db, const Settings& settings);

}  // namespace benchlane::server
