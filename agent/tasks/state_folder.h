#pragma once

#include <optional>
#include <string>

#include "agent/supervisor/task_folder.h"
#include "agent/tasks/account.h"
#include "lib/base/work_pool.h"

namespace benchlane::agent {

// The folder of `--state`, held by one agent at a time:
//   identity                   its id and secret
//   tasks/TOKEN/               see TaskFolder
//   blobs/HASH                 files of sources
//   workspaces/KEY/            tree/, its seal, build/ and the count of stages done
//   lanes/LANE/KEY/            a lane's own copy of a tree
//   spares/                    see Spares
//   python-packages/           the environments that `python.install` shares between workspaces
//   python-facts/              what is known of each Python and image file that runs have used
//   pulled/                    the id of the image that each name last brought
//   trash/                     being removed
// Only the identity and prepared workspaces are flushed to disk, so that the agent's writes do not
// disturb a measurement. After a reboot the rest is thrown away.
class StateFolder {
 public:
  static absl::StatusOr<std::unique_ptr<StateFolder>> Open(const fs::path& path,
                                                           std::optional<Account> account,
                                                           const std::string& boot_id);
  StateFolder(fs::path root, Fd lock, std::optional<Account> account);

  const fs::path& root() const { return root_; }
  fs::path tasks() const { return root_ / "tasks"; }
  fs::path blobs() const { return root_ / "blobs"; }
  fs::path workspaces() const { return root_ / "workspaces"; }
  fs::path lanes() const { return root_ / "lanes"; }
  fs::path spares() const { return root_ / "spares"; }
  fs::path python_packages() const { return root_ / "python-packages"; }
  fs::path python_facts() const { return root_ / "python-facts"; }
  fs::path pulled() const { return root_ / "pulled"; }
  TaskFolder Task(const std::string& token) const { return TaskFolder(tasks() / token); }

  const std::optional<Account>& account() const { return account_; }
  const disk::Identity& identity() const { return identity_; }

  // Binds the agent to a server's database. Refused while it holds another's tasks.
  absl::Status Join(const std::string& database_id);

  // Takes the path away at once, and removes it in the background.
  void Discard(const fs::path& path);

  // Makes a folder that commands may write in.
  absl::Status MakeCommandFolder(const fs::path& path) const;

 private:
  absl::Status Prepare(const std::string& boot_id);
  absl::Status SaveIdentity() const;

  const fs::path root_;
  const Fd lock_;
  const std::optional<Account> account_;
  disk::Identity identity_;
  WorkPool remover_{1};
};

}  // namespace benchlane::agent
