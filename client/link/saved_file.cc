#include "client/link/saved_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/hash.h"
#include "lib/base/status.h"

namespace benchlane::client {

absl::Status SaveInside(const fs::path& root, const std::string& name,
                        const std::function<absl::Status(const ByteSink&)>& fill) {
  RETURN_IF_ERROR(MakeParentsInside(root, name));
  const fs::path path = root / name;
  const fs::path draft = path.parent_path() / (".part-" + RandomHex(6));
  ASSIGN_OR_RETURN(const Fd file, OpenFile(draft, O_WRONLY | O_CREAT | O_EXCL));
  absl::Status status = fill([&](absl::string_view bytes) {
    return Annotate(WriteAll(file.get(), bytes), path.native());
  });
  if (status.ok() && rename(draft.c_str(), path.c_str()) != 0) status = ErrnoError(path.native());
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

}  // namespace benchlane::client
