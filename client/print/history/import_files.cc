#include "client/print/history/import_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "benchlane/v1/history.grpc.pb.h"
#include "lib/base/text.h"
#include "lib/import/csv_points.h"
#include "lib/import/limits.h"
#include "lib/import/speed_file.h"

namespace benchlane::client {
namespace {

absl::StatusOr<std::vector<fs::path>> SpeedFilesIn(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (std::error_code gone; importing::IsSpeedFileName(*entry) && entry->is_regular_file(gone)) {
      files.push_back(*entry);
    }
  }
  if (error) return Invalid(folder.native(), ": ", error.message());
  if (files.empty()) {
    return Invalid(folder.native(),
                   " holds no file whose name ends in _speed, and none that a preset knows; give "
                   "--preset, or name CSV files one by one");
  }
  std::ranges::sort(files);
  return files;
}

// A speed file does not say when it was written.
absl::Status ReadSpeedFiles(const std::vector<fs::path>& files, const ImportInputs& inputs,
                            importing::Batch& batch, v1::ImportRequest::Options& options) {
  const absl::TimeZone& zone = inputs.csv.dates.zone;
  ASSIGN_OR_RETURN(const std::optional<int64_t> given, ReadDateFlag(inputs.date, zone));
  std::vector<fs::path> failed;
  int64_t undated = 0;
  std::set<int64_t> folder_dates;
  for (const fs::path& file : files) {
    ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file, importing::kMaxSpeedFileBytes));
    std::error_code unknown;
    std::optional<int64_t> time =
        given ? given : importing::DateInPath(fs::absolute(file, unknown).lexically_normal(), zone);
    if (time && !given) folder_dates.insert(*time);
    if (!time) {
      ASSIGN_OR_RETURN(time, ModifiedAt(file));
      ++undated;
    }
    const absl::StatusOr<bool> measured = importing::AddSpeedFile(file, bytes, *time, batch);
    if (!measured.ok()) return Annotate(measured.status(), file.native());
    if (!*measured) failed.push_back(file);
    batch.EndFile();
  }
  if (!failed.empty()) {
    batch.Note(absl::StrCat("passed over ", Count(std::ssize(failed), "failed run"),
                            " with no speed, such as ", failed[0].native()));
  }
  if (!folder_dates.empty()) {
    batch.Note(absl::StrCat("took ", Count(std::ssize(folder_dates), "date"),
                            " from the names of the folders"));
  }
  if (undated > 0) {
    batch.Note(absl::StrCat(Count(undated, "file"),
                            " had no date in the path, and got the time of ",
                            "their last change; if copying has spoilt that, use --date"));
  }
  options.set_undated(undated > 0);
  // `tipc` names its job after the config, which a speed file does not tell.
  if (batch.given().name().empty()) options.set_join(true);
  return absl::OkStatus();
}

// Messages of about kChunkBytes.
std::vector<v1::ImportRequest> CutIntoMessages(const importing::Batch& batch) {
  std::vector<v1::ImportRequest> messages(1);
  size_t bytes = 0;
  for (v1::Series key : batch.series()) {
    google::protobuf::RepeatedPtrField<v1::Point> points;
    points.Swap(key.mutable_points());
    v1::Series* open = nullptr;
    for (v1::Point& point : points) {
      if (bytes >= kChunkBytes) {
        messages.emplace_back();
        bytes = 0;
        open = nullptr;
      }
      if (open == nullptr) {
        open = &(*messages.back().add_series() = key);
        bytes += key.ByteSizeLong();
      }
      bytes += point.ByteSizeLong();
      *open->add_points() = std::move(point);
    }
  }
  return messages;
}

}  // namespace

absl::StatusOr<int64_t> ModifiedAt(const fs::path& path) {
  struct stat about = {};
  if (stat(path.c_str(), &about) != 0) return ErrnoError(path.native());
  return int64_t{about.st_mtime} * 1000;
}

absl::StatusOr<std::optional<int64_t>> ReadDateFlag(const std::string& text,
                                                    const absl::TimeZone& zone) {
  const std::optional<int64_t> time = importing::ReadLoneDate(text, zone);
  if (time || text.empty()) return time;
  return Invalid("--date takes a date such as 2026-01-31, not ", Quoted(text));
}

bool AreSheetsOrSpeedFiles(const std::vector<std::string>& paths) {
  return std::ranges::any_of(paths, [](const fs::path& path) {
    std::error_code unknown;
    if (fs::is_directory(path, unknown)) return SpeedFilesIn(path).ok();
    return !fs::is_regular_file(path, unknown) || importing::IsSpeedFileName(path) ||
           absl::EqualsIgnoreCase(path.extension().native(), ".csv");
  });
}

absl::StatusOr<importing::Sheet> LoadSheet(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string bytes,
                   ReadFile(path == "-" ? "/dev/stdin" : path, importing::kMaxFileBytes));
  return importing::ReadSheet(path == "-" ? "stdin" : path, bytes);
}

absl::Status ReadImportInputs(const ImportInputs& inputs, importing::Batch& batch,
                              v1::ImportRequest::Options& options) {
  std::vector<fs::path> speed_files, sheets;
  std::set<fs::path> seen;
  for (const fs::path path : inputs.paths) {
    std::error_code unknown;
    std::vector<fs::path> files = {path};
    if (fs::is_directory(path, unknown)) {
      ASSIGN_OR_RETURN(files, SpeedFilesIn(path));
    }
    for (const fs::path& file : files) {
      if (!seen.insert(fs::absolute(file, unknown).lexically_normal()).second) continue;
      (importing::IsSpeedFileName(file) ? speed_files : sheets).push_back(file);
    }
  }
  if (sheets.empty()) return ReadSpeedFiles(speed_files, inputs, batch, options);
  if (!speed_files.empty()) return Invalid("import CSV files and speed files separately");
  if (!inputs.date.empty())
    return Invalid("--date is for speed files; a CSV file has a column of dates");
  for (const fs::path& path : sheets) {
    ASSIGN_OR_RETURN(const importing::Sheet sheet, LoadSheet(path));
    RETURN_IF_ERROR(importing::AddCsvPoints(sheet, inputs.csv, options.add_conflicts(), batch));
    if (!batch.conflict().empty() && !options.add_conflicts()) {
      return Invalid(path.native(), ": ", batch.conflict(), "; keep both with --add-conflicts");
    }
    batch.EndFile();
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::ImportResponse> SendImport(Session& session, const importing::Batch& batch,
                                              const v1::ImportRequest::Options& options) {
  std::vector<v1::ImportRequest> messages = CutIntoMessages(batch);
  *messages.back().mutable_options() = options;
  v1::ImportResponse response;
  RETURN_IF_ERROR(session.Persist([&](Api&, grpc::ClientContext& context, bool&) {
    v1::HistoryService::Stub stub(session.channel());
    const auto writer = stub.Import(&context, &response);
    for (const v1::ImportRequest& message : messages) {
      if (!writer->Write(message)) break;
    }
    writer->WritesDone();
    return rpc::FromGrpc(writer->Finish());
  }));
  return response;
}

}  // namespace benchlane::client
