#include "server/storage/report.h"

#include <fcntl.h>

#include <algorithm>

#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "server/storage/findings.h"

namespace benchlane::server {
namespace {

constexpr int64_t kTailBytes = 4096;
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

absl::StatusOr<db::Output> TakeOutput(const DataFolder& data, const fs::path& spooled,
                                      const v1::FinishRequest::Output& sent,
                                      BlobStore::Drafts& drafts) {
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
    return output;
  }
  ASSIGN_OR_RETURN(std::unique_ptr<BlobDraft> draft, data.blobs().Begin());
  RETURN_IF_ERROR(ReadChunks(spooled, [&](absl::string_view chunk) { return draft->Add(chunk); }));
  RETURN_IF_ERROR(draft->Close(sent.hash()));
  drafts.push_back(std::move(draft));
  return output;
}

analysis::ByteSource BytesOf(const db::Output& output, const fs::path& spooled) {
  return [&output, spooled](const ByteSink& sink) {
    return output.content ? sink(*output.content) : ReadChunks(spooled, sink);
  };
}

// All but the first `count` bytes.
analysis::ByteSource Past(int64_t count, analysis::ByteSource source) {
  return [count, source = std::move(source)](const ByteSink& sink) {
    int64_t left = std::max<int64_t>(count, 0);
    return source([&](absl::string_view chunk) {
      const int64_t dropped = std::min<int64_t>(left, std::ssize(chunk));
      left -= dropped;
      return sink(chunk.substr(dropped));
    });
  };
}

absl::StatusOr<std::string> TailOf(const db::Output& log, const fs::path& spooled) {
  const int64_t start = std::max<int64_t>(0, log.size - kTailBytes);
  if (log.content) return log.content->substr(start);
  ASSIGN_OR_RETURN(const Fd file, OpenFile(spooled, O_RDONLY));
  return ReadAt(file.get(), start, kTailBytes);
}

analysis::RunOutput OutputOf(const DataFolder& data, const ActiveTask& task,
                             const v1::Outcome& outcome, const std::vector<db::Output>& outputs) {
  analysis::RunOutput output{
      Past(outcome.setup_bytes(), BytesOf(outputs[0], data.SpoolFile(task.task_id, 0))),
      {},
      task.devices};
  for (int i = 1; i < std::ssize(outputs); ++i) {
    output.files.push_back({outputs[i].name, BytesOf(outputs[i], data.SpoolFile(task.task_id, i))});
  }
  return output;
}

}  // namespace

absl::StatusOr<TaskReport> MakeReport(const DataFolder& data, const ActiveTask& task,
                                      const v1::FinishRequest& request, BlobStore::Drafts& drafts) {
  RETURN_IF_ERROR(CheckOutputNames(request));
  if (request.telemetry().ByteSizeLong() > kMaxTelemetryBytes) {
    return Invalid("its telemetry is over the limit of ", FormatBytes(kMaxTelemetryBytes));
  }
  TaskReport report{.end = JudgeTask(request.outcome(), request.telemetry(), task.command),
                    .telemetry = request.telemetry(),
                    .workspace_missing = request.outcome().workspace_missing()};
  if (request.outputs().empty()) {
    if (report.end.state() == v1::STATE_SUCCEEDED)
      return Invalid("a run that succeeded needs its log");
    return report;
  }
  if (request.has_source() && task.manifest.empty()) {
    report.source.emplace().set_commit(Shorten(request.source().commit(), 64));
    report.source->set_dirty(request.source().dirty());
  }
  for (int i = 0; i < request.outputs_size(); ++i) {
    const fs::path spooled = data.SpoolFile(task.task_id, i);
    absl::StatusOr<db::Output> output = TakeOutput(data, spooled, request.outputs(i), drafts);
    if (absl::IsDataLoss(output.status())) {
      std::error_code ignored;
      fs::resize_file(spooled, 0, ignored);  // A follower may have it open.
      RETURN_IF_ERROR(RemoveTree(spooled));
    }
    RETURN_IF_ERROR(Annotate(output.status(), absl::StrCat("output ", i)));
    report.outputs.push_back(*std::move(output));
  }
  if (report.end.state() == v1::STATE_SUCCEEDED && task.kind != v1::RUN_KIND_PREPARE) {
    report.success.emplace().set_setup_bytes(request.outcome().setup_bytes());
    *report.success->mutable_left_out() = request.outcome().left_out();
    RETURN_IF_ERROR(AddFindings(task, request.outcome(),
                                OutputOf(data, task, request.outcome(), report.outputs), report));
  }
  if (report.end.state() != v1::STATE_SUCCEEDED) {
    ASSIGN_OR_RETURN(report.log_tail, TailOf(report.outputs[0], data.SpoolFile(task.task_id, 0)));
  }
  return report;
}

}  // namespace benchlane::server
