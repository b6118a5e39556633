#include "client/link/job_request.h"

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/source/git.h"
#include "lib/spec/limits.h"
#include "lib/spec/secrets.h"

namespace benchlane::client {
namespace {

void AddText(const std::string& name, const std::string& text, v1::JobDefinition& definition) {
  v1::JobDefinition::File& file = *definition.add_files();
  file.set_name(name);
  file.set_text(text);
}

absl::Status AddFile(const std::string& path, v1::JobDefinition& definition) {
  if (!IsUtf8(path)) return Invalid("the name of ", Quoted(path), " is not UTF-8");
  absl::StatusOr<std::string> text = ReadFile(path, spec::kMaxJobFileBytes);
  if (!text.ok()) return Invalid(text.status().message());
  AddText(path, *text, definition);
  return absl::OkStatus();
}

// The repository or folder, then the file's stem or the command. Two commands must not share a
// history, so a long one keeps its hash.
std::string DefaultName(const JobRequest& request) {
  std::error_code ignored;
  const fs::path file = fs::absolute(request.file.empty() ? "x" : request.file, ignored);
  const fs::path folder = fs::weakly_canonical(file.parent_path(), ignored);
  const std::string place = source::FindWorkTree(folder).value_or(folder).filename();
  const std::string what =
      request.argv.empty() ? file.stem().native() : absl::StrJoin(request.argv, " ");
  const char* between = place.empty() ? "" : absl::StartsWith(what, "/") ? " " : "/";
  const std::string name = Printable(absl::StrCat(place, between, what));
  return name.size() <= 80 ? name : absl::StrCat(Shorten(name, 70), Sha256Hex(name).substr(0, 8));
}

}  // namespace

absl::StatusOr<v1::JobDefinition> ReadOverlay(const JobRequest& request) {
  v1::JobDefinition overlay;
  for (const std::string& path : request.with) RETURN_IF_ERROR(AddFile(path, overlay));
  if (!request.flags.empty()) AddText("flags", request.flags, overlay);
  return overlay;
}

absl::StatusOr<v1::JobDefinition> ReadDefinition(const JobRequest& request) {
  if (request.file.empty() && request.argv.empty()) {
    return Invalid(
        "give a job file, or a command after --, as in: benchlane run -- python train.py");
  }
  v1::JobDefinition definition;
  if (request.text) {
    AddText(request.file, *request.text, definition);
  } else if (!request.file.empty()) {
    RETURN_IF_ERROR(AddFile(request.file, definition));
  }
  ASSIGN_OR_RETURN(const v1::JobDefinition overlay, ReadOverlay(request));
  definition.MergeFrom(overlay);
  definition.mutable_argv()->Assign(request.argv.begin(), request.argv.end());
  for (const std::string& set : request.sets) {
    if (!IsUtf8(set)) return Invalid("--set ", Quoted(set), " is not UTF-8");
    definition.add_sets(set);
  }
  if (request.against_tip && request.against.empty()) {
    return Invalid("--against-tip needs a ref, as in: --against-tip main");
  }
  if (request.against.empty() && !request.keep.empty()) return Invalid("--keep requires --against");
  if (!IsUtf8(request.against)) return Invalid("--against is not UTF-8");
  definition.set_against(request.against);
  definition.set_start_in(request.start_in);
  definition.set_default_name(DefaultName(request));
  RETURN_IF_ERROR(spec::CheckHoldsNoCredential(definition));
  return definition;
}

}  // namespace benchlane::client
