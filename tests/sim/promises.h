#pragma once

#include <memory>
#include <set>
#include <string>

#include "tests/sim/server.h"

namespace benchlane::sim {

// Compares what the server has stored with the truth, through a connection of its own.
class Promises {
 public:
  Promises(World& world, Server& server);

  // Cheap when nothing was committed, uploaded or acknowledged since the last call.
  void Check();
  // Reads again what Check reads only once, and tallies how cases ended.
  void CheckAtEnd();

  bool AllJobsFinished();
  // A hash of the history, equal for two simulations only if they went alike.
  std::string Fingerprint();

 private:
  void CheckSubmits();
  void CheckBreaches();
  void CheckDevices();
  void CheckAttempts(bool all);
  void CheckLog(const v1::ReadOutputRequest& request, int state, const std::string& token);
  void CheckService(const std::string& token, int state);
  void CheckResults(bool all);

  World& world_;
  Server& server_;
  std::unique_ptr<db::Connection> db_;
  int64_t version_ = -1;
  std::set<std::string> uploads_;
  size_t acknowledged_ = 0;
  // The cases whose results have been checked.
  std::set<int64_t> successes_;
};

}  // namespace benchlane::sim
