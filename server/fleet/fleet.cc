#include "server/fleet/fleet.h"

#include <algorithm>

#include "lib/base/hash.h"

namespace benchlane::server {
namespace {

constexpr absl::Duration kWatchSpan = absl::Seconds(10);
constexpr int kMostReadings = 1024;

std::string DigestOfNews(v1::SyncRequest request) {
  request.clear_readings();
  return Sha256Hex(request.SerializeAsString());
}

std::shared_ptr<const std::vector<v1::Reading>> ReadingsOf(const v1::SyncRequest& request) {
  const auto first = request.readings().begin();
  return std::make_shared<std::vector<v1::Reading>>(
      first, first + std::min(request.readings_size(), kMostReadings));
}

}  // namespace

bool Fleet::TakeHeartbeat(const std::string& agent_id, int64_t session,
                          const v1::SyncRequest& request) {
  const std::string digest = DigestOfNews(request);
  auto readings = ReadingsOf(request);
  const std::lock_guard lock(mutex_);
  const auto found = members_.find(agent_id);
  if (found == members_.end()) return false;
  Member& member = found->second;
  if (member.presence.session != session || member.settled != digest) return false;
  member.presence.silent_for = absl::ZeroDuration();
  member.readings = std::move(readings);
  return true;
}

std::optional<v1::SyncResponse> Fleet::KeptWanted(const std::string& agent_id, int64_t session) {
  const std::lock_guard lock(mutex_);
  const auto found = members_.find(agent_id);
  if (found == members_.end() || found->second.presence.session != session) return std::nullopt;
  std::optional<v1::SyncResponse> wanted = found->second.wanted;
  if (wanted) wanted->set_watched(watched_for_ > absl::ZeroDuration());
  return wanted;
}

std::vector<v1::Agent> Fleet::List() {
  struct Seen {
    std::shared_ptr<const v1::Agent> described;
    const char* state;
    std::string problem;
    std::shared_ptr<const std::vector<v1::Reading>> readings;
  };
  std::vector<Seen> all;
  // Two agents of one machine may see the same device.
  std::map<std::string, Holder> holders;
  std::unique_lock lock(mutex_);
  for (const auto& [id, member] : members_) {
    if (member.described == nullptr) continue;
    holders.insert(member.holders.begin(), member.holders.end());
    if (member.presence.session == 0) {
      all.push_back({member.described, "offline"});
    } else {
      all.push_back({member.described, member.draining ? "draining" : "online",
                     member.presence.problem, member.readings});
    }
  }
  lock.unlock();

  std::vector<v1::Agent> agents;
  for (const Seen& seen : all) {
    v1::Agent& agent = agents.emplace_back(*seen.described);
    agent.set_state(seen.state);
    agent.set_problem(seen.problem);
    if (seen.readings)
      agent.mutable_readings()->Assign(seen.readings->begin(), seen.readings->end());
    for (const v1::Device& device : agent.machine().inventory().devices()) {
      const auto holder = holders.find(device.id());
      if (holder == holders.end()) continue;
      (*agent.mutable_holders())[device.id()] = holder->second.job_id;
      (*agent.mutable_users())[holder->second.job_id] = holder->second.user;
    }
  }
  std::ranges::sort(agents, {}, [](const v1::Agent& agent) { return agent.name(); });
  return agents;
}

std::vector<std::string> Fleet::AllIds() const {
  std::vector<std::string> ids;
  ids.reserve(members_.size());
  for (const auto& [id, member] : members_) ids.push_back(id);
  return ids;
}

std::vector<std::string> Fleet::Watch() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(watched_for_, kWatchSpan) > absl::ZeroDuration()) return {};
  return AllIds();
}

Presence Fleet::PresenceOf(const std::string& agent_id) {
  const std::lock_guard lock(mutex_);
  const auto found = members_.find(agent_id);
  return found == members_.end() ? Presence() : found->second.presence;
}

bool Fleet::Absorb(const std::string& agent_id, int64_t session, const v1::SyncRequest& request,
                   absl::FunctionRef<bool(const std::string&)> is_running) {
  auto readings = ReadingsOf(request);
  const std::lock_guard lock(mutex_);
  Member& member = members_[agent_id];
  member.readings = std::move(readings);
  member.settled.clear();
  member.wanted.reset();
  return member.presence.Absorb(session, request, is_running);
}

void Fleet::NoteSettled(const std::string& agent_id, const v1::SyncRequest& request) {
  std::string digest = DigestOfNews(request);
  const std::lock_guard lock(mutex_);
  members_[agent_id].settled = std::move(digest);
}

v1::SyncResponse Fleet::KeepWanted(const std::string& agent_id, v1::SyncResponse wanted) {
  const std::lock_guard lock(mutex_);
  members_[agent_id].wanted = wanted;
  wanted.set_watched(watched_for_ > absl::ZeroDuration());
  return wanted;
}

bool Fleet::Disconnect(const std::string& agent_id, int64_t session) {
  const std::lock_guard lock(mutex_);
  const auto found = members_.find(agent_id);
  if (found == members_.end() || found->second.presence.session != session) return false;
  found->second.presence.session = 0;
  return true;
}

void Fleet::Forget(const std::string& agent_id) {
  const std::lock_guard lock(mutex_);
  members_.erase(agent_id);
}

Fleet::Lapses Fleet::Age(absl::Duration elapsed, absl::Duration lease) {
  const std::lock_guard lock(mutex_);
  Lapses lapses;
  if (watched_for_ > absl::ZeroDuration() && watched_for_ <= elapsed) lapses.unwatched = AllIds();
  watched_for_ = std::max(watched_for_ - elapsed, absl::ZeroDuration());
  for (auto& [id, member] : members_) {
    member.presence.silent_for += elapsed;
    if (member.presence.silent_for <= lease) continue;
    lapses.silent[id] = std::exchange(member.presence.session, 0) != 0;
  }
  return lapses;
}

void Fleet::Describe(const std::string& agent_id, std::shared_ptr<const v1::Agent> described,
                     bool draining) {
  const std::lock_guard lock(mutex_);
  if (described == nullptr && !members_.contains(agent_id)) return;
  Member& member = members_[agent_id];
  member.described = std::move(described);
  member.draining = draining;
}

void Fleet::NoteLanes(const std::string& agent_id, std::map<std::string, Holder> holders) {
  const std::lock_guard lock(mutex_);
  if (const auto found = members_.find(agent_id); found != members_.end()) {
    found->second.holders = std::move(holders);
    found->second.settled.clear();
    found->second.wanted.reset();
  }
}

}  // namespace benchlane::server
