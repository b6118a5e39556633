#include "server/history/change_keeper.h"

#include "db/imports.h"
#include "db/jobs.h"
#include "lib/base/status.h"
#include "server/history/changes.h"

namespace benchlane::server {
namespace {

// Fewer series than this are searched in a moment when somebody asks.
constexpr int64_t kPointsOfALargeJob = 500;

}  // namespace

void ChangeKeeper::NoteEnded(int64_t job_id) {
  const std::lock_guard lock(mutex_);
  ended_.insert(job_id);
  chore_.Wake();
}

bool ChangeKeeper::Idle() {
  const std::lock_guard lock(mutex_);
  return ended_.empty() && !has_cursors_;
}

absl::StatusOr<absl::Duration> ChangeKeeper::Work() {
  std::set<int64_t> ended;
  {
    const std::lock_guard lock(mutex_);
    ended.swap(ended_);
    has_cursors_ = has_cursors_ || !ended.empty();
  }
  if (!has_cursors_) return absl::InfiniteDuration();
  RETURN_IF_ERROR(database_.Read([&](db::Connection& db) {
    for (const int64_t id : ended) {
      if (db::CountPointsOfJob(db, id) < kPointsOfALargeJob) continue;
      if (const std::optional<v1::Job> job = db::GetJob(db, id)) cursors_[job->name()] = 0;
    }
    return absl::OkStatus();
  }));
  has_cursors_ = !cursors_.empty();
  if (cursors_.empty()) return absl::InfiniteDuration();
  if (!may_work_()) return absl::Seconds(1);
  const auto cursor = cursors_.begin();
  v1::ListChangesRequest request;
  request.set_name(cursor->first);
  request.set_after(cursor->second);
  const absl::StatusOr<v1::ListChangesResponse> page = ListChanges(database_, request);
  cursor->second = page.ok() ? page->next() : 0;
  if (cursor->second == 0) cursors_.erase(cursor);
  RETURN_IF_ERROR(page.status());
  return absl::ZeroDuration();
}

}  // namespace benchlane::server
