#include "tests/sim/agent.h"

#include <algorithm>

#include "lib/base/hash.h"
#include "lib/base/protocol.h"

namespace benchlane::sim {

using agent::Action;
using agent::Phase;

Agent::Agent(World& world, Server& server, Network& network, int number, v1::Machine description)
    : world_(world),
      server_(server),
      network_(network),
      id_(TokenOf(number)),
      name_(absl::StrCat("box", number)),
      description_(std::move(description)),
      machine_(world, description_) {}

void Agent::Start() {
  memory_ = Memory();
  for (const auto& [token, process] : machine_.processes) {
    Describe(memory_->tasks[token], process.spec);
  }
}

void Agent::Step() {
  if (!memory_) {
    if (world_.OneIn(4)) Start();
    return;
  }
  TendLink();
  if (!memory_) return;
  for (auto& step : std::exchange(memory_->steps, {})) {
    world_.OneIn(4) ? memory_->steps.push_back(std::move(step)) : step();
  }
  const agent::HeldTasks held = Observe();
  if (memory_->wanted) {
    for (const Action& action : agent::Reconcile(*memory_->wanted, held, machine_.lanes)) {
      Perform(action);
    }
  }
  Report(held);
}

void Agent::TendLink() {
  Memory& memory = *memory_;
  if (memory.enrolment == Memory::kNotEnrolled) {
    memory.enrolment = Memory::kEnrolling;
    v1::EnrolRequest request;
    request.set_protocol(kProtocol);
    request.set_agent_id(id_);
    request.set_secret(id_ + id_);
    request.set_name(name_);
    return Call(
        [this, request]() -> Network::Reply {
          const absl::Status status = server_.coordinator().Enrol(server_.admin(), request);
          return status.ok() ? Network::Reply(0) : status;
        },
        [&memory](const Network::Reply& reply) {
          memory.enrolment = reply.ok() ? Memory::kEnrolled : Memory::kNotEnrolled;
        });
  }
  if (memory.enrolment != Memory::kEnrolled || !network_.Reaches(id_)) return;
  if (!memory.stream) {
    memory.stream = server_.Accept(id_);
    memory.reported.clear();
  } else if (std::optional<v1::SyncResponse> wanted = network_.Receive(*memory.stream)) {
    memory.wanted = std::move(wanted);
  } else if (absl::IsPermissionDenied(memory.stream->end)) {
    for (auto& [token, process] : machine_.processes) process.told_to_stop = true;
    Kill();
  } else if (!memory.stream->end.ok()) {
    BreakStream();
  }
}

agent::HeldTasks Agent::Observe() {
  agent::HeldTasks held;
  for (auto& [token, task] : memory_->tasks) {
    agent::TaskState& state = task.state;
    if (task.verdict) state.phase = Phase::kEnded;
    if (const auto found = machine_.processes.find(token); found != machine_.processes.end()) {
      const Process& process = found->second;
      state.supervised = process.supervised;
      state.phase = process.outcome      ? Phase::kEnded
                    : process.supervised ? Phase::kRunning
                                         : Phase::kInterrupted;
      state.stuck = process.survivor_until ? "a process survives" : "";
      state.log_pending = PendingOutput(token, task).has_value();
    }
    (held[token] = state).busy |= world_.now < task.retry_at;
  }
  return held;
}

void Agent::Report(const agent::HeldTasks& held) {
  if (!memory_->stream) return;
  v1::SyncRequest report;
  agent::ReportHeld(held, report);
  for (const auto& [key, workspace] : machine_.workspaces) {
    if (workspace.marked > 0) report.add_workspaces(key);
  }
  report.set_protocol(kProtocol);
  const std::string before = std::exchange(memory_->reported, report.SerializeAsString());
  if (before == memory_->reported && world_.now < memory_->next_heartbeat) return;
  memory_->next_heartbeat = world_.now + kLeaseSeconds / 5;
  report.set_database_id(server_.data().database().id());
  report.set_boot_id(absl::StrCat(machine_.boots));
  *report.mutable_machine() = description_;
  memory_->stream->up.push_back(std::move(report));
}

void Agent::Describe(Task& task, const v1::TaskSpec& spec) {
  task.spec = spec;
  task.state.lane = spec.lane();
  if (task.state.first_port == 0) task.state.first_port = 1 + world_.Below(1000);
  task.state.device_ids.clear();
  for (const v1::Device& device : spec.devices()) task.state.device_ids.push_back(device.id());
  machine_.lanes.insert(spec.lane());
}

void Agent::Perform(const Action& action) {
  const std::string& token = action.name;
  if (action.kind == Action::kRemoveLane) {
    for (const auto& [other, process] : machine_.processes) {
      world_.Require(process.spec.lane() != action.name, "the lane of ", other, " was removed");
    }
    machine_.lanes.erase(action.name);
    return;
  }
  Task& task = memory_->tasks[token];
  switch (action.kind) {
    case Action::kStage:
      MaybeLoseWorkspace(action.spec->workspace());
      Describe(task, *action.spec);
      task.state.busy = true;
      return memory_->steps.push_back([this, token, &task] {
        task.state.busy = false;
        task.state.phase = agent::AwaitsNodes(task.spec) ? Phase::kReady : Phase::kStaged;
        if (machine_.Stage(token, task.spec)) return;
        world_.Reach("workspace missed");
        task.verdict = agent::MakeOutcome(v1::Outcome::ENDING_FAULT, "no workspace");
        task.verdict->set_workspace_missing(true);
        if (world_.Fault("missing workspace told late", 2)) {
          task.retry_at = world_.now + world_.Below(kLeaseSeconds);
        }
      });
    case Action::kStart:
      return machine_.Spawn(token, task.spec);
    case Action::kRefuse:
      world_.Reach("refused: " + action.outcome.reason());
      task.verdict = action.outcome;
      return;
    case Action::kStop:
      task.state.stop_sent = machine_.processes.at(token).told_to_stop = true;
      return;
    case Action::kSendLog:
      return SendOutput(token, task, PendingOutput(token, task).value_or(0));
    case Action::kBury:
      task.state.busy = true;
      return memory_->steps.push_back([this, token, &task] {
        task.state.busy = false;
        machine_.Bury(token);
      });
    case Action::kDeliver:
      return Deliver(token, task);
    case Action::kForget:
      if (!task.state.stuck.empty()) return;
      world_.Require(!task.state.busy && task.state.phase != Phase::kRunning &&
                         task.state.phase != Phase::kInterrupted,
                     "task ", token, " was forgotten while it ran");
      machine_.processes.erase(token);
      memory_->tasks.erase(token);
      return;
    case Action::kRemoveLane:
      return;
  }
}

std::optional<int> Agent::PendingOutput(const std::string& token, const Task& task) {
  for (const int number : {0, 1}) {
    if (std::ssize(world_.tasks[token].Output(number)) > task.sent.at(number)) return number;
  }
  return std::nullopt;
}

void Agent::SendOutput(const std::string& token, Task& task, int number) {
  int64_t& sent = task.sent.at(number);
  v1::AppendRequest request;
  request.set_token(token);
  request.set_output(number);
  request.set_offset(sent);
  request.set_data(world_.tasks[token].Output(number).substr(sent));
  task.state.busy = true;
  Call([this, request] { return server_.Append(id_, request); },
       [&task, &sent](const Network::Reply& size) {
         task.state.busy = false;
         sent = size.value_or(sent);
       });
}

void Agent::Deliver(const std::string& token, Task& task) {
  v1::FinishRequest request;
  request.set_token(token);
  *request.mutable_outcome() = task.verdict ? *task.verdict : *machine_.processes.at(token).outcome;
  if (!task.verdict) {
    const TaskTruth& truth = world_.tasks[token];
    for (int number = 0; number < (task.spec.command().has_service() ? 2 : 1); ++number) {
      const std::string& bytes = truth.Output(number);
      v1::FinishRequest::Output& output = *request.add_outputs();
      if (number == 1) output.set_name(kServiceLog);
      output.set_size(std::ssize(bytes));
      output.set_hash(Sha256Hex(bytes));
      if (output.size() <= kSmallOutputBytes) {
        output.set_content(bytes);
      } else if (task.sent.at(number) < output.size()) {
        return SendOutput(token, task, number);
      }
    }
    if (truth.disturbed) {
      request.mutable_telemetry()->add_disturbances()->set_kind(v1::Disturbance::KIND_THROTTLING);
      request.mutable_telemetry()->mutable_disturbances(0)->set_text("too hot");
    }
    if (Prepares(task.spec) && truth.succeeded) {
      machine_.MarkStageDone(task.spec);
    }
  }
  task.state.busy = true;
  Call(
      [this, request]() -> Network::Reply {
        const absl::Status status = server_.Finish(id_, request);
        return status.ok() ? Network::Reply(0) : status;
      },
      [&task](const Network::Reply& reply) {
        task.state.busy = false;
        task.state.delivered = reply.ok() || absl::IsFailedPrecondition(reply.status());
      });
}

void Agent::Call(std::function<Network::Reply()> serve,
                 std::function<void(const Network::Reply&)> then) {
  network_.Call(id_, std::move(serve),
                [this, deaths = deaths_, then = std::move(then)](const Network::Reply& reply) {
                  if (deaths == deaths_) then(reply);
                });
}

bool Agent::HoldsNothing() const {
  return memory_ && memory_->tasks.empty() && machine_.processes.empty() && machine_.lanes.empty();
}

}  // namespace benchlane::sim
