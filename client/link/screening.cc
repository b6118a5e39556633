#include "client/link/screening.h"

#include <pwd.h>
#include <sys/stat.h>

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/link/console.h"
#include "client/link/home.h"
#include "lib/base/process.h"
#include "lib/rpc/access.h"

namespace benchlane::client {
namespace {

// The device and inode of each file that our own output goes to, as with `run job.yaml > run.log`.
std::set<std::pair<dev_t, ino_t>> OwnOutputFiles() {
  std::set<std::pair<dev_t, ino_t>> files;
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (struct stat info = {}; fstat(fd, &info) == 0 && S_ISREG(info.st_mode))
      files.emplace(info.st_dev, info.st_ino);
  }
  return files;
}

std::string NameWithheld(const source::Snapshot& snapshot, source::Withheld::Kind kind) {
  constexpr size_t kMostNamed = 12;
  std::vector<std::string> paths;
  for (const source::Withheld& one : snapshot.withheld) {
    if (one.kind == kind) paths.push_back(one.path);
  }
  if (paths.size() > kMostNamed + 1) {
    paths[kMostNamed] = absl::StrCat("and ", paths.size() - kMostNamed, " more");
    paths.resize(kMostNamed + 1);
  }
  return absl::StrJoin(paths, ", ");
}

}  // namespace

absl::Status CheckIsNoHome(const fs::path& folder) {
  const passwd* account = getpwuid(getuid());
  for (const std::string& home :
       {std::string("/"), GetEnv("HOME"), std::string(account == nullptr ? "" : account->pw_dir)}) {
    std::error_code error;
    const fs::path real = fs::canonical(home, error);
    if (error || !absl::StartsWith((real / "").native(), (folder / "").native())) continue;
    return Invalid("the source would be ", folder.native(), ", which ",
                   folder == "/"    ? "is the whole machine"
                   : folder == real ? "is your home folder"
                                    : "holds your home folder",
                   "; work in the project's own folder, or give a job file `source: none`");
  }
  return absl::OkStatus();
}

absl::StatusOr<source::Snapshot> SnapshotWithoutSecrets(const fs::path& folder,
                                                        const source::SnapshotOptions& options,
                                                        const disk::SnapshotMemo& earlier) {
  RETURN_IF_ERROR(CheckIsNoHome(folder));
  const Home home = FindHome().value_or(Home());
  const auto outputs = OwnOutputFiles();
  const auto stays = [&](const std::string& path) {
    if (path == home.local.native() || path == home.memos.native()) return true;
    if (options.leave_out && options.leave_out(path)) return true;
    if (struct stat info = {}; !outputs.empty() && lstat(path.c_str(), &info) == 0 &&
                               outputs.contains({info.st_dev, info.st_ino})) {
      return true;
    }
    if (!absl::EndsWith(path, ".access") || !rpc::ReadAccess(path).ok()) return false;
    Say("left ", fs::path(path).lexically_relative(folder).native(),
        " out of the source: it holds a token");
    return true;
  };
  return source::TakeSnapshot(folder, {stays, options.all_tracked}, earlier);
}

void SayWithheld(const source::Snapshot& snapshot) {
  if (snapshot.withheld.empty()) return;
  const std::string credentials = NameWithheld(snapshot, source::Withheld::Kind::kCredential);
  const std::string environments = NameWithheld(snapshot, source::Withheld::Kind::kEnvironment);
  Say("left out of the source: ", credentials, credentials.empty() ? "" : " (credentials); ",
      environments, environments.empty() ? "" : " (virtual environment); ", "a line such as !/",
      snapshot.withheld[0].path, " in .benchlaneignore ships one");
}

}  // namespace benchlane::client
