#include "lib/trace/candidates.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "lib/trace/decompress.h"
#include "lib/trace/foreign.h"
#include "lib/trace/formats.h"
#include "re2/re2.h"

namespace benchlane::trace {
namespace {

// From kOpSummary on they are Ascend's, each fuller than the one before.
enum class Form {
  kNone,
  kAnyFormat,
  kCpuOperators,
  kOpSummary,
  kKernelDetails,
  kMsprofJson,
  kTraceView
};

struct NamedFile {
  // With its final slash.
  std::string folder;
  // In lower case, and uncompressed.
  std::string name;
  Form form = Form::kNone;
  // The folder of the Ascend profile that it belongs to: the one that holds the framework's
  // ASCEND_PROFILER_OUTPUT and FRAMEWORK, or msprof's PROF_*, or else its own.
  std::string profile;
  // If it is in a PROF_* folder, the one that holds that.
  std::optional<std::string> above_msprof;
};

Form FormOfName(const std::string& name, bool in_msprof) {
  static const LazyRE2 kMsprofJson = {R"(msprof_[\d_]*(slice[\d_]*)?\.json)"};
  if (name == "trace_view.json") return Form::kTraceView;
  if (RE2::FullMatch(name, *kMsprofJson)) return Form::kMsprofJson;
  if (absl::EndsWith(name, ".csv")) {
    if (absl::StartsWith(name, "kernel_details")) return Form::kKernelDetails;
    if (absl::StartsWith(name, "op_summary")) return Form::kOpSummary;
    if (absl::StartsWith(name, "cpu_op_type_info")) return Form::kCpuOperators;
  }
  const bool other = in_msprof || absl::StartsWith(name, "._") || name == "metrics.json";
  return HasTraceSuffix(name) && !other ? Form::kAnyFormat : Form::kNone;
}

NamedFile ReadFileName(const std::string& path) {
  // msprof's folder is known by its full name or, if it was renamed, by what it holds.
  static const LazyRE2 kInMsprof = {R"((?s)((.*/|)PROF_\d{6}_\d{14,17}_\w+/).*)", RE2::Latin1};
  static const LazyRE2 kInExport = {R"((?s)((.*/|)[^/]+/|)mindstudio_profiler_output/)",
                                    RE2::Latin1};
  NamedFile file{.folder = path.substr(0, path.rfind('/') + 1)};
  file.name = absl::AsciiStrToLower(path.substr(file.folder.size()));
  file.name = std::string(UncompressedName(file.name));
  if (std::string above; RE2::FullMatch(file.folder, *kInMsprof, &file.profile, &above) ||
                         RE2::FullMatch(file.folder, *kInExport, &file.profile, &above)) {
    file.above_msprof = above;
  } else {
    file.profile = std::string(
        absl::StripSuffix(absl::StripSuffix(file.folder, "ASCEND_PROFILER_OUTPUT/"), "FRAMEWORK/"));
  }
  file.form = FormOfName(file.name, file.above_msprof.has_value());
  return file;
}

// Each export of one msprof profile writes its files again, whole or in slices, with the time in
// their names. Marks all but the newest as no traces.
void DropOlderExports(std::vector<NamedFile>& files) {
  static const LazyRE2 kStamp = {R"(_(\d{8,18}))"};
  static const LazyRE2 kSlice = {R"(_slice_?\d*)"};
  struct Export {
    NamedFile* file;
    // The path without the time, and that without the slice's number too.
    std::string part, whole;
    int64_t stamp = 0;
  };
  std::vector<Export> exports;
  std::map<std::string, int64_t> newest_part;
  // The time, and whether that export is sliced.
  std::map<std::string, std::pair<int64_t, bool>> newest_whole;
  for (NamedFile& file : files) {
    int64_t stamp = 0;
    if (!file.above_msprof || !RE2::PartialMatch(file.name, *kStamp, &stamp)) continue;
    std::string part = file.name;
    RE2::Replace(&part, *kStamp, "");
    std::string whole = part;
    const bool sliced = RE2::Replace(&whole, *kSlice, "");
    const Export& added =
        exports.emplace_back(Export{&file, file.folder + part, file.folder + whole, stamp});
    newest_part[added.part] = std::max(newest_part[added.part], stamp);
    newest_whole[added.whole] = std::max(newest_whole[added.whole], {stamp, sliced});
  }
  for (const Export& one : exports) {
    const bool sliced = one.part != one.whole;
    if (one.stamp < newest_part[one.part] || sliced != newest_whole[one.whole].second) {
      one.file->form = Form::kNone;
    }
  }
}

bool IsDatabase(const NamedFile& file) {
  static const LazyRE2 kDatabase = {R"((ascend_\w+_profiler|msprof_)[\d_]*\.db)"};
  return RE2::FullMatch(file.name, *kDatabase);
}

// MindSpore's table of CPU operators stands for a profile only if that has nothing fuller, and
// shows no sign of a device. Marks the others as no traces.
void DropPartialTables(std::vector<NamedFile>& files) {
  std::set<std::string> fuller;
  for (const NamedFile& file : files) {
    if (file.form >= Form::kOpSummary || file.above_msprof || IsDatabase(file) ||
        absl::StartsWith(file.name, "gpu_op_")) {
      fuller.insert(file.above_msprof.value_or(file.profile));
    }
  }
  for (NamedFile& file : files) {
    if (file.form == Form::kCpuOperators && fuller.contains(file.profile)) file.form = Form::kNone;
  }
}

}  // namespace

Candidates FindCandidates(const std::vector<std::string>& names) {
  static const LazyRE2 kInfo = {R"(profiler_info_(\d+)\.json)"};
  std::vector<NamedFile> files;
  std::map<std::string, int> ranks;
  // The fullest form of each Ascend profile, by its folder.
  std::map<std::string, Form> readable;
  for (const std::string& name : names) {
    const NamedFile& file = files.emplace_back(ReadFileName(name));
    if (int rank = 0; RE2::FullMatch(file.name, *kInfo, &rank)) ranks[file.profile] = rank;
    if (file.form >= Form::kOpSummary) {
      readable[file.profile] = std::max(readable[file.profile], file.form);
    }
  }
  DropOlderExports(files);
  DropPartialTables(files);

  Candidates candidates;
  // A file may be there both plain and compressed.
  std::set<std::string> taken, present;
  for (const std::string& name : names) present.emplace(UncompressedName(name));
  for (size_t i = 0; i < files.size(); ++i) {
    const NamedFile& file = files[i];
    if (file.above_msprof && *file.above_msprof != file.profile &&
        readable.contains(*file.above_msprof))
      continue;
    if (IsDatabase(file) && !readable.contains(file.profile)) {
      candidates.notes.push_back(absl::StrCat(
          names[i], ": this profile was exported only as a database; export it as text"));
    }
    if (const char* advice = ForeignByName(names[i]); advice != nullptr) {
      const std::string exported = fs::path(names[i]).replace_extension(".sqlite");
      if (advice != kNsightReport || !present.contains(exported))
        candidates.notes.push_back(absl::StrCat(names[i], ": ", advice));
    }
    if (file.form == Form::kNone) continue;
    if (file.form >= Form::kOpSummary && file.form != readable[file.profile]) continue;
    if (!taken.emplace(UncompressedName(names[i])).second) continue;
    Candidate& candidate = candidates.files.emplace_back(Candidate{
        .index = i,
        .expected = file.form != Form::kAnyFormat || absl::EndsWith(file.name, "trace.json")});
    if (const auto rank = ranks.find(file.profile); rank != ranks.end()) {
      candidate.rank = rank->second;
    }
  }
  return candidates;
}

std::optional<std::string> AscendRoot(const std::string& path) {
  const NamedFile file = ReadFileName(path);
  if (file.form < Form::kCpuOperators) return std::nullopt;
  if (!file.above_msprof)
    return file.profile == file.folder ? std::nullopt : std::optional(file.profile);
  const bool in_framework = absl::EndsWith(*file.above_msprof, "_ascend_pt/") ||
                            absl::EndsWith(*file.above_msprof, "_ascend_ms/");
  return in_framework ? *file.above_msprof : file.profile;
}

}  // namespace benchlane::trace
