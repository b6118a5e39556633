#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/disk/records.pb.h"

namespace benchlane::agent {

// The user of `--user`, as whom an agent started by root runs commands.
struct Account {
  std::string name;
  std::string home;
  disk::Launch::User ids;
};

absl::StatusOr<Account> LookUpAccount(const std::string& name);

// The words that make a program run as the account; none without one. For git above all: a
// repository's configuration can run programs, so root must not read it.
std::vector<std::string> LauncherFor(const std::optional<Account>& account);

// While it lives, this thread opens and creates files with the account's rights and no more. All
// work in folders that commands can write is done so, and a planted link then gains nothing.
class ActAs {
 public:
  // Does nothing without an account.
  explicit ActAs(const std::optional<Account>& account);
  ActAs(const ActAs&) = delete;
  ~ActAs();

 private:
  std::optional<std::vector<gid_t>> own_groups_;
};

}  // namespace benchlane::agent
