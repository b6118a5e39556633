#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "absl/time/time.h"
#include "agent/tasks/state_folder.h"

namespace benchlane::agent {

// On a file system without reflinks, hands the large files of a lane that has ended on to a later
// one, which then need not write them again. A file is one lane's at a time, and is handed on only
// if it is in every way what a new copy would be. Safe for many threads.
class Spares {
 public:
  static constexpr int64_t kLeastBytes = int64_t{16} << 20;

  explicit Spares(StateFolder& state) : state_(state) {}

  // These two are for a thread that acts as the account.

  // Puts a spare of `original` in the place of `copy`, which is new and empty. False if there is
  // none.
  bool Reuse(const fs::path& original, const fs::path& copy);
  // The lane has a copy of `original` at `path`.
  void Note(const std::string& lane, const fs::path& original, const fs::path& path);

  // Takes the files of all other lanes.
  void TakeBack(const std::set<std::string>& lanes_at_work);
  // Removes those that have been spare for longer.
  void Drop(absl::Duration age);

 private:
  struct Lent {
    fs::path original;
    fs::path path;
  };
  struct Spare {
    fs::path path;
    absl::Duration since;
  };

  StateFolder& state_;
  std::mutex mutex_;                       // Guards all below.
  std::multimap<std::string, Lent> lent_;  // By lane.
  std::multimap<fs::path, Spare> spares_;  // By original.
};

}  // namespace benchlane::agent
