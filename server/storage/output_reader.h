#pragma once

#include <optional>
#include <string>

#include "benchlane/v1/user_service.pb.h"
#include "db/outputs.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

// "the log of run 7". An empty `artifact` stands for the log.
std::string NameOutput(int64_t run_id, const std::string& artifact);

// Reads a log or artifact from an offset, wherever it is at the time: in the spool while its task
// runs, then in the database or the blob store.
class OutputReader {
 public:
  static absl::StatusOr<OutputReader> Open(DataFolder& data, const v1::ReadOutputRequest& request);

  // The next bytes. Empty if there are none for now; `ended` then tells whether more may come.
  absl::StatusOr<std::string> Read();
  // Also true once the request's `limit` is reached.
  bool ended() const { return ended_ || IsSated(); }
  // Of the whole output so far.
  absl::StatusOr<int64_t> Size();
  int64_t task_id() const { return task_id_; }

 private:
  OutputReader(DataFolder& data, v1::ReadOutputRequest request, int64_t task_id);
  bool IsSated() const { return request_.has_limit() && request_.limit() == 0; }
  fs::path SpoolFile() const;
  absl::Status Locate();
  absl::StatusOr<std::string> ReadSpool();
  absl::StatusOr<std::string> ReadStored();

  DataFolder* data_;
  // Its offset moves on, and its limit runs down.
  v1::ReadOutputRequest request_;
  int64_t task_id_;
  bool ended_ = false;
  std::optional<db::Output> stored_;
  Fd spool_;
  std::optional<BlobReader> blob_;
  int64_t blob_offset_ = 0;
};

}  // namespace benchlane::server
