#pragma once

#include <string>

#include "absl/status/status.h"
#include "lib/base/file.h"

namespace benchlane::agent {

// A task's log. What a full disk refuses waits in memory, so that the command is neither slowed nor
// robbed of output, and the file is always a prefix of what it wrote.
class LogFile {
 public:
  LogFile(Fd file, int64_t limit) : file_(std::move(file)), limit_(limit) {}

  void Add(absl::string_view bytes);
  // Tries again to write what waits. True if nothing does.
  bool Flush();

  // With what waits.
  int64_t size() const { return size_; }
  int64_t limit() const { return limit_; }

  // After either of these, further output is dropped.
  bool over_limit() const { return over_limit_; }
  // Why output was lost: the disk refused more than memory may hold.
  const absl::Status& failure() const { return failure_; }

 private:
  // Returns what is left.
  absl::string_view Write(absl::string_view bytes);

  Fd file_;
  const int64_t limit_;
  int64_t size_ = 0;
  std::string waiting_;
  bool over_limit_ = false;
  absl::Status last_error_;
  absl::Status failure_;
};

}  // namespace benchlane::agent
