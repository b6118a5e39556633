#include "agent/supervisor/log_file.h"

#include <unistd.h>

#include "lib/base/status.h"

namespace benchlane::agent {

constexpr size_t kMaxWaitingBytes = size_t{64} << 20;

void LogFile::Add(absl::string_view bytes) {
  if (over_limit_ || !failure_.ok()) return;
  over_limit_ = size_ + std::ssize(bytes) > limit_;
  bytes = bytes.substr(0, limit_ - size_);
  size_ += std::ssize(bytes);
  if (Flush()) bytes = Write(bytes);
  waiting_.append(bytes.data(), bytes.size());
  if (waiting_.size() > kMaxWaitingBytes) {
    failure_ = last_error_;
    waiting_.clear();
  }
}

bool LogFile::Flush() {
  waiting_.erase(0, waiting_.size() - Write(waiting_).size());
  return waiting_.empty();
}

absl::string_view LogFile::Write(absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file_.get(), bytes.data(), bytes.size());
    if (written <= 0) {
      last_error_ = ErrnoError("the agent cannot write the log");
      break;
    }
    bytes.remove_prefix(written);
  }
  return bytes;
}

}  // namespace benchlane::agent
