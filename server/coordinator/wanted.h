#pragma once

#include "server/coordinator/state.h"
#include "server/fleet/presence.h"

namespace benchlane::server {

// Whether an exclusive lane is measuring on the agent's machine.
bool MustBeQuiet(const State& state, const AgentState& agent);

// All that the agent should hold.
v1::SyncResponse MakeWanted(const State& state, const AgentState& agent, const Presence& presence,
                            const Settings& settings);

}  // namespace benchlane::server
