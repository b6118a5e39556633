#include "server/ingest/uploads.h"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "server/ingest/task_result.h"

namespace benchlane::server {

Uploads::Uploads(DataFolder& data, Coordinator& coordinator, std::function<void(int64_t)> on_log)
    : data_(data),
      coordinator_(coordinator),
      on_log_(std::move(on_log)),
      analysers_(std::max(2U, std::thread::hardware_concurrency() / 2)) {}

absl::Status Uploads::WithTask(const std::string& agent_id, const std::string& token,
                               absl::FunctionRef<absl::Status(const ActiveTask&)> work) {
  {
    std::unique_lock lock(mutex_);
    released_.wait(lock, [&] { return busy_tokens_.insert(token).second; });
  }
  const absl::Cleanup release = [&] {
    const std::lock_guard lock(mutex_);
    busy_tokens_.erase(token);
    released_.notify_all();
  };
  ASSIGN_OR_RETURN(const ActiveTask task, coordinator_.FindTask(agent_id, token));
  return work(task);
}

absl::Status Uploads::CountArtifactBytes(int64_t task_id, int64_t bytes) {
  const int64_t limit = coordinator_.settings().max_artifact_bytes;
  const std::lock_guard lock(mutex_);
  if (artifact_bytes_[task_id] + bytes > limit) {
    return Invalid("its artifacts are over the limit of ", FormatBytes(limit));
  }
  artifact_bytes_[task_id] += bytes;
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Uploads::Append(const std::string& agent_id,
                                        const v1::AppendRequest& request) {
  if (request.output() < 0 || request.output() > kMaxArtifacts || request.offset() < 0) {
    return Invalid("the output's number or offset is out of range");
  }
  int64_t size = 0;
  RETURN_IF_ERROR(WithTask(agent_id, request.token(), [&](const ActiveTask& task) -> absl::Status {
    const fs::path path = data_.SpoolFile(task.task_id, request.output());
    size = FileSize(path);
    const int64_t known = size - request.offset();
    if (known < 0 || known >= std::ssize(request.data())) return absl::OkStatus();
    const absl::string_view fresh = absl::string_view(request.data()).substr(known);
    RETURN_IF_ERROR(data_.CheckRoom());
    const int64_t max_log = coordinator_.settings().max_log_bytes;
    if (request.output() != 0) {
      RETURN_IF_ERROR(CountArtifactBytes(task.task_id, std::ssize(fresh)));
    } else if (size + std::ssize(fresh) > max_log) {
      return Invalid("its log is over the limit of ", FormatBytes(max_log));
    }
    // A write that fails is sent again, so what did not reach the file must not stay counted.
    absl::Cleanup uncount = [&] {
      if (request.output() == 0) return;
      CountArtifactBytes(task.task_id, FileSize(path) - size - std::ssize(fresh)).IgnoreError();
    };
    if (size == 0) RETURN_IF_ERROR(MakeFolders(path.parent_path()));
    ASSIGN_OR_RETURN(const Fd file, OpenFile(path, O_WRONLY | O_CREAT | O_APPEND, 0600));
    RETURN_IF_ERROR(WriteAll(file.get(), fresh));
    std::move(uncount).Cancel();
    size += std::ssize(fresh);
    if (request.output() == 0 || task.command.has_service()) on_log_(task.task_id);
    const std::optional<int64_t> setup_bytes =
        request.has_setup_bytes() ? std::optional(request.setup_bytes()) : std::nullopt;
    if (request.output() == 0 && growing_logs_.NoteGrowth(task, size, setup_bytes) &&
        !coordinator_.FindTask(agent_id, request.token()).ok()) {
      growing_logs_.Drop(task.task_id);
    }
    return absl::OkStatus();
  }));
  return size;
}

absl::Status Uploads::Finish(const std::string& agent_id, const v1::FinishRequest& request) {
  return WithTask(agent_id, request.token(), [&](const ActiveTask& task) -> absl::Status {
    {
      const std::lock_guard lock(mutex_);
      artifact_bytes_.erase(task.task_id);
    }
    const bool large = task.kind == v1::RUN_KIND_PROFILE || HasLargeOutput(request);
    if (large) analysers_.acquire();
    BlobStore::Drafts drafts;
    const absl::StatusOr<TaskResult> result =
        MakeTaskResult(data_, task, request, growing_logs_.Take(task.task_id), drafts);
    if (large) analysers_.release();
    RETURN_IF_ERROR(result.status());

    const auto keep_blobs = data_.blobs().claims().Hold();
    const std::vector<std::string> added = data_.blobs().NewAmong(drafts);
    RETURN_IF_ERROR(data_.blobs().Commit(drafts));
    if (absl::Status refusal = coordinator_.Finish(agent_id, request.token(), *result);
        !refusal.ok()) {
      data_.NoteUploads(added, coordinator_.settings().clock()).IgnoreError();
      return refusal;
    }
    // If this fails, the next prune does it.
    if (!result->outputs.empty()) RemoveTree(data_.SpoolFolder(task.task_id)).IgnoreError();
    return absl::OkStatus();
  });
}

void Uploads::InBackground(absl::FunctionRef<void()> analyse) {
  const std::lock_guard lock(background_mutex_);
  analysers_.acquire();
  analyse();
  analysers_.release();
}

}  // namespace benchlane::server
