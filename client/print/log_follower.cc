#include "client/print/log_follower.h"

#include <algorithm>

#include "client/link/queries.h"

namespace benchlane::client {

absl::Status LogFollower::CatchUp() {
  ASSIGN_OR_RETURN(const std::vector<v1::Run> runs, FetchRuns(session_, job_id_, &cursor_));
  std::vector<const v1::Run*> fresh;
  std::vector<v1::ReadOutputRequest> requests;
  for (const v1::Run& run : runs) {
    if (run.attempts_size() <= attempts_seen_[run.id()]) continue;
    attempts_seen_[run.id()] = run.attempts_size();
    if (!artifact_.empty() && run.kind() == v1::RUN_KIND_PREPARE) continue;
    // Only the latest: one that was lost before it could be shown has been replaced.
    const v1::Attempt& attempt = *run.attempts().rbegin();
    if (node_ && std::ranges::count(attempt.tasks(), *node_, &v1::Task::node_rank) == 0) continue;
    fresh.push_back(&run);
    requests.push_back(AskForOutput(run.id(), attempt.number(), node_, artifact_, /*follow=*/true));
  }
  OutputQueue logs(session_, std::move(requests));
  for (const v1::Run* run : fresh) {
    hooks_.begin(*run, *run->attempts().rbegin());
    RETURN_IF_ERROR(logs.Next(hooks_.bytes));
  }
  return absl::OkStatus();
}

}  // namespace benchlane::client
