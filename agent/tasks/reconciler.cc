#include "agent/tasks/reconciler.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "lib/base/release.h"
#include "lib/base/text.h"

namespace benchlane::agent {
namespace {

// What keeps one of the spec's devices out of service, or "".
std::string StuckOn(const v1::TaskSpec& spec, const HeldTasks& held) {
  for (const auto& [token, task] : held) {
    for (const v1::Device& device : spec.devices()) {
      if (!task.stuck.empty() && std::ranges::count(task.device_ids, device.id()) != 0) {
        return task.stuck;
      }
    }
  }
  return "";
}

std::optional<Action> BeginTask(const v1::WantedTask& wanted, Phase phase, const HeldTasks& held,
                                bool clearing, bool quiet) {
  const auto refuse = [&](v1::Outcome::Ending ending, const std::string& reason) {
    return Action{Action::kRefuse, wanted.token(), nullptr, MakeOutcome(ending, reason)};
  };
  // Before the stop: it may have run, and only a lost run may have less than its whole log.
  if (!wanted.has_spec()) {
    return refuse(v1::Outcome::ENDING_FAULT, "the agent no longer has its files");
  }
  if (wanted.stop()) return refuse(v1::Outcome::ENDING_STOPPED, "");
  // To ignore part of a task would give a wrong number. A device only describes itself.
  if (const std::string unknown = FindUnknownField(wanted.spec(), "benchlane.v1.Device");
      !unknown.empty()) {
    return refuse(v1::Outcome::ENDING_FAULT,
                  absl::StrCat("the run uses something that its agent (", BENCHLANE_VERSION,
                               ") does not know, ", unknown, "; upgrade the agent"));
  }
  if (const std::string stuck = StuckOn(wanted.spec(), held); !stuck.empty()) {
    return refuse(v1::Outcome::ENDING_FAULT, stuck);
  }
  if (clearing || (quiet && wanted.spec().kind() == v1::RUN_KIND_PREPARE) ||
      (phase == Phase::kReady && AwaitsNodes(wanted.spec()))) {
    return std::nullopt;
  }
  return Action{phase == Phase::kStaged ? Action::kStart : Action::kStage, wanted.token(),
                &wanted.spec()};
}

// For a task that has started; `wanted` is null if the server has given it up.
std::optional<Action::Kind> TendTask(const v1::WantedTask* wanted, const TaskState& task,
                                     bool quiet) {
  if (task.phase == Phase::kRunning && !task.stop_sent && (wanted == nullptr || wanted->stop())) {
    return Action::kStop;
  }
  if (task.busy) return std::nullopt;
  if (task.phase == Phase::kInterrupted) return Action::kBury;
  if (wanted == nullptr) return task.supervised ? std::nullopt : std::optional(Action::kForget);
  if (task.delivered) return std::nullopt;
  if (task.phase == Phase::kEnded) return Action::kDeliver;
  if (!task.log_pending || (quiet && task.log_large)) return std::nullopt;
  return Action::kSendLog;
}

}  // namespace

bool AwaitsNodes(const v1::TaskSpec& spec) {
  return spec.nodes() > 1 && spec.kind() != v1::RUN_KIND_PREPARE && !spec.has_rendezvous();
}

std::vector<Action> Reconcile(const v1::SyncResponse& wanted, const HeldTasks& held,
                              const std::set<std::string>& lanes_on_disk) {
  std::map<std::string, const v1::WantedTask*> by_token;
  for (const v1::WantedTask& task : wanted.tasks()) by_token[task.token()] = &task;

  std::vector<Action> actions;
  std::set<std::string> lanes_in_use(wanted.lanes().begin(), wanted.lanes().end());
  // Nothing starts while a task that the server gave up may still use a device or a workspace.
  bool clearing = false;
  for (const auto& [token, task] : held) {
    lanes_in_use.insert(task.lane);
    const auto want = by_token.find(token);
    const bool given_up = want == by_token.end();
    clearing |= given_up && task.phase != Phase::kEnded;
    if (!given_up && task.phase <= Phase::kStaged) continue;
    if (const auto kind = TendTask(given_up ? nullptr : want->second, task, wanted.quiet())) {
      actions.push_back({*kind, token});
    }
  }
  for (const v1::WantedTask& want : wanted.tasks()) {
    const auto task = held.find(want.token());
    const Phase phase = task == held.end() ? Phase::kNew : task->second.phase;
    if (phase > Phase::kStaged || (task != held.end() && task->second.busy)) continue;
    if (std::optional<Action> action = BeginTask(want, phase, held, clearing, wanted.quiet())) {
      actions.push_back(*std::move(action));
    }
  }
  for (const std::string& lane : lanes_on_disk) {
    if (!lanes_in_use.contains(lane)) actions.push_back({Action::kRemoveLane, lane});
  }
  return actions;
}

std::set<std::string> LanesAtWork(const v1::SyncResponse& wanted, const HeldTasks& held) {
  std::set<std::string> lanes(wanted.lanes().begin(), wanted.lanes().end());
  for (const auto& [token, task] : held) {
    if (task.phase != Phase::kEnded || task.supervised || !task.stuck.empty())
      lanes.insert(task.lane);
  }
  return lanes;
}

void ReportHeld(const HeldTasks& held, v1::SyncRequest& report) {
  report.clear_tasks();
  report.clear_ready();
  for (const auto& [token, task] : held) {
    if (task.phase == Phase::kReady) {
      v1::ReadyTask& ready = *report.add_ready();
      ready.set_token(token);
      ready.set_first_port(task.first_port);
    }
    if (task.phase <= Phase::kStaged) continue;
    v1::HeldTask& entry = *report.add_tasks();
    entry.set_token(token);
    entry.mutable_device_ids()->Assign(task.device_ids.begin(), task.device_ids.end());
    entry.set_stuck(task.stuck);
  }
}

v1::Outcome MakeOutcome(v1::Outcome::Ending ending, absl::string_view reason) {
  v1::Outcome outcome;
  outcome.set_ending(ending);
  outcome.set_reason(Shorten(reason, 1000));
  return outcome;
}

}  // namespace benchlane::agent
