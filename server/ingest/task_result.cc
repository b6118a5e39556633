#include "server/ingest/task_result.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/scan.h"
#include "server/ingest/read_metrics.h"

namespace benchlane::server {
namespace {

constexpr int64_t kTailBytes = 4096;
constexpr size_t kMaxFactBytes = size_t{256} << 10;
// Twice what an agent thins it to.
constexpr size_t kMaxTelemetryBytes = size_t{2} << 20;

absl::Status CheckOutputNames(const v1::FinishRequest& request) {
  if (!request.outputs().empty() && !request.outputs(0).name().empty()) {
    return Invalid("the first output must be the log");
  }
  std::set<std::string> names;
  size_t name_bytes = 0;
  for (int i = 1; i < request.outputs_size(); ++i) {
    const std::string& name = request.outputs(i).name();
    if (!IsPlainPath(name) || !names.insert(name).second) {
      return Invalid("the artifact ", Quoted(name), " leads outside its folder or comes twice");
    }
    name_bytes += name.size();
  }
  if (names.size() > kMaxArtifacts || name_bytes > kMaxArtifactNameBytes) {
    return Invalid("it has too many artifacts");
  }
  return absl::OkStatus();
}

// Checks a small output whole, and a large one's size.
absl::StatusOr<db::Output> TakeOutput(const fs::path& spooled,
                                      const v1::FinishRequest::Output& sent) {
  db::Output output{sent.name(), sent.size(), sent.hash()};
  if (sent.has_content() && sent.size() > kSmallOutputBytes) {
    return Invalid("an output over ", FormatBytes(kSmallOutputBytes), " must be appended");
  }
  const absl::Status mismatch = absl::DataLossError("its bytes do not match its size and hash");
  if ((sent.has_content() ? std::ssize(sent.content()) : FileSize(spooled)) != sent.size()) {
    return mismatch;
  }
  if (sent.size() <= kSmallOutputBytes) {
    output.content = sent.has_content() ? sent.content() : ReadFile(spooled).value_or("");
    if (Sha256Hex(*output.content) != sent.hash()) return mismatch;
  }
  return output;
}

// What does not match is dropped, so that the agent sends it again.
absl::Status BlameOutput(const absl::Status& status, int number, const fs::path& spooled) {
  if (absl::IsDataLoss(status)) {
    std::error_code ignored;
    fs::resize_file(spooled, 0, ignored);  // A follower may have it open.
    RETURN_IF_ERROR(RemoveTree(spooled));
  }
  return Annotate(status, absl::StrCat("output ", number));
}

absl::Status ReadSpool(const fs::path& spooled, int64_t offset, const ByteSink& sink) {
  ASSIGN_OR_RETURN(const Fd file, OpenFile(spooled, O_RDONLY));
  if (lseek(file.get(), offset, SEEK_SET) < 0) return ErrnoError(spooled.native());
  return Annotate(ReadChunks(file.get(), sink), spooled.native());
}

absl::Status DraftLargeOutputs(const DataFolder& data, int64_t task_id,
                               const v1::FinishRequest& request, std::unique_ptr<BlobDraft> of_log,
                               BlobStore::Drafts& drafts) {
  for (int i = 0; i < request.outputs_size(); ++i) {
    if (request.outputs(i).size() <= kSmallOutputBytes) continue;
    const fs::path spooled = data.SpoolFile(task_id, i);
    std::unique_ptr<BlobDraft> draft = i == 0 ? std::exchange(of_log, nullptr) : nullptr;
    if (draft == nullptr) {
      ASSIGN_OR_RETURN(draft, data.blobs().Begin());
    }
    RETURN_IF_ERROR(ReadSpool(spooled, draft->size(),
                              [&](absl::string_view chunk) { return draft->Add(chunk); }));
    RETURN_IF_ERROR(BlameOutput(draft->Close(request.outputs(i).hash()), i, spooled));
    drafts.push_back(std::move(draft));
  }
  return absl::OkStatus();
}

metrics::ByteSource BytesOf(const db::Output& output, const fs::path& spooled, int64_t from = 0) {
  return
      [&output, spooled, from = std::clamp<int64_t>(from, 0, output.size)](const ByteSink& sink) {
        return output.content ? sink(absl::string_view(*output.content).substr(from))
                              : ReadSpool(spooled, from, sink);
      };
}

absl::StatusOr<std::string> TailOf(const db::Output& log, const fs::path& spooled) {
  const int64_t start = std::max<int64_t>(0, log.size - kTailBytes);
  if (log.content) return log.content->substr(start);
  ASSIGN_OR_RETURN(const Fd file, OpenFile(spooled, O_RDONLY));
  return ReadAt(file.get(), start, kTailBytes);
}

absl::Status AddReadings(const DataFolder& data, const ActiveTask& task, const v1::Outcome& outcome,
                         const HeadStart& begun, TaskResult& result) {
  const std::vector<db::Output>& outputs = result.outputs;
  const fs::path log = data.SpoolFile(task.task_id, 0);
  metrics::RunOutput output{BytesOf(outputs[0], log, outcome.setup_bytes()), {}, task.devices};
  // A log that came with the outcome has not passed through the spool, nor its check.
  if (begun.scan != nullptr && begun.scan_begin == outcome.setup_bytes() && !outputs[0].content) {
    output.scan = begun.scan;
    RETURN_IF_ERROR(BytesOf(outputs[0], log, begun.scan_end)([&](absl::string_view bytes) {
      output.scan->AddLog(bytes);
      return absl::OkStatus();
    }));
  }
  for (int i = 1; i < std::ssize(outputs); ++i) {
    output.files.push_back({outputs[i].name, BytesOf(outputs[i], data.SpoolFile(task.task_id, i))});
  }
  return AddMetricsAndTraces(task, outcome, output, result);
}

}  // namespace

bool HasLargeOutput(const v1::FinishRequest& request) {
  return std::ranges::any_of(
      request.outputs(), [](const auto& output) { return output.size() > int64_t{kChunkBytes}; });
}

absl::StatusOr<TaskResult> MakeTaskResult(const DataFolder& data, const ActiveTask& task,
                                          const v1::FinishRequest& request, HeadStart begun,
                                          BlobStore::Drafts& drafts) {
  RETURN_IF_ERROR(CheckOutputNames(request));
  if (request.telemetry().ByteSizeLong() > kMaxTelemetryBytes) {
    return Invalid("its telemetry is over the limit of ", FormatBytes(kMaxTelemetryBytes));
  }
  if (request.outcome().facts().ByteSizeLong() > kMaxFactBytes) {
    return Invalid("its facts are over the limit of ", FormatBytes(kMaxFactBytes));
  }
  TaskResult result{.end = OutcomeOfTask(request.outcome(), request.telemetry(), task.command),
                    .telemetry = request.telemetry(),
                    .workspace_missing = request.outcome().workspace_missing(),
                    .facts = request.outcome().facts()};
  if (request.outputs().empty()) {
    if (result.end.state() == v1::STATE_SUCCEEDED)
      return Invalid("a run that succeeded needs its log");
    return result;
  }
  if (request.has_source() && task.manifest.empty()) {
    result.source.emplace().set_commit(Shorten(request.source().commit(), 64));
    result.source->set_dirty(request.source().dirty());
  }
  for (int i = 0; i < request.outputs_size(); ++i) {
    const fs::path spooled = data.SpoolFile(task.task_id, i);
    absl::StatusOr<db::Output> output = TakeOutput(spooled, request.outputs(i));
    RETURN_IF_ERROR(BlameOutput(output.status(), i, spooled));
    result.outputs.push_back(*std::move(output));
  }
  // Large outputs are checked and compressed while they are read, whose findings wait for that.
  std::future<absl::Status> drafted =
      std::async(HasLargeOutput(request) ? std::launch::async : std::launch::deferred, [&] {
        return DraftLargeOutputs(data, task.task_id, request, std::move(begun.draft), drafts);
      });
  absl::Status read;
  if (result.end.state() == v1::STATE_SUCCEEDED && task.kind != v1::RUN_KIND_PREPARE) {
    result.success.emplace().set_setup_bytes(request.outcome().setup_bytes());
    if (request.outcome().has_sweep()) *result.success->mutable_sweep() = request.outcome().sweep();
    *result.success->mutable_left_out() = request.outcome().left_out();
    read = AddReadings(data, task, request.outcome(), begun, result);
  }
  RETURN_IF_ERROR(drafted.get());
  RETURN_IF_ERROR(read);
  if (result.end.state() != v1::STATE_SUCCEEDED) {
    const int telling =
        request.outcome().sweep().service_at_fault() && result.outputs.size() > 1 ? 1 : 0;
    ASSIGN_OR_RETURN(result.log_tail,
                     TailOf(result.outputs[telling], data.SpoolFile(task.task_id, telling)));
  }
  return result;
}

}  // namespace benchlane::server
