#include "agent/tasks/artifacts.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <optional>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/base/glob.h"
#include "lib/base/protocol.h"
#include "lib/base/text.h"

namespace benchlane::agent {
namespace {

// Gets the relative path of each file and link, and of each folder that cannot be read.
using VisitFile = absl::FunctionRef<void(const std::string&, const struct stat&)>;

// Follows no link. `names` are the glob's parts that are yet to match; a folder that matches them
// all is taken whole. Only folders that can hold a match are read, since a workdir may be huge.
void WalkMatches(const fs::path& root, const std::string& path, absl::Span<const std::string> names,
                 VisitFile visit) {
  struct stat info = {};
  if (lstat((root / path).c_str(), &info) != 0) return;
  if (!S_ISDIR(info.st_mode)) {
    if (std::ranges::all_of(names, [](const std::string& name) { return name == "**"; })) {
      visit(path, info);
    }
    return;
  }
  const bool any_depth = names.empty() || names[0] == "**";
  if (any_depth && names.size() > 1) WalkMatches(root, path, names.subspan(1), visit);
  const std::optional<Glob> glob = any_depth ? std::nullopt : std::optional(Glob(names[0]));
  const absl::StatusOr<std::vector<std::string>> inside = ListFolder(root / path);
  if (!inside.ok()) return visit(path, info);
  for (const std::string& name : *inside) {
    if (glob && !glob->Matches(name)) continue;
    WalkMatches(root, path.empty() ? name : absl::StrCat(path, "/", name),
                any_depth ? names : names.subspan(1), visit);
  }
}

// Changes whenever the file is written.
std::string WriteStamp(const struct stat& info) {
  return absl::StrCat(info.st_ino, " ", info.st_size, " ", info.st_ctim.tv_sec, " ",
                      info.st_ctim.tv_nsec, ";");
}

// Each match's path and stamp. A link's stamp covers its file too.
std::map<std::string, std::string> CollectMatches(const disk::Launch& launch) {
  std::map<std::string, std::string> stamps;
  for (const std::string& pattern : launch.spec().command().collect()) {
    std::vector<std::string> names = absl::StrSplit(pattern, '/', absl::SkipEmpty());
    std::erase(names, ".");
    WalkMatches(launch.folder(), "", names, [&](const std::string& path, const struct stat& info) {
      stamps[path] = WriteStamp(info);
      struct stat target = {};
      if (S_ISLNK(info.st_mode) && stat((fs::path(launch.folder()) / path).c_str(), &target) == 0 &&
          S_ISREG(target.st_mode)) {
        stamps[path] += WriteStamp(target);
      }
    });
  }
  return stamps;
}

void AddArtifact(const fs::path& root, const std::string& path, const std::string& name,
                 Harvest& harvest) {
  std::error_code error;
  const fs::path real = fs::canonical(root / path, error);
  if (fs::is_directory(fs::symlink_status(root / path, error))) {
    harvest.problem = absl::StrCat("cannot read its folder ", Quoted(path));
  } else if (!absl::StartsWith(real.native(), (root / "").native())) {
    harvest.notes.push_back(Quoted(path) + " was left out: it is a link that leads outside");
  } else if (fs::is_directory(real, error)) {
    harvest.notes.push_back(Quoted(path) + " was left out: it is a link to a folder");
  } else if (!fs::is_regular_file(real, error) || !IsPlainPath(name)) {
    harvest.notes.push_back(Quoted(path) + " was left out: it is not a plain file");
  } else {
    harvest.artifacts.push_back({name, real, FileSize(real)});
    return;
  }
  harvest.left_out.push_back(name);
}

// Whether a file of this name could not be saved beside `files`: one of them has its name, lies in
// a folder of its name, or has the name of one of its folders.
bool NameClashes(const std::string& name, const std::set<std::string>& files) {
  for (fs::path path = name; !path.empty(); path = path.parent_path()) {
    if (files.contains(path)) return true;
  }
  const auto inside = files.lower_bound(name + "/");
  return inside != files.end() && absl::StartsWith(*inside, name + "/");
}

// Whether two stamps are of one file, which was not empty and is now longer.
bool Grew(const std::string& before, const std::string& after) {
  const auto read = [](const std::string& stamp) {
    std::pair<unsigned long long, long long> inode_and_size;
    std::sscanf(stamp.c_str(), "%llu %lld", &inode_and_size.first, &inode_and_size.second);
    return inode_and_size;
  };
  const auto [inode, size] = read(before);
  return size > 0 && read(after).first == inode && read(after).second > size;
}

// Takes the files that the run made out of the lane's folder, so that the next run neither finds
// nor appends to them. `made` gives each one's name. A file that a link leads to stays.
void MoveIntoOut(const std::map<fs::path, std::string>& made, const TaskFolder& task,
                 Harvest& harvest) {
  std::map<fs::path, int> uses;
  for (const Artifact& artifact : harvest.artifacts) ++uses[artifact.path];
  for (Artifact& artifact : harvest.artifacts) {
    const auto file = made.find(artifact.path);
    if (file == made.end() || file->second != artifact.name || uses[artifact.path] > 1) continue;
    const fs::path moved = task.out() / artifact.name;
    if (MakeParentsInside(task.out(), artifact.name).ok() &&
        rename(artifact.path.c_str(), moved.c_str()) == 0) {
      artifact.path = moved;
    }
  }
}

// Whether an earlier try at delivery may have moved the matches into $BENCHLANE_OUT.
bool WasCollectedBefore(const disk::Launch& launch, const Harvest& in_out) {
  for (const std::string& pattern : launch.spec().command().collect()) {
    const Glob files(pattern);
    const Glob folders(absl::StrCat(absl::StripSuffix(pattern, "/"), "/**"));
    for (const Artifact& artifact : in_out.artifacts) {
      if (files.Matches(artifact.name) || folders.Matches(artifact.name)) return true;
    }
  }
  return false;
}

// Keeps the smallest that fit.
void ApplyLimits(int64_t max_bytes, Harvest& harvest) {
  std::vector<Artifact>& artifacts = harvest.artifacts;
  std::ranges::stable_sort(artifacts, {}, &Artifact::size);
  int64_t bytes = 0;
  size_t name_bytes = 0;
  for (size_t i = 0; i < artifacts.size(); ++i) {
    bytes += artifacts[i].size;
    name_bytes += artifacts[i].name.size();
    if (bytes > max_bytes) {
      harvest.problem = absl::StrCat("its artifacts are over the limit of ", FormatBytes(max_bytes),
                                     "; the largest is ", Quoted(artifacts.back().name), " (",
                                     FormatBytes(artifacts.back().size), ")");
    } else if (i == kMaxArtifacts || name_bytes > kMaxArtifactNameBytes) {
      harvest.problem = absl::StrCat("it has ", artifacts.size(), " artifacts, and the limit is ",
                                     kMaxArtifacts, " with ", FormatBytes(kMaxArtifactNameBytes),
                                     " of names; pack them in an archive");
    } else {
      continue;
    }
    artifacts.resize(i);
  }
  std::ranges::sort(artifacts, {}, &Artifact::name);
}

}  // namespace

void NoteFilesBefore(disk::Launch& launch) {
  for (const auto& [path, stamp] : CollectMatches(launch)) {
    v1::Binding& file = *launch.add_files_before();
    file.set_name(path);
    file.set_value(stamp);
  }
}

Harvest FindArtifacts(const disk::Launch& launch, const TaskFolder& task) {
  Harvest harvest;
  WalkMatches(task.out(), "", {}, [&](const std::string& path, const struct stat&) {
    AddArtifact(task.out(), path, path, harvest);
  });
  std::map<std::string, std::string> written = CollectMatches(launch);
  std::set<std::string> older;
  for (const v1::Binding& before : launch.files_before()) {
    const auto now = written.find(before.name());
    if (now == written.end()) continue;
    if (now->second == before.value()) {
      written.erase(now);
      continue;
    }
    older.insert(before.name());
    if (Grew(before.value(), now->second)) {
      harvest.notes.push_back(Quoted(before.name()) +
                              " was there before the run and grew; if runs append to it, it holds "
                              "earlier runs' values too");
    }
  }
  if (written.empty() && !launch.spec().command().collect().empty() &&
      !WasCollectedBefore(launch, harvest)) {
    harvest.notes.emplace_back("collect matched no file that this run wrote");
  }
  std::error_code error;
  const fs::path folder = fs::canonical(launch.folder(), error);
  std::set<std::string> in_out;
  for (const Artifact& artifact : harvest.artifacts) in_out.insert(artifact.name);
  std::map<fs::path, std::string> made;
  std::set<std::string> taken = in_out;
  for (const auto& [path, stamp] : written) taken.insert(path);
  for (const auto& [path, stamp] : written) {
    // $BENCHLANE_OUT keeps a name that both have.
    std::string name = path;
    if (NameClashes(name, in_out)) {
      while (NameClashes(name, taken)) name.insert(0, "collected-");
      taken.insert(name);
    }
    AddArtifact(folder, path, name, harvest);
    if (launch.spec().workdir().empty() && launch.spec().kind() != v1::RUN_KIND_PREPARE &&
        !older.contains(path)) {
      made[folder / path] = name;
    }
  }
  MoveIntoOut(made, task, harvest);
  ApplyLimits(launch.spec().max_artifact_bytes(), harvest);
  return harvest;
}

}  // namespace benchlane::agent
