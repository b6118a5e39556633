#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/source/git_trees.h"
#include "server/coordinator/submission.h"

namespace benchlane::server {

// The server's copies of git repositories. Safe for many threads; one at a time uses each.
class Mirrors {
 public:
  static constexpr int kMaxCommits = 10'000;

  explicit Mirrors(fs::path root) : root_(std::move(root)) {}

  RefResolver Resolver() {
    return [this](const std::string& url, const std::vector<std::string>& refs) {
      const std::lock_guard lock(MutexOf(url));
      return source::ResolveRefs(url, refs, PathOf(url));
    };
  }

  // From the commit of `good` to that of `bad`.
  absl::StatusOr<std::vector<source::CommitLine>> CommitsBetween(const std::string& url,
                                                                 const std::string& good,
                                                                 const std::string& bad) {
    const std::lock_guard lock(MutexOf(url));
    ASSIGN_OR_RETURN(const auto ends, source::ResolveRefs(url, {good, bad}, PathOf(url)));
    return source::ListCommits(ends[0], ends[1], PathOf(url), kMaxCommits);
  }

 private:
  fs::path PathOf(const std::string& url) const { return root_ / Sha256Hex(url).substr(0, 32); }

  std::mutex& MutexOf(const std::string& url) {
    const std::lock_guard lock(mutex_);
    return mutexes_[url];
  }

  const fs::path root_;
  std::mutex mutex_;
  std::map<std::string, std::mutex> mutexes_;  // By URL. Guarded by `mutex_`.
};

}  // namespace benchlane::server
