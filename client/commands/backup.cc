#include <fcntl.h>
#include <set>

#include "client/commands/command.h"
#include "client/print/inspection.h"
#include "lib/base/hash.h"

namespace benchlane::client {
namespace {

struct BackupOptions {
  std::string out;
};

// Returns the bytes saved, and sets `lacks` if the backup is not whole.
absl::StatusOr<int64_t> ReceiveBackup(Session& session, const fs::path& folder,
                                      v1::Inspection& lacks) {
  int64_t bytes = 0;
  std::set<fs::path> written = {folder};
  std::string name;
  Fd file;
  session.NeverRepeat();  // A second try would be another moment's backup.
  const absl::Status status = session.Stream(
      &Api::Backup, v1::BackupRequest(), [&](const v1::BackupPiece& piece) -> absl::Status {
        if (piece.has_inspection()) {
          lacks = piece.inspection();
          return absl::OkStatus();
        }
        if (std::exchange(name, piece.path()) != piece.path()) {
          RETURN_IF_ERROR(MakeParentsInside(folder, name));
          ASSIGN_OR_RETURN(file, OpenFile(folder / name, O_WRONLY | O_CREAT | O_EXCL, 0600));
          for (fs::path path = folder / name; written.insert(path).second;)
            path = path.parent_path();
        }
        bytes += std::ssize(piece.data());
        return Annotate(WriteAll(file.get(), piece.data()), (folder / name).native());
      });
  if (lacks.faults().empty()) RETURN_IF_ERROR(status);
  for (const fs::path& path : written) RETURN_IF_ERROR(SyncPath(path));
  return bytes;
}

absl::StatusOr<int> BackupCommand(const BackupOptions& options) {
  std::error_code ignored;
  const fs::path out = (fs::absolute(options.out, ignored) / "").lexically_normal().parent_path();
  if (PathExists(out) && !ListFolder(out).value_or(std::vector<std::string>{""}).empty()) {
    return Invalid(options.out, " exists; a backup needs a new or empty folder");
  }
  ASSIGN_OR_RETURN(Session session, Session::Open());
  // Under another name until it is whole, so that half a backup is never taken for one.
  const fs::path draft = out.native() + ".part-" + RandomHex(4);
  RETURN_IF_ERROR(MakeFolders(draft, 0700));
  v1::Inspection lacks;
  absl::StatusOr<int64_t> bytes = ReceiveBackup(session, draft, lacks);
  if (bytes.ok() && rename(draft.c_str(), out.c_str()) != 0) bytes = ErrnoError(options.out);
  if (!bytes.ok()) RemoveTree(draft).IgnoreError();
  RETURN_IF_ERROR(bytes.status());
  RETURN_IF_ERROR(SyncPath(out.parent_path()));
  if (!lacks.faults().empty()) {
    for (const v1::Inspection::Fault& fault : lacks.faults())
      Say(fault.text(), " (", fault.file(), ")");
    Say("benchlane: the backup is not whole: the server has ", SummariseFaults(lacks),
        ". All that is sound, ", FormatBytes(*bytes), ", is saved in ", options.out,
        "; keep your earlier backups");
    return 1;
  }
  Say("saved ", FormatBytes(*bytes), " in ", options.out,
      ", the server's key and tokens included; to restore, give benchlane-server a copy as --data");
  return 0;
}

}  // namespace

void AddBackup(CommandLine& line) {
  auto [command, options] =
      line.Add("backup", "Copy all of the server's data while it runs (admin)", BackupCommand);
  command.add_option("DIR,-o,--out", options.out, "A new folder on this machine")
      ->required()
      ->type_name("");
}

}  // namespace benchlane::client
