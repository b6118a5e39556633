#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "benchlane/v1/agent_service.pb.h"
#include "db/agents.h"
#include "server/scheduling/matching.h"

namespace benchlane::server {

// What the server knows of an agent only from its link. A restart forgets it, which gives every
// agent a whole lease in which to come back.
struct Presence {
  // The Sync stream that speaks for the agent; 0 while it is offline.
  int64_t session = 0;
  // The highest that ever did. An older stream may still deliver what it had buffered.
  int64_t newest_session = 0;
  absl::Duration silent_for;
  std::string problem;
  // Why each device that survivors hold is out of service, by its id.
  std::map<std::string, std::string> stuck;
  // The running tasks that it has said it holds. They must never be started again.
  std::set<std::string> started;
  // The first port of each task that waits for its other nodes, by its token.
  std::map<std::string, int> ready;
  // As in SyncRequest. Leaving with no time left, it gives up its lanes.
  std::optional<int64_t> remaining_ms;
  bool leaving = false;

  // Takes in a Sync message. True if it changes what the agent can offer. `is_running` knows the
  // tokens of the agent's tasks that have not ended.
  bool Absorb(int64_t from_session, const v1::SyncRequest& request,
              absl::FunctionRef<bool(const std::string&)> is_running);
};

Offer MakeOffer(const db::AgentRecord& agent, const Presence& presence);

}  // namespace benchlane::server
