#include "client/print/profile/files.h"

#include <atomic>
#include <map>
#include <thread>

#include "client/link/console.h"
#include "lib/base/process.h"
#include "lib/base/ticker.h"
#include "lib/base/work_pool.h"
#include "lib/trace/candidates.h"
#include "lib/trace/foreign.h"
#include "lib/trace/profile.h"
#include "lib/trace/read.h"

namespace benchlane::client {
namespace {

// Each may take as much memory as one trace does.
constexpr unsigned kMostReaders = 8;
constexpr size_t kMostProfileBytes = size_t{8} << 20;

struct TraceFile {
  std::string path;
  std::string model;
  // It is a problem if this is no trace.
  bool expected = true;
  std::optional<int> rank;
  absl::StatusOr<v1::Profile> result = absl::UnknownError("not read");
};

// A folder that should hold a trace, and the places among the files of those that may be one.
struct TraceFolder {
  std::string path;
  std::vector<size_t> files;
};

fs::path FullPath(const fs::path& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored).lexically_normal();
}

std::string NameOfFolder(const fs::path& folder) {
  return FullPath(folder / ".").parent_path().filename();
}

// The root of the Ascend profile that the trace belongs to, if `folder` is that or lies in it.
std::optional<std::string> ProfileAround(const fs::path& folder, const fs::path& path) {
  std::optional<std::string> root = trace::AscendRoot(FullPath(path));
  return root && FullPath(folder / ".").native().starts_with(*root) ? root : std::nullopt;
}

// The plain files under `folder`, in order. Links to folders are not followed.
void ListTree(const fs::path& folder, std::vector<std::string>& files, ProfileSet& set) {
  const absl::StatusOr<std::vector<std::string>> names = ListFolder(folder);
  if (!names.ok()) return set.AddProblem(std::string(names.status().message()), 2);
  for (const std::string& name : *names) {
    std::error_code ignored;
    const fs::path path = folder / name;
    if (fs::is_directory(fs::symlink_status(path, ignored))) {
      if (name[0] != '.') ListTree(path, files, set);
    } else if (fs::is_regular_file(path, ignored)) {
      files.push_back(path);
    }
  }
}

void AddFolder(const fs::path& folder, bool by_model, std::vector<TraceFile>& files,
               std::vector<TraceFolder>& folders, ProfileSet& set) {
  std::vector<std::string> paths;
  ListTree(folder, paths, set);
  const trace::Candidates candidates = trace::FindCandidates(paths);
  for (const std::string& note : candidates.notes) set.AddProblem(note);
  TraceFolder whole{folder};
  std::map<std::string, std::vector<size_t>> models;
  bool is_one_profile = false;
  for (const trace::Candidate& candidate : candidates.files) {
    const fs::path inside = fs::path(paths[candidate.index]).lexically_relative(folder);
    const std::optional<std::string> root = ProfileAround(folder, paths[candidate.index]);
    is_one_profile |= root.has_value();
    const std::string model = inside.has_parent_path() && !root
                                  ? inside.begin()->string()
                                  : NameOfFolder(root.value_or(folder.string()));
    whole.files.push_back(files.size());
    models[model].push_back(files.size());
    files.push_back({paths[candidate.index], model, candidate.expected, candidate.rank});
  }
  folders.push_back(std::move(whole));
  if (!by_model || is_one_profile) return;
  for (const std::string& name : NamesIn(folder)) {
    std::error_code ignored;
    if (name[0] != '.' && fs::is_directory(folder / name, ignored)) {
      folders.push_back({folder / name, models[name]});
    }
  }
}

void ReadTraceFile(TraceFile& file, const trace::ReadOptions& reading,
                   std::atomic<int64_t>& bytes_read) {
  file.result = trace::ReadTrace(
      [&](const ByteSink& sink) {
        const auto counted = [&](absl::string_view bytes) {
          bytes_read += std::ssize(bytes);
          return sink(bytes);
        };
        return file.path == "-" ? ReadChunks(STDIN_FILENO, counted)
                                : ReadChunks(file.path, counted);
      },
      reading);
  const char* advice = trace::ForeignByName(file.path);
  if (advice != nullptr && !file.result.ok() && !absl::IsDataLoss(file.result.status()))
    file.result = Invalid(advice);
  if (!file.result.ok()) return;
  file.result->set_file(file.path);
  if (file.rank && !file.result->has_rank()) file.result->set_rank(*file.rank);
  trace::TrimProfile(kMostProfileBytes, *file.result);
}

void ReadTraceFiles(std::vector<TraceFile>& files, const trace::ReadOptions& reading) {
  int64_t bytes = 0;
  for (const TraceFile& file : files) bytes += FileSize(file.path);
  std::atomic<int64_t> bytes_read = 0, files_read = 0;
  bool drawn = false;
  {
    std::optional<Ticker> bar;
    if (isatty(STDERR_FILENO) != 0 && GetEnv("TERM") != "dumb" && bytes > 0) {
      bar.emplace(absl::Milliseconds(200), [&] {
        constexpr int64_t kWidth = 24;
        const int64_t filled = std::min(kWidth, kWidth * bytes_read / bytes);
        const std::string line =
            absl::StrCat("\r[", std::string(filled, '#'), std::string(kWidth - filled, '.'), "] ",
                         files_read.load(), "/", Count(files.size(), "file"), ", ",
                         FormatBytes(bytes_read), " of ", FormatBytes(bytes), "\x1b[K");
        drawn = WriteAll(STDERR_FILENO, line).ok();
      });
    }
    WorkPool pool(std::clamp(std::thread::hardware_concurrency(), 1U, kMostReaders));
    for (TraceFile& file : files) {
      pool.Post([&] {
        ReadTraceFile(file, reading, bytes_read);
        ++files_read;
      });
    }
  }
  if (drawn) WriteAll(STDERR_FILENO, "\r\x1b[K").IgnoreError();
}

bool IsBystander(const TraceFile& file) {
  return !file.expected && trace::IsOtherJson(file.result);
}

}  // namespace

ProfileSet ReadProfileFiles(const std::vector<std::string>& paths,
                            const trace::ReadOptions& reading, bool by_model) {
  ProfileSet set;
  std::vector<TraceFile> files;
  std::vector<TraceFolder> folders;
  for (const std::string& path : paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      AddFolder(path, by_model, files, folders, set);
    } else {
      const std::string parent = fs::path(path).parent_path();
      files.push_back({path, NameOfFolder(trace::AscendRoot(FullPath(path)).value_or(parent))});
    }
  }
  ReadTraceFiles(files, reading);
  for (const TraceFolder& folder : folders) {
    if (std::ranges::all_of(folder.files, [&](size_t i) { return IsBystander(files[i]); })) {
      set.AddProblem(folder.path + ": no trace in this folder");
    }
  }
  for (TraceFile& file : files) {
    if (IsBystander(file)) continue;
    if (file.result.ok()) {
      ProfileEntry& entry =
          set.entries.emplace_back(ProfileEntry{.title = file.path, .model = file.model});
      *entry.stored.mutable_profile() = *std::move(file.result);
      continue;
    }
    // An error in reading names the file already.
    const absl::Status& error = file.result.status();
    set.AddProblem(absl::StrCat(absl::IsDataLoss(error) ? "" : file.path + ": ", error.message()),
                   2);
  }
  return set;
}

absl::Status RefuseReadOptions(const trace::ReadOptions& reading) {
  if (!reading.step.empty()) {
    return Invalid(
        "--step goes with files; download the job's traces, or give the job "
        "`profile: {step: NAME}`");
  }
  if (!reading.collectives.has_added()) return absl::OkStatus();
  return Invalid(
      "--communication goes with files; download the job's traces, or give the job "
      "`profile: {communication: [PATTERN]}`");
}

}  // namespace benchlane::client
