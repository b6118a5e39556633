#include "server/fleet/presence.h"

#include <algorithm>

namespace benchlane::server {

bool Presence::Absorb(int64_t from_session, const v1::SyncRequest& request,
                      absl::FunctionRef<bool(const std::string&)> is_running) {
  std::map<std::string, std::string> now_stuck;
  for (const v1::HeldTask& task : request.tasks()) {
    started.insert(task.token());
    if (task.stuck().empty()) continue;
    for (const std::string& id : task.device_ids()) now_stuck[id] = task.stuck();
  }
  std::erase_if(started, [&](const std::string& token) { return !is_running(token); });
  ready.clear();
  for (const v1::ReadyTask& task : request.ready()) ready[task.token()] = task.first_port();
  const std::optional<int64_t> now_remaining =
      request.has_remaining_ms() ? std::optional(request.remaining_ms()) : std::nullopt;
  const bool changed = session == 0 || problem != request.problem() || stuck != now_stuck ||
                       remaining_ms != now_remaining || leaving != request.leaving();
  remaining_ms = now_remaining;
  leaving = request.leaving();
  session = newest_session = from_session;
  silent_for = absl::ZeroDuration();
  problem = request.problem();
  stuck = std::move(now_stuck);
  return changed;
}

Offer MakeOffer(const db::AgentRecord& agent, const Presence& presence) {
  Offer offer{agent.name, "", agent.machine, presence.remaining_ms};
  if (presence.session == 0) {
    offer.unavailable = "offline";
  } else if (presence.leaving) {
    offer.unavailable = "leaving";
  } else if (agent.draining) {
    offer.unavailable = "draining";
  } else if (!presence.problem.empty()) {
    offer.unavailable = "out of service: " + presence.problem;
  }
  for (v1::Device& device : *offer.machine.mutable_inventory()->mutable_devices()) {
    const auto stuck = presence.stuck.find(device.id());
    if (stuck != presence.stuck.end()) device.set_problem(stuck->second);
  }
  return offer;
}

}  // namespace benchlane::server
