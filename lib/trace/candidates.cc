#include "lib/trace/candidates.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

namespace benchlane::trace {
namespace {

enum class Form { kNone, kJson, kAscendJson, kAscendTable };

struct NamedFile {
  // With its final slash.
  std::string folder;
  // In lower case, without ".gz".
  std::string name;
  Form form = Form::kNone;
  // The folder of the Ascend profile that it belongs to: the one that holds the framework's
  // ASCEND_PROFILER_OUTPUT, or msprof's PROF_*, or else its own.
  std::string profile;
  // If it is in a PROF_* folder, the one that holds that.
  std::optional<std::string> above_msprof;
};

NamedFile ReadFileName(const std::string& path) {
  static const LazyRE2 kAscendJson = {R"(trace_view\.json|msprof_[\d_]*(slice[\d_]*)?\.json)"};
  static const LazyRE2 kAscendTable = {R"((kernel_details|op_summary).*\.csv)"};
  static const LazyRE2 kInMsprof = {R"((?s)((.*/|)PROF_\d[^/]*/).*)", RE2::Latin1};
  NamedFile file{.folder = path.substr(0, path.rfind('/') + 1)};
  file.name = absl::AsciiStrToLower(path.substr(file.folder.size()));
  file.name = std::string(absl::StripSuffix(file.name, ".gz"));
  if (std::string above; RE2::FullMatch(file.folder, *kInMsprof, &file.profile, &above)) {
    file.above_msprof = above;
  } else {
    file.profile = std::string(absl::StripSuffix(file.folder, "ASCEND_PROFILER_OUTPUT/"));
  }
  if (RE2::FullMatch(file.name, *kAscendJson)) {
    file.form = Form::kAscendJson;
  } else if (RE2::FullMatch(file.name, *kAscendTable)) {
    file.form = Form::kAscendTable;
  } else if (absl::EndsWith(file.name, ".json") && !file.above_msprof &&
             !absl::StartsWith(file.name, "._")) {
    file.form = Form::kJson;
  }
  return file;
}

}  // namespace

Candidates FindCandidates(const std::vector<std::string>& names) {
  static const LazyRE2 kInfo = {R"(profiler_info_(\d+)\.json)"};
  static const LazyRE2 kDatabase = {R"((ascend_\w+_profiler|msprof_)[\d_]*\.db)"};
  std::vector<NamedFile> files;
  std::map<std::string, int> ranks;
  // The folders of Ascend profiles.
  std::set<std::string> readable, with_json;
  for (const std::string& name : names) {
    const NamedFile& file = files.emplace_back(ReadFileName(name));
    if (int rank = 0; RE2::FullMatch(file.name, *kInfo, &rank)) ranks[file.profile] = rank;
    if (file.form == Form::kAscendJson) with_json.insert(file.profile);
    if (file.form >= Form::kAscendJson) readable.insert(file.profile);
  }

  Candidates candidates;
  // A file may be there both plain and gzipped.
  std::set<std::string> taken;
  for (size_t i = 0; i < files.size(); ++i) {
    const NamedFile& file = files[i];
    if (file.above_msprof && readable.contains(*file.above_msprof)) continue;
    if (RE2::FullMatch(file.name, *kDatabase) && !readable.contains(file.profile)) {
      candidates.notes.push_back(absl::StrCat(
          names[i], ": this profile was exported only as a database; export it as text"));
    }
    if (file.form == Form::kNone) continue;
    if (file.form == Form::kAscendTable && with_json.contains(file.profile)) continue;
    if (!taken.emplace(absl::StripSuffix(names[i], ".gz")).second) continue;
    Candidate& candidate = candidates.files.emplace_back(
        Candidate{.index = i,
                  .expected = file.form != Form::kJson || absl::EndsWith(file.name, "trace.json")});
    if (const auto rank = ranks.find(file.profile); rank != ranks.end()) {
      candidate.rank = rank->second;
    }
  }
  return candidates;
}

}  // namespace benchlane::trace
