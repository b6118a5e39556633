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

  // What a job may ask for beyond the first agent, which has every engine.
  struct Fleet {
    bool two_nodes = false;
    // The second node too runs named images.
    bool two_engines = false;
  };

  void Submit(const Fleet& fleet);
  // False if there is no job yet.
  bool Cancel();
  bool AllAcknowledged() const { return std::ssize(world_.acknowledged) == submitted_; }

 private:
  JobTruth ChooseJob();
  std::string Resources(const JobTruth& job, bool exclusive, bool two_nodes);
  std::string JobFile(const JobTruth& job, const Fleet& fleet);
  void Send(const server::Submission& submission);

  World& world_;
  Server& server_;
  Network& network_;
  int submitted_ = 0;
};

}  // namespace benchlane::sim
