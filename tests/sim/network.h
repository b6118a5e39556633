#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/sim/server.h"

namespace benchlane::sim {

// Carries calls in any order and streams in their own, and drops, doubles and delays both.
class Network {
 public:
  using Reply = absl::StatusOr<int64_t>;

  Network(World& world, Server& server) : world_(world), server_(server) {}

  // `serve` runs any number of times, even after `then`, which runs once. `host` is an agent's id,
  // or a user.
  void Call(const std::string& host, std::function<Reply()> serve,
            std::function<void(const Reply&)> then);

  // Moves one request or reply.
  void StepCalls();
  // Lets the server attend to one stream.
  void StepStreams();
  // The stream's next message for its agent, if one arrives now.
  std::optional<v1::SyncResponse> Receive(Stream& stream);

  void Partition(const std::string& host, int64_t seconds) { cut_[host] = world_.now + seconds; }
  bool Reaches(const std::string& host) { return world_.calm || world_.now >= cut_[host]; }
  bool quiet() const { return calls_.empty(); }

 private:
  struct Flight {
    std::string host;
    std::function<Reply()> serve;
    std::function<void(const Reply&)> then;
    std::optional<Reply> reply;
    int64_t due = 0;
  };

  World& world_;
  Server& server_;
  std::vector<Flight> calls_;
  std::map<std::string, int64_t> cut_;  // Until when, by host.
};

}  // namespace benchlane::sim
