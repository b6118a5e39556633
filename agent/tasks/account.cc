#include "agent/tasks/account.h"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::agent {

absl::StatusOr<Account> LookUpAccount(const std::string& name) {
  if (geteuid() != 0) return Invalid("--user needs an agent that is started by root");
  const passwd* entry = getpwnam(name.c_str());
  if (entry == nullptr) return Invalid("--user: there is no user ", Quoted(name));
  Account account{name, entry->pw_dir};
  account.ids.set_uid(entry->pw_uid);
  account.ids.set_gid(entry->pw_gid);
  std::vector<gid_t> groups(65536);
  int count = static_cast<int>(groups.size());
  getgrouplist(name.c_str(), account.ids.gid(), groups.data(), &count);
  account.ids.mutable_groups()->Assign(groups.begin(), groups.begin() + count);
  return account;
}

std::vector<std::string> LauncherFor(const std::optional<Account>& account) {
  if (!account) return {};
  return {"setpriv",
          absl::StrCat("--reuid=", account->ids.uid()),
          absl::StrCat("--regid=", account->ids.gid()),
          "--init-groups",
          "env",
          "HOME=" + account->home};
}

// The raw system call changes one thread's groups; the C library's would change every thread's.
ActAs::ActAs(const std::optional<Account>& account) {
  if (!account) return;
  own_groups_.emplace(getgroups(0, nullptr));
  CHECK(getgroups(own_groups_->size(), own_groups_->data()) >= 0);
  CHECK(syscall(SYS_setgroups, account->ids.groups_size(), account->ids.groups().data()) == 0);
  setfsgid(account->ids.gid());
  setfsuid(account->ids.uid());
  CHECK(static_cast<uid_t>(setfsuid(-1)) == account->ids.uid());
}

ActAs::~ActAs() {
  if (!own_groups_) return;
  setfsuid(geteuid());
  setfsgid(getegid());
  CHECK(syscall(SYS_setgroups, own_groups_->size(), own_groups_->data()) == 0);
}

}  // namespace benchlane::agent
