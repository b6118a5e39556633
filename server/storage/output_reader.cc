#include "server/storage/output_reader.h"

#include <fcntl.h>

#include "db/attempts.h"
#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/log/log.h"

namespace benchlane::server {

std::string NameOutput(int64_t run_id, const std::string& artifact) {
  return absl::StrCat(artifact.empty() ? "the log" : "the artifact " + Quoted(artifact), " of run ",
                      run_id);
}

absl::StatusOr<OutputReader> OutputReader::Open(DataFolder& data,
                                                const v1::ReadOutputRequest& request) {
  if (request.offset() < 0) return Invalid("the offset is negative");
  if (request.limit() < 0) return Invalid("the limit is negative");
  ASSIGN_OR_RETURN(const std::optional<db::AttemptRecord> attempt,
                   data.database().Get([&](db::Connection& db) {
                     return db::FindAttempt(db, request.run_id(), request.attempt());
                   }));
  if (!attempt) {
    if (request.attempt() == 0) return NotFound("there is no run ", request.run_id());
    return NotFound("run ", request.run_id(), " has no attempt ", request.attempt());
  }
  const db::TaskRecord* task =
      request.has_node_rank() ? attempt->TaskOn(request.node_rank()) : attempt->tasks.data();
  if (task == nullptr) {
    return NotFound("run ", request.run_id(), " did not run on node ", request.node_rank());
  }
  OutputReader reader(data, request, task->id);
  reader.request_.set_node_rank(task->node_rank);
  reader.request_.set_attempt(attempt->number);
  return reader;
}

OutputReader::OutputReader(DataFolder& data, v1::ReadOutputRequest request, int64_t task_id)
    : data_(&data), request_(std::move(request)), task_id_(task_id) {}

fs::path OutputReader::SpoolFile() const {
  return data_->SpoolFile(task_id_, request_.artifact() == kServiceLog ? 1 : 0);
}

absl::Status OutputReader::Locate() {
  return data_->database().Read([&](db::Connection& db) {
    const auto attempt = db::FindAttempt(db, request_.run_id(), request_.attempt());
    const db::TaskRecord* task = attempt ? attempt->TaskOn(request_.node_rank()) : nullptr;
    ended_ = task != nullptr && (task->end || attempt->state != v1::STATE_RUNNING);
    stored_ = db::FindOutput(db, task_id_, request_.artifact());
    if (stored_) return absl::OkStatus();
    if (ended_ && db::IsTaskPruned(db, task_id_)) {
      return Precondition("the log and artifacts of run ", request_.run_id(), " were pruned");
    }
    if (request_.artifact().empty() || request_.artifact() == kServiceLog) return absl::OkStatus();
    return NotFound("run ", request_.run_id(), " has no artifact ", Quoted(request_.artifact()));
  });
}

absl::StatusOr<std::string> OutputReader::Read() {
  if (!ended_) RETURN_IF_ERROR(Locate());
  if (IsSated()) return "";
  absl::StatusOr<std::string> read = stored_ ? ReadStored() : ReadSpool();
  if (stored_ && (absl::IsDataLoss(read.status()) || absl::IsNotFound(read.status()))) {
    const std::string text =
        absl::StrCat(NameOutput(request_.run_id(), request_.artifact()), " is ",
                     absl::IsNotFound(read.status()) ? "missing" : "damaged", " on the server");
    LogWarning(text, ": ", data_->blobs().PathOf(stored_->hash).native());
    return absl::Status(read.status().code(),
                        text + "; an admin's `benchlane verify` says what else is");
  }
  ASSIGN_OR_RETURN(std::string bytes, std::move(read));
  if (request_.has_limit()) {
    bytes.resize(std::min(std::ssize(bytes), request_.limit()));
    request_.set_limit(request_.limit() - std::ssize(bytes));
  }
  request_.set_offset(request_.offset() + std::ssize(bytes));
  return bytes;
}

absl::StatusOr<int64_t> OutputReader::Size() {
  // The spool first, since it goes only after the output is recorded.
  const int64_t spooled = FileSize(SpoolFile());
  if (!ended_) RETURN_IF_ERROR(Locate());
  return stored_ ? stored_->size : spooled;
}

absl::StatusOr<std::string> OutputReader::ReadSpool() {
  // Opened anew each time, since a spool that fails its hash is dropped and sent again.
  absl::StatusOr<Fd> file = OpenFile(SpoolFile(), O_RDONLY);
  if (absl::IsNotFound(file.status())) {
    if (ended_) return "";
    RETURN_IF_ERROR(Locate());  // The task may have just ended, and its log moved.
    if (!ended_) return "";
    return stored_ ? ReadStored() : ReadSpool();
  }
  ASSIGN_OR_RETURN(spool_, std::move(file));
  return ReadAt(spool_.get(), request_.offset(), kChunkBytes);
}

absl::StatusOr<std::string> OutputReader::ReadStored() {
  const int64_t offset = request_.offset();
  if (offset >= stored_->size) return "";
  if (stored_->content) {
    if (Sha256Hex(*stored_->content) != stored_->hash) return DamagedBlobError();
    return stored_->content->substr(offset);
  }
  if (spool_.valid() && !blob_) {
    // A follower still has the plain file open, which saves decompressing up to its offset.
    ASSIGN_OR_RETURN(std::string bytes, ReadAt(spool_.get(), offset, kChunkBytes));
    if (!bytes.empty()) return bytes;
  }
  if (!blob_) {
    ASSIGN_OR_RETURN(blob_, data_->blobs().Open(stored_->hash));
    ASSIGN_OR_RETURN(blob_offset_, blob_->Skip(offset));
  }
  while (true) {
    ASSIGN_OR_RETURN(std::string bytes, blob_->Read());
    if (bytes.empty()) return absl::DataLossError("a stored output is shorter than its record");
    blob_offset_ += std::ssize(bytes);
    // Nobody asks for more after the last byte, and the checksum may still be unread.
    if (blob_offset_ >= stored_->size) RETURN_IF_ERROR(blob_->Read().status());
    if (blob_offset_ > offset) return bytes.substr(bytes.size() - (blob_offset_ - offset));
  }
}

}  // namespace benchlane::server
