#include "client/print/source_files.h"

#include "absl/strings/str_cat.h"
#include "lib/base/text.h"

namespace benchlane::client {
namespace {

Json SourceFileJson(const std::string& path, const Json& size, const std::string& why_not,
                    const std::string& found = "") {
  return {{"path", ToUtf8(path)},
          {"size", size},
          {"travels", why_not.empty()},
          {"reason", TextJson(why_not)},
          {"found", TextJson(found)}};
}

}  // namespace

std::string RenderSourceFiles(const source::Snapshot& snapshot, Format format) {
  Listing listing{.example = SourceFileJson("", 0, ""),
                  .table = {{"file", "size", "stays behind"}}};
  for (const v1::Manifest::Entry& entry : snapshot.manifest.entries()) {
    if (entry.folder()) continue;
    listing.records.push_back(SourceFileJson(entry.path(), entry.size(), ""));
    listing.table.rows.push_back(
        {entry.path(), entry.has_hash() ? FormatBytes(entry.size()) : "link", ""});
  }
  for (const source::Withheld& one : snapshot.withheld) {
    const char* why =
        one.kind == source::Withheld::Kind::kCredential ? "credential" : "virtual environment";
    listing.records.push_back(SourceFileJson(one.path, nullptr, why, one.found));
    listing.table.rows.push_back(
        {one.path, "", absl::StrCat(why, one.found.empty() ? "" : ": ", one.found)});
  }
  return Render(listing, format);
}

std::string SummariseSource(const source::Snapshot& snapshot) {
  int64_t files = 0, bytes = 0;
  for (const v1::Manifest::Entry& entry : snapshot.manifest.entries()) {
    files += entry.folder() ? 0 : 1;
    bytes += entry.size();
  }
  return absl::StrCat(Count(files, "file"), " (", FormatBytes(bytes), ") of ",
                      snapshot.root.native(), " would travel");
}

}  // namespace benchlane::client
