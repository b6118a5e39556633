#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "benchlane/v1/agent_service.pb.h"

// A pure core: from what the server wants and what the agent holds to what it does next. It looks
// only at the present, so a lost message or a restart needs no path of its own.
namespace benchlane::agent {

enum class Phase {
  // Nothing has run. kReady has its source and waits for other nodes; kStaged has all in place.
  kNew,
  kReady,
  kStaged,
  kRunning,
  // It started, and its supervisor is gone without an outcome.
  kInterrupted,
  // It has an outcome, and its log is whole.
  kEnded,
};

struct TaskState {
  Phase phase = Phase::kNew;
  // A step other than kStop is under way, or waits to be tried again.
  bool busy = false;
  bool supervised = false;
  bool stop_sent = false;
  // The log may hold more than the server has.
  bool log_pending = false;
  // The server has taken its outcome, or refused it for good.
  bool delivered = false;
  // Describes its processes that cannot be killed.
  std::string stuck;
  std::string lane;
  std::vector<std::string> device_ids;
  int first_port = 0;
  // Its log is too large to send while a machine must be quiet.
  bool log_large = false;
};

// By token.
using HeldTasks = std::map<std::string, TaskState>;

struct Action {
  enum Kind {
    kStage,
    kStart,
    // End it with `outcome`, without starting it.
    kRefuse,
    kStop,
    kSendLog,
    // Kill what an interrupted task left, and give it an outcome.
    kBury,
    kDeliver,
    kForget,
    // `name` is the lane's.
    kRemoveLane,
  };
  Kind kind;
  // The task's token.
  std::string name;
  // For kStage; it points into the wanted state.
  const v1::TaskSpec* spec = nullptr;
  v1::Outcome outcome;
};

// Whether the task cannot be staged whole until its other nodes are ready.
bool AwaitsNodes(const v1::TaskSpec& spec);

std::vector<Action> Reconcile(const v1::SyncResponse& wanted, const HeldTasks& held,
                              const std::set<std::string>& lanes_on_disk);

// Those in which a command may still run, or whose files the server may still want.
std::set<std::string> LanesAtWork(const v1::SyncResponse& wanted, const HeldTasks& held);

// Puts into a Sync message the tasks that have started, which the server then never offers again,
// and those that are ready.
void ReportHeld(const HeldTasks& held, v1::SyncRequest& report);

v1::Outcome MakeOutcome(v1::Outcome::Ending ending, absl::string_view reason);

}  // namespace benchlane::agent
