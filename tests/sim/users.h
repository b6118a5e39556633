#pragma once

#include <string>
#include <vector>

#include "tests/sim/network.h"

namespace benchlane::sim {

// Submits random jobs, each until it is acknowledged, and cancels some.
class Users {
 public:
  Users(World& world, Server& server, Network& network)
      : world_(world), server_(server), network_(network) {}

  // With `two_nodes`, the job may ask for that many.
  void Submit(bool two_nodes);
  // False if there is no job yet.
  bool Cancel();
  bool AllAcknowledged() const { return std::ssize(world_.acknowledged) == submitted_; }

 private:
  std::string JobFile(bool two_nodes);
  void Send(const server::Submission& submission);

  World& world_;
  Server& server_;
  Network& network_;
  int submitted_ = 0;
};

}  // namespace benchlane::sim
