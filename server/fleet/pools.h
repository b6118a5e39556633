#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "benchlane/v1/pool.pb.h"
#include "server/scheduling/scheduler.h"

// What the server tells those who start agents on demand, and what they tell it.
namespace benchlane::server {

// How long the case's lane lasts if each stage and run reaches its timeout.
absl::Duration LongestLane(const v1::CaseSpec& spec);

// Over all users and priorities, oldest first. It costs a step for each queue, not for each case.
std::vector<v1::Demand> DemandsOf(const Scheduler& scheduler);

// What each pool last said. A restart forgets it. The scheduler knows a pool as an offer that has
// no name and is never available.
class PoolNotes {
 public:
  // Both say whether anything changed.
  absl::StatusOr<bool> Set(const v1::SyncPoolRequest& request, Scheduler& scheduler);
  bool Age(absl::Duration elapsed, Scheduler& scheduler);

  // "; NOTE" for each pool that has one.
  std::string About(const disk::Demand& demand) const;

 private:
  struct Pool {
    std::map<std::string, std::string> notes;  // By the demand's key.
    absl::Duration lasts;
  };
  std::map<std::string, Pool> pools_;
};

}  // namespace benchlane::server
