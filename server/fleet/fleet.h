#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/fleet/presence.h"

namespace benchlane::server {

// Who is connected, what their devices read, and the fleet as users see it. It has a lock of its
// own, which is never held across a write to the database, so neither a heartbeat nor a listing
// waits for a commit. The coordinator may call it under its own lock; it calls nobody.
class Fleet {
 public:
  // Takes in a Sync message that differs from the stream's last only in its readings. False if it
  // holds news, or the agent's lanes have changed since; the coordinator must then see it.
  bool TakeHeartbeat(const std::string& agent_id, int64_t session, const v1::SyncRequest& request);
  // What the agent should hold, if that has not changed since KeepWanted.
  std::optional<v1::SyncResponse> KeptWanted(const std::string& agent_id, int64_t session);

  // By name: at most `most`, from that place on.
  std::vector<v1::Agent> List(size_t first, size_t most);
  // Has agents send their readings often for a while. Returns those that must hear of it.
  std::vector<std::string> Watch();

  // The rest are for the coordinator, under its lock.

  Presence PresenceOf(const std::string& agent_id);
  // As Presence::Absorb.
  bool Absorb(const std::string& agent_id, int64_t session, const v1::SyncRequest& request,
              absl::FunctionRef<bool(const std::string&)> is_running);
  // The message has been dealt with in full, so the same again is only a heartbeat.
  void NoteSettled(const std::string& agent_id, const v1::SyncRequest& request);
  // Returns `wanted` with `watched` set.
  v1::SyncResponse KeepWanted(const std::string& agent_id, v1::SyncResponse wanted);
  // False if another stream has taken over.
  bool Disconnect(const std::string& agent_id, int64_t session);
  void Forget(const std::string& agent_id);

  struct Lapses {
    // Silent for longer than the lease, and whether each was online until now.
    std::map<std::string, bool> silent;
    // Those that must hear that nobody watches any more.
    std::vector<std::string> unwatched;
    // Those that have said that their allocation ends.
    std::set<std::string> leaving;
  };
  Lapses Age(absl::Duration elapsed, absl::Duration lease);

  struct Holder {
    int64_t job_id = 0;
    std::string user;
  };
  // After a commit. `described` has the agent's name and machine; null leaves it out of listings.
  void Describe(const std::string& agent_id, std::shared_ptr<const v1::Agent> described,
                bool draining);
  // After a commit that touched the agent. `holders` are those of its own lanes, by device.
  void NoteLanes(const std::string& agent_id, const std::map<std::string, Holder>& holders);

 private:
  struct Member {
    Presence presence;
    std::shared_ptr<const v1::Agent> described;
    bool draining = false;
    std::vector<std::string> held_devices;
    std::shared_ptr<const std::vector<v1::Reading>> readings;
    // The digest of the last message that was settled, and the answer to it.
    std::string settled;
    std::optional<v1::SyncResponse> wanted;
  };

  std::vector<std::string> AllIds() const;
  const std::vector<const Member*>& ByName();
  void ReleaseDevices(Member& member);

  std::mutex mutex_;                       // Guards all below.
  std::map<std::string, Member> members_;  // By id.
  // Those that are described. Empty after a change, until somebody asks.
  std::vector<const Member*> by_name_;
  // By device, which two agents of one machine may both see; with the one whose lane holds it.
  std::map<std::string, std::pair<const Member*, Holder>> holders_;
  absl::Duration watched_for_;
};

}  // namespace benchlane::server
