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

const std::vector<const Fleet::Member*>& Fleet::ByName() {
  if (!by_name_.empty()) return by_name_;
  for (const auto& [id, member] : members_) {
    if (member.described != nullptr) by_name_.push_back(&member);
  }
  std::ranges::sort(by_name_, {}, [](const Member* member) -> const std::string& {
    return member->described->name();
  });
  return by_name_;
}

std::vector<v1::Agent> Fleet::List(size_t first, size_t most) {
  std::vector<v1::Agent> agents;
  std::vector<Member> seen;
  std::unique_lock lock(mutex_);
  for (size_t i = first; i < ByName().size() && agents.size() < most; ++i) {
    const Member& member = *by_name_[i];
    const bool online = member.presence.session != 0;
    seen.push_back({.described = member.described, .readings = online ? member.readings : nullptr});
    v1::Agent& agent = agents.emplace_back();
    agent.set_state(!online ? "offline" : member.draining ? "draining" : "online");
    if (online) agent.set_problem(member.presence.problem);
    for (const v1::Device& device : member.described->machine().inventory().devices()) {
      const auto held = holders_.find(device.id());
      if (held == holders_.end()) continue;
      const Holder& holder = held->second.second;
      (*agent.mutable_holders())[device.id()] = holder.job_id;
      (*agent.mutable_users())[holder.job_id] = holder.user;
    }
  }
  lock.unlock();
  for (size_t i = 0; i < agents.size(); ++i) {
    agents[i].MergeFrom(*seen[i].described);
    if (const auto& readings = seen[i].readings)
      agents[i].mutable_readings()->Assign(readings->begin(), readings->end());
  }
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
  ReleaseDevices(members_[agent_id]);
  members_.erase(agent_id);
  by_name_.clear();
}

Fleet::Lapses Fleet::Age(absl::Duration elapsed, absl::Duration lease) {
  const std::lock_guard lock(mutex_);
  Lapses lapses;
  if (watched_for_ > absl::ZeroDuration() && watched_for_ <= elapsed) lapses.unwatched = AllIds();
  watched_for_ = std::max(watched_for_ - elapsed, absl::ZeroDuration());
  for (auto& [id, member] : members_) {
    member.presence.silent_for += elapsed;
    if (member.presence.leaving) lapses.leaving.insert(id);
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
  if (described == nullptr || member.described == nullptr ||
      described->name() != member.described->name()) {
    by_name_.clear();
  }
  member.described = std::move(described);
  member.draining = draining;
}

void Fleet::ReleaseDevices(Member& member) {
  for (const std::string& id : std::exchange(member.held_devices, {})) {
    const auto held = holders_.find(id);
    if (held != holders_.end() && held->second.first == &member) holders_.erase(held);
  }
}

void Fleet::NoteLanes(const std::string& agent_id, const std::map<std::string, Holder>& holders) {
  const std::lock_guard lock(mutex_);
  if (const auto found = members_.find(agent_id); found != members_.end()) {
    ReleaseDevices(found->second);
    for (const auto& [id, holder] : holders) {
      found->second.held_devices.push_back(id);
      holders_[id] = {&found->second, holder};
    }
    found->second.settled.clear();
    found->second.wanted.reset();
  }
}

}  // namespace benchlane::server
