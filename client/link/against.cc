#include "client/link/against.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/link/console.h"
#include "client/link/screening.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"
#include "lib/source/git_trees.h"
#include "lib/spec/job.h"

namespace benchlane::client {
namespace {

// A link is kept as a link, so only its folder is resolved.
absl::StatusOr<std::string> KeptPath(const std::string& typed, const fs::path& folder) {
  std::error_code ignored;
  const std::string normal = fs::absolute(typed, ignored).lexically_normal();
  const fs::path full = std::string(absl::StripSuffix(normal, "/"));
  const fs::path relative = (fs::weakly_canonical(full.parent_path(), ignored) / full.filename())
                                .lexically_relative(folder);
  if (relative == ".") {
    return Invalid("cannot keep ", Quoted(typed), ": it is the whole source, so the sides would ",
                   "be the same; name files or folders inside it");
  }
  if (IsPlainPath(relative.native())) return relative.native();
  return Invalid("cannot keep ", Quoted(typed), ": from the current folder it leads outside the ",
                 "job's source, ", folder.native());
}

// The first absolute entry of a search path that is `folder` or a shipped folder in it, or "".
std::string EntryInSource(const std::string& search_path, const fs::path& folder,
                          const v1::Manifest& shipped) {
  for (const absl::string_view entry : absl::StrSplit(search_path, ':')) {
    if (!absl::StartsWith(entry, "/")) continue;
    std::error_code error;
    const fs::path relative = fs::canonical(std::string(entry), error).lexically_relative(folder);
    const auto is_it = [&](const v1::Manifest::Entry& item) { return item.path() == relative; };
    if (relative == "." || std::ranges::any_of(shipped.entries(), is_it)) return std::string(entry);
  }
  return "";
}

}  // namespace

absl::Status WithBaseline(const JobRequest& request, const fs::path& folder,
                          absl::FunctionRef<absl::Status(source::Snapshot&)> use) {
  std::vector<std::string> keep;
  for (const std::string& typed : request.keep) {
    ASSIGN_OR_RETURN(keep.emplace_back(), KeptPath(typed, folder));
  }
  std::error_code error;
  const fs::path to =
      fs::weakly_canonical(fs::temp_directory_path(error), error) / ("benchlane-" + RandomHex(8));
  const absl::Cleanup remove_exported = [&] { RemoveTree(to).IgnoreError(); };
  RETURN_IF_ERROR(MakeFolders(to, 0700));
  ASSIGN_OR_RETURN(const std::string commit, source::ExportRef(folder, request.against, keep, to));
  ASSIGN_OR_RETURN(source::Snapshot snapshot, SnapshotWithoutSecrets(to, {.all_tracked = true}));
  snapshot.source.set_commit(commit);
  snapshot.source.set_dirty(!keep.empty());
  return use(snapshot);
}

absl::Status CheckSidesStayApart(const v1::JobDefinition& definition,
                                 const google::protobuf::RepeatedPtrField<v1::Binding>& environment,
                                 const fs::path& folder, const v1::Manifest& shipped) {
  bool names_folder = false;
  bool sets_python_path = false;
  RETURN_IF_ERROR(spec::ExpandJob(definition, [&](const v1::CaseSpec& spec) {
                    v1::Command command = spec.variants(0).command();
                    command.clear_links();
                    const std::string text = command.SerializeAsString();
                    names_folder |= absl::StrContains(text, folder.native());
                    sets_python_path |= absl::StrContains(text, "PYTHONPATH");
                    return absl::OkStatus();
                  }).status());
  if (names_folder) {
    Say("warning: the job names ", folder.native(),
        ", where both sides find today's files; reach code by a relative path");
  }
  for (const v1::Binding& variable : environment) {
    const bool python = variable.name() == "PYTHONPATH";
    if (!python && variable.name() != "PATH" && variable.name() != "LD_LIBRARY_PATH") continue;
    const std::string entry = EntryInSource(variable.value(), folder, shipped);
    if (entry.empty()) continue;
    const std::string message =
        absl::StrCat(variable.name(), " holds ", Quoted(entry),
                     ", where both sides would find today's code; make that entry relative");
    if (python && !sets_python_path) return Invalid(message);
    Say("warning: ", message);
  }
  return absl::OkStatus();
}

}  // namespace benchlane::client
