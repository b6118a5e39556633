#include "tests/sim/machine.h"

#include "lib/base/protocol.h"
#include "lib/metrics/load/load.h"
#include "tests/sim/conductor.h"

namespace benchlane::sim {
namespace {

int StagesNeeded(const v1::TaskSpec& spec) {
  if (Pulls(spec)) return 0;
  return Prepares(spec) ? spec.repeat() : spec.stages();
}

bool ShareDevice(const v1::TaskSpec& a, const v1::TaskSpec& b) {
  for (const v1::Device& one : a.devices()) {
    for (const v1::Device& other : b.devices()) {
      if (one.id() == other.id()) return true;
    }
  }
  return false;
}

bool InOneDuet(const v1::TaskSpec& a, const v1::TaskSpec& b) {
  return a.has_duet() && a.duet().id() == b.duet().id() && a.lane() == b.lane() &&
         a.kind() == b.kind() && a.repeat() == b.repeat() && a.variant() != b.variant();
}

const char* NameOfFailure(const v1::TaskSpec& spec) {
  if (Pulls(spec)) return "pull failed";
  return Prepares(spec) ? "stage failed" : "run failed";
}

}  // namespace

void Machine::RequireSoleUse(const std::string& token, const v1::TaskSpec& spec) {
  for (const auto& [other_token, other] : processes) {
    if (!other.running || other.spec.workspace() != spec.workspace()) continue;
    if (Pulls(spec) || Pulls(other.spec)) continue;
    world_.Require(!Prepares(spec) && !Prepares(other.spec), "tasks ", token, " and ", other_token,
                   " are in one workspace, and one of them prepares it");
  }
}

bool Machine::Stage(const std::string& token, const v1::TaskSpec& spec) {
  if (Prepares(spec) && spec.repeat() == 0) {
    RequireSoleUse(token, spec);
    workspaces[spec.workspace()] = {.image = spec.command().image_digest()};
  }
  if (StagesNeeded(spec) == 0) return true;
  const auto workspace = workspaces.find(spec.workspace());
  return workspace != workspaces.end() && workspace->second.marked >= StagesNeeded(spec);
}

void Machine::AnswerRollCall(const std::string& token, const v1::TaskSpec& spec) {
  world_.Require(roll_calls_[spec.duet().id()].insert(spec.duet().seat()).second, "task ", token,
                 " took a seat of its duet that was taken");
  if (spec.duet().seats() > 2) world_.Reach("duet of three");
}

void Machine::Spawn(const std::string& token, const v1::TaskSpec& spec) {
  TaskTruth& truth = world_.tasks[token];
  world_.Require(++truth.starts == 1, "task ", token, " started twice");
  truth.spec = spec;
  for (const auto& [other_token, other] : processes) {
    if (InOneDuet(spec, other.spec)) continue;
    world_.Require(!(other.running || other.survivor_until) || !ShareDevice(spec, other.spec),
                   "tasks ", token, " and ", other_token, " have processes on one device");
  }
  RequireSoleUse(token, spec);
  if (spec.stages() > 0 && !Pulls(spec)) {
    const Workspace& workspace = workspaces[spec.workspace()];
    world_.Require(
        workspace.built == StagesNeeded(spec) && workspace.image == spec.command().image_digest(),
        "task ", token, " started in a workspace that is not prepared for it");
  }
  if (!spec.command().image().empty()) engine_.Admit(token, spec);
  if (spec.has_duet()) AnswerRollCall(token, spec);
  if (spec.devices_size() > 1) world_.Reach("several devices");
  if (spec.nodes() > 1 && spec.kind() != v1::RUN_KIND_PREPARE) {
    world_.Reach("several nodes");
    world_.Require(spec.rendezvous().nodes_size() == spec.nodes(), "task ", token,
                   " started before its other nodes were ready");
  }
  truth.disturbed = world_.Fault("interference", 12);
  if (!metrics::IsSwept(spec.command())) truth.log = MetricLines(token, spec, 0);
  processes[token] = {spec, world_.Below(world_.OneIn(6) ? 30 : 3)};
}

bool Machine::Work(const std::string& token, Process& process) {
  const v1::TaskSpec& spec = process.spec;
  // As in a supervisor, no limit runs while a side waits for the others.
  if (spec.has_duet() && std::ssize(roll_calls_[spec.duet().id()]) < spec.duet().seats()) {
    return false;
  }
  if (process.lines_left-- > 0) return false;
  if (!metrics::IsSwept(spec.command())) return true;
  const Progress progress = Conduct(world_, token, process.sweep);
  if (progress == Progress::kServiceDied) {
    process.sweep.set_service_at_fault(true);
    End(token, process, v1::Outcome::ENDING_FAILED, 1);
  }
  return progress == Progress::kFinished;
}

void Machine::Step() {
  if (processes.empty()) return;
  auto& [token, process] = world_.Pick(processes);
  if (process.survivor_until && (world_.calm || world_.now >= *process.survivor_until)) {
    process.survivor_until.reset();
    process.supervised = false;
  }
  if (!process.running) return;
  std::string& log = world_.tasks[token].log;
  absl::StrAppend(&log, "line ", world_.Below(1000), "\n");
  if (world_.Fault("large log", 150)) log.append(kSmallOutputBytes, '.').append("\n");
  if (!process.supervised) return;
  if (process.told_to_stop) {
    // A command takes its time over SIGTERM.
    if (world_.OneIn(8)) End(token, process, v1::Outcome::ENDING_STOPPED, 143);
    return;
  }
  if (!Work(token, process)) return;
  if (world_.Fault("run timed out", 80)) {
    return End(token, process, v1::Outcome::ENDING_TIMED_OUT, 143);
  }
  // Runs on several nodes are few, so they fail more often.
  const bool fails = process.spec.has_duet() ? world_.Happens("side failed", 30)
                                             : world_.Fault(NameOfFailure(process.spec),
                                                            process.spec.nodes() > 1 ? 8 : 30);
  End(token, process, v1::Outcome::ENDING_EXITED, fails ? 1 : 0);
}

void Machine::Bury(const std::string& token) {
  End(token, processes.at(token), v1::Outcome::ENDING_FAULT, 0);
}

void Machine::End(const std::string& token, Process& process, v1::Outcome::Ending ending,
                  int exit_code) {
  process.running = false;
  v1::Outcome& outcome = process.outcome.emplace();
  outcome.set_ending(ending);
  outcome.set_exit_code(exit_code);
  outcome.set_wall_ns(1'000'000);
  if (ending == v1::Outcome::ENDING_FAULT) outcome.set_reason("its supervisor died");
  if (ending == v1::Outcome::ENDING_FAILED) outcome.set_reason("its service ended");
  if (metrics::IsSwept(process.spec.command())) *outcome.mutable_sweep() = process.sweep;
  if (process.spec.has_duet()) outcome.mutable_turns()->set_elapsed_ns(2'000'000);
  if (world_.Fault("stuck survivor", 40)) {
    process.survivor_until = world_.now + world_.Below(kLeaseSeconds);
  } else {
    process.supervised = false;
  }
  const bool succeeded = ending == v1::Outcome::ENDING_EXITED && exit_code == 0;
  world_.tasks[token].succeeded = succeeded;
  world_.tasks[token].ended = true;
  if (const v1::Command& command = process.spec.command(); !command.image().empty()) {
    (*outcome.mutable_facts()->mutable_values())[spec::kImageDigestFact] =
        Pulls(process.spec) && succeeded ? engine_.Pull(process.spec) : command.image_digest();
  }
  if (Prepares(process.spec)) {
    workspaces[process.spec.workspace()].built = succeeded ? process.spec.repeat() + 1 : -1;
  }
}

void Machine::MarkStageDone(const v1::TaskSpec& spec) {
  const auto workspace = workspaces.find(spec.workspace());
  if (workspace != workspaces.end()) workspace->second.marked = spec.repeat() + 1;
}

void Machine::Reboot() {
  ++boots;
  processes.clear();
  lanes.clear();
  roll_calls_.clear();
}

}  // namespace benchlane::sim
