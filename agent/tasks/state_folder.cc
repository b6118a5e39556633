#include "agent/tasks/state_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/hash.h"

namespace benchlane::agent {

absl::StatusOr<std::unique_ptr<StateFolder>> StateFolder::Open(const fs::path& path,
                                                               std::optional<Account> account,
                                                               const std::string& boot_id) {
  RETURN_IF_ERROR(MakeFolders(path, 0700));
  std::error_code error;
  const fs::path root = fs::canonical(path, error);
  RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), path.native()));
  // The agent empties these folders, so they must not be somebody's own.
  for (const char* name : {"tasks", "blobs", "workspaces", "lanes", "spares", "trash"}) {
    if (PathExists(root / name) && !PathExists(root / "identity")) {
      return Invalid(root.native(), " already holds \"", name,
                     "\" and is no agent's state folder; give --state a folder of its own");
    }
  }
  absl::StatusOr<Fd> lock = LockFile(root / "lock");
  RETURN_IF_ERROR(Annotate(lock.status(), "the state folder " + root.native()));
  auto state = std::make_unique<StateFolder>(root, *std::move(lock), std::move(account));
  RETURN_IF_ERROR(state->Prepare(boot_id));
  return state;
}

StateFolder::StateFolder(fs::path root, Fd lock, std::optional<Account> account)
    : root_(std::move(root)), lock_(std::move(lock)), account_(std::move(account)) {}

absl::Status StateFolder::Prepare(const std::string& boot_id) {
  if (PathExists(root_ / "identity")) {
    ASSIGN_OR_RETURN(identity_, ReadMessage<disk::Identity>(root_ / "identity"));
  } else {
    identity_.set_agent_id(RandomHex(16));
    identity_.set_secret(RandomHex(32));
    identity_.set_boot_id(boot_id);
    RETURN_IF_ERROR(SaveIdentity());
  }
  RETURN_IF_ERROR(MakeFolders(root_ / "trash", 0700));
  ASSIGN_OR_RETURN(const std::vector<std::string> trash, ListFolder(root_ / "trash"));
  for (const std::string& name : trash) Discard(root_ / "trash" / name);
  Discard(spares());
  if (identity_.boot_id() != boot_id) {
    for (const fs::path& path : {tasks(), blobs(), lanes()}) Discard(path);
    identity_.set_boot_id(boot_id);
    RETURN_IF_ERROR(SaveIdentity());
  }
  for (const fs::path& path : {tasks(), blobs()}) RETURN_IF_ERROR(MakeFolders(path, 0700));
  for (const fs::path& path : {workspaces(), lanes(), spares(), python_packages(), python_facts()})
    RETURN_IF_ERROR(MakeCommandFolder(path));
  if (!account_) return absl::OkStatus();

  for (const fs::path& path : {root_, tasks(), blobs()}) {
    if (chmod(path.c_str(), 0711) != 0) return ErrnoError(path.native());
  }
  const ActAs user(account_);
  if (!ListFolder(lanes()).ok()) {
    return Invalid("user ", account_->name, " cannot reach ", root_.native(),
                   "; put --state where they can, such as /var/lib/benchlane-agent");
  }
  return absl::OkStatus();
}

absl::Status StateFolder::SaveIdentity() const {
  return ReplaceFile(root_ / "identity", identity_.SerializeAsString(), Durability::kSynced, 0600);
}

absl::Status StateFolder::Join(const std::string& database_id) {
  if (identity_.database_id() == database_id) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<std::string> held, ListFolder(tasks()));
  if (!held.empty()) {
    return Precondition("the runs in ", root_.native(),
                        " belong to another server's database, and were left as they are; restore "
                        "that server's data, or give this agent a new --state");
  }
  identity_.set_database_id(database_id);
  return SaveIdentity();
}

void StateFolder::Discard(const fs::path& path) {
  const fs::path doomed = root_ / "trash" / RandomHex(8);
  if (rename(path.c_str(), doomed.c_str()) != 0) {
    return RemoveTree(path).IgnoreError();  // Even a rename can need room on a full disk.
  }
  remover_.Post([doomed] { RemoveTree(doomed).IgnoreError(); });
}

absl::Status StateFolder::MakeCommandFolder(const fs::path& path) const {
  RETURN_IF_ERROR(MakeFolders(path, 0700));
  if (account_ && lchown(path.c_str(), account_->ids.uid(), account_->ids.gid()) != 0) {
    return ErrnoError(path.native());
  }
  return absl::OkStatus();
}

}  // namespace benchlane::agent
