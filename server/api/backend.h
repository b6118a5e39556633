#pragma once

#include <atomic>
#include <string>

#include "lib/base/work_pool.h"
#include "lib/rpc/access.h"
#include "server/api/notifier.h"
#include "server/coordinator/coordinator.h"
#include "server/history/change_keeper.h"
#include "server/ingest/uploads.h"
#include "server/schedules/schedules.h"

namespace benchlane::server {

// What the handlers of every service work with.
struct Backend {
  Backend(DataFolder& folder, Settings settings, int most_followers);
  ~Backend();

  // Starts the work that no call asks for: schedules, inquiries, alerts and the search for changes.
  void StartBackground();
  // Whether no case waits or runs, and there is none of that work.
  bool Idle();
  // Tells of a commit whomever it concerns.
  void Spread(const Touched& touched);

  DataFolder& data;
  Notifier notifier;
  Coordinator coordinator;
  Uploads uploads;
  Mirrors mirrors;
  ChangeKeeper changes;
  Alerts alerts;
  Inquiries inquiries;
  Schedules schedules;
  const int max_followers;
  // The address and certificate for new access files. The mutex is held until they are known.
  std::mutex advertised_mutex;
  rpc::Access advertised;

  // Held from the choice of a retry's cases to its commit, so that two cannot choose the same.
  std::mutex retry_mutex;

  // Held through an import, which sets its points against those that are stored.
  std::mutex import_mutex;

  // Goes up after a token was revoked, so that a stream need not look its own up at every step.
  std::atomic<int64_t> revocations = 0;
  std::atomic<int> followers = 0;
  std::atomic<bool> closing = false;
  // Set by each user call and cleared by whoever looks for idleness.
  std::atomic<bool> called = false;

  // Steps of streams. Agents have their own, so that followers cannot delay a run.
  WorkPool follower_pool{8};
  WorkPool agent_pool{4};
};

}  // namespace benchlane::server
