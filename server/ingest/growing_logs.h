#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "lib/base/work_pool.h"
#include "server/coordinator/coordinator.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

// The work that was done on a log before its task ended. Either part may be missing.
struct HeadStart {
  // It has the log's first bytes.
  std::unique_ptr<BlobDraft> draft;
  // It has had the bytes from `scan_begin` to `scan_end`.
  std::shared_ptr<metrics::TextScan> scan;
  int64_t scan_begin = 0;
  int64_t scan_end = 0;
};

// Compresses the logs of running tasks and reads their metrics as they arrive in the spool, so that
// little is left for a task's end and its curves can be watched. It keeps to a bounded memory by
// leaving logs alone, which costs only that head start. Safe for many threads.
class GrowingLogs {
 public:
  explicit GrowingLogs(const DataFolder& data);
  ~GrowingLogs();

  // The log in the spool now has `size` bytes. Metrics are read once `setup_bytes` is known. True
  // if the task is new here, and so must be dropped if it has ended meanwhile.
  bool NoteGrowth(const ActiveTask& task, int64_t size, std::optional<int64_t> setup_bytes);

  // Both forget the task. Drop waits for nothing.
  HeadStart Take(int64_t task_id);
  void Drop(int64_t task_id);

  std::vector<v1::Curve> CurvesOf(int64_t run_id, size_t most_curves, size_t most_steps);
  // The jobs whose curves have grown since the last call.
  std::set<int64_t> TakeChangedJobs();

 private:
  struct Log;
  // One of the two things that are done with a log, a piece at a time.
  struct Follower;
  // Takes one more piece, under the follower's lock. False if there is none for now.
  using Step = bool (GrowingLogs::*)(Log&);

  std::shared_ptr<Log> Extract(int64_t task_id);
  void Wake(const std::shared_ptr<Log>& log, Follower& follower, Step step);
  bool Compress(Log& log);
  bool Scan(Log& log);

  const DataFolder& data_;
  // Of all logs together.
  std::atomic<int> drafts_ = 0;
  std::atomic<int64_t> steps_ = 0;

  std::mutex mutex_;                              // Guards the next two.
  std::map<int64_t, std::shared_ptr<Log>> logs_;  // By task.
  std::set<int64_t> changed_jobs_;
  WorkPool pool_;
};

}  // namespace benchlane::server
