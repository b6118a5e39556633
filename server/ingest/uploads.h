#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <semaphore>
#include <set>
#include <string>

#include "server/coordinator/coordinator.h"
#include "server/ingest/growing_logs.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

// Takes in what tasks produce: spools their uploads, and at their end checks, stores and analyses
// them before the coordinator hears of it. Safe for many threads.
class Uploads {
 public:
  // `on_log` hears of each task whose log has grown.
  Uploads(DataFolder& data, Coordinator& coordinator, std::function<void(int64_t)> on_log);

  // Returns the output's size on the server.
  absl::StatusOr<int64_t> Append(const std::string& agent_id, const v1::AppendRequest& request);
  absl::Status Finish(const std::string& agent_id, const v1::FinishRequest& request);

  GrowingLogs& growing_logs() { return growing_logs_; }

  // Runs `analyse` in one of the places that large outputs are read in. Calls take turns, which
  // leaves the other places to tasks that end.
  void InBackground(absl::FunctionRef<void()> analyse);

 private:
  // Runs `work` while no other call works on this task, if the task is then still running.
  absl::Status WithTask(const std::string& agent_id, const std::string& token,
                        absl::FunctionRef<absl::Status(const ActiveTask&)> work);
  absl::Status CountArtifactBytes(int64_t task_id, int64_t bytes);

  DataFolder& data_;
  Coordinator& coordinator_;
  const std::function<void(int64_t)> on_log_;
  // Bounds how many large outputs are compressed and read at once.
  std::counting_semaphore<> analysers_;
  std::mutex background_mutex_;
  GrowingLogs growing_logs_{data_};

  std::mutex mutex_;  // Guards all below.
  std::condition_variable released_;
  std::set<std::string> busy_tokens_;
  std::map<int64_t, int64_t> artifact_bytes_;  // By task.
};

}  // namespace benchlane::server
