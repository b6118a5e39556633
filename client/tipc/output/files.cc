#include "client/tipc/output/files.h"

#include <fcntl.h>

#include <set>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/link/queries.h"
#include "client/link/saved_file.h"
#include "client/print/labels.h"

namespace benchlane::tipc {

const v1::Run* LastRunOf(const std::vector<v1::Run>& runs, const v1::Case& item, v1::RunKind kind,
                         const std::string& variant) {
  const v1::Run* last = nullptr;
  for (const v1::Run& run : runs) {
    if (run.case_id() == item.id() && run.kind() == kind && run.variant() == variant &&
        !run.superseded() && (last == nullptr || run.id() > last->id())) {
      last = &run;
    }
  }
  return last;
}

absl::Status SaveOutput(client::Session& session, const v1::Run* run, const std::string& artifact,
                        const fs::path& root, const std::string& name, const ByteSink& watch) {
  if (run == nullptr) return RemoveTree(root / name);
  v1::ReadOutputRequest request;
  request.set_run_id(run->id());
  request.set_artifact(artifact);
  return client::SaveInside(root, name, [&](const ByteSink& sink) {
    return client::ReadOutput(session, request, [&](absl::string_view bytes) {
      if (watch) RETURN_IF_ERROR(watch(bytes));
      return sink(bytes);
    });
  });
}

absl::Status SaveText(const fs::path& root, const std::string& name, const std::string& text) {
  return client::SaveInside(root, name, [&](const ByteSink& sink) { return sink(text); });
}

absl::Status AppendText(const fs::path& root, const std::string& name, const std::string& text) {
  const fs::path path = root / name;
  RETURN_IF_ERROR(MakeFolders(path.parent_path()));
  ASSIGN_OR_RETURN(const Fd file, OpenFile(path, O_WRONLY | O_CREAT | O_APPEND));
  return Annotate(WriteAll(file.get(), text), path.native());
}

std::string CommandAsRun(const std::vector<std::string>& argv, const std::string& here,
                         const v1::Run* run) {
  std::set<int> ids;
  if (run != nullptr) {
    for (const v1::Device& device : client::FirstTask(client::LastAttempt(*run)).devices()) {
      ids.insert(device.index());
    }
  }
  return absl::StrReplaceAll(
      absl::StrJoin(argv, " "),
      {{"$$", "$"}, {here, "."}, {"${BENCHLANE_DEVICE_IDS}", absl::StrJoin(ids, ",")}});
}

}  // namespace benchlane::tipc
