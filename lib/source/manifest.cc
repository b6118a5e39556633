#include "lib/source/manifest.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lib/base/file.h"
#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::source {
namespace {

bool HasSoundContent(const v1::Manifest::Entry& entry) {
  if (entry.size() < 0 || entry.size() > int64_t{1} << 42) return false;
  if (entry.has_link_target()) {
    return !entry.link_target().empty() && entry.link_target().find('\0') == std::string::npos;
  }
  return entry.folder() || IsSha256(entry.hash());
}

}  // namespace

absl::StatusOr<v1::Manifest> ParseManifest(const std::string& bytes) {
  v1::Manifest manifest;
  if (!manifest.ParseFromString(bytes)) return Invalid("the source's manifest is not readable");
  absl::flat_hash_map<absl::string_view, bool> is_folder = {{"", true}};
  for (const v1::Manifest::Entry& entry : manifest.entries()) {
    const absl::string_view path = entry.path();
    const size_t slash = path.rfind('/');
    const auto parent = is_folder.find(path.substr(0, slash == path.npos ? 0 : slash));
    if (!IsPlainPath(path) || parent == is_folder.end() || !parent->second) {
      return Invalid("the source's entry ", Quoted(path), " is not inside one of its folders");
    }
    if (!HasSoundContent(entry) || !is_folder.emplace(path, entry.folder()).second) {
      return Invalid("the source's entry ", Quoted(path), " is malformed or comes twice");
    }
  }
  RETURN_IF_ERROR(CheckSourceSize(manifest));
  return manifest;
}

absl::Status CheckSourceSize(const v1::Manifest& manifest) {
  constexpr char kAdvice[] =
      "list what need not travel in .benchlaneignore, and reach data on the agent with `links`";
  if (manifest.entries_size() > kMaxSourceEntries) {
    return Invalid("the source has more than ", kMaxSourceEntries, " files; ", kAdvice);
  }
  int64_t total = 0;
  std::vector<const v1::Manifest::Entry*> entries;
  for (const v1::Manifest::Entry& entry : manifest.entries()) {
    total += entry.size();
    if (entry.size() > 0) entries.push_back(&entry);
  }
  if (total <= kMaxSourceBytes) return absl::OkStatus();
  std::stable_sort(entries.begin(), entries.end(),
                   [](const auto* a, const auto* b) { return a->size() > b->size(); });
  entries.resize(std::min<size_t>(entries.size(), 5));
  std::string largest;
  for (const v1::Manifest::Entry* entry : entries) {
    absl::StrAppend(&largest, largest.empty() ? "" : ", ", Quoted(entry->path()), " (",
                    FormatBytes(entry->size()), ")");
  }
  return Invalid("the source is ", FormatBytes(total), ", over the limit of ",
                 FormatBytes(kMaxSourceBytes), "; its largest files are ", largest, "; ", kAdvice);
}

}  // namespace benchlane::source
