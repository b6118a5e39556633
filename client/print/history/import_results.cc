#include "client/print/history/import_results.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "client/link/console.h"
#include "client/print/history/import_files.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/import/dates.h"
#include "lib/import/limits.h"
#include "lib/import/speed_file.h"
#include "lib/metrics/doubts.h"
#include "lib/source/git.h"
#include "lib/verdict/selection.h"

namespace benchlane::client {
namespace {

constexpr int kMostFilesNamed = 10;

struct RunStamp {
  // With its time, commit and `dirty`.
  v1::Point point;
  bool by_file_time = false;
};

absl::StatusOr<RunStamp> StampOfRun(const fs::path& file, const metrics::Provenance& own,
                                    const Occasion& occasion, bool dates_in_path) {
  RunStamp stamp;
  std::optional<int64_t> time =
      occasion.time_ms ? occasion.time_ms : importing::ReadLoneDate(own.date, occasion.zone);
  if (std::error_code unknown; !time && dates_in_path)
    time =
        importing::DateInPath(fs::absolute(file, unknown).lexically_normal() / "", occasion.zone);
  stamp.by_file_time = !time;
  if (!time) {
    ASSIGN_OR_RETURN(time, ModifiedAt(file == "-" ? "/dev/stdin" : file));
  }
  stamp.point.set_finished_at_ms(*time);
  // Outside a repository a harness writes a word such as "unversioned".
  const bool is_hash = own.commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  stamp.point.set_commit(!occasion.commit.empty() ? occasion.commit : is_hash ? own.commit : "");
  stamp.point.set_dirty(own.dirty && occasion.commit.empty());
  return stamp;
}

absl::Status AddPointsOfRun(const spec::Reading& rules, const metrics::MetricSet& reading,
                            const std::vector<std::string>& ignored, v1::Point point,
                            importing::Batch& batch) {
  v1::CaseSpec spec;
  spec.mutable_metrics()->Assign(rules.rules.begin(), rules.rules.end());
  verdict::GivenMetrics given;
  for (const metrics::MetricValue& metric : reading.metrics)
    given[metric.name] = {metric.better, metric.unit};
  const std::set<std::string> incidental = verdict::IncidentalMetrics(spec, given);
  point.set_n(1);
  for (const metrics::MetricValue& metric : reading.metrics) {
    if (metrics::MishapAmong(metric.doubts) != nullptr) continue;
    v1::Series key;
    key.set_metric(metric.name);
    key.set_unit(metric.unit);
    key.set_better(metric.better);
    key.set_incidental(incidental.contains(metric.name));
    metrics::AppendLabels(metric.labels, *key.mutable_params());
    for (const auto& [name, value] : reading.provenance.settings) {
      // Results of different loads or models are no history of one series.
      if (std::ranges::count(ignored, name) == 0) importing::AddParam(key, name, value);
    }
    point.set_value(metric.value);
    point.set_min(metric.value);
    point.set_max(metric.value);
    RETURN_IF_ERROR(batch.Add(std::move(key), point));
  }
  batch.EndFile();
  return absl::OkStatus();
}

// What a folder's files say of one benchmark.
struct FolderSpan {
  int64_t first_ms = INT64_MAX;
  int64_t last_ms = 0;
  std::set<fs::path> names;
};

// Whether files that give one benchmark may be of different machines or programs.
absl::Status CheckAreOneHistory(const std::vector<size_t>& places,
                                const std::vector<fs::path>& paths,
                                const std::vector<int64_t>& times) {
  std::map<fs::path, FolderSpan> folders;
  for (const size_t place : places) {
    FolderSpan& span = folders[paths[place].parent_path()];
    span.first_ms = std::min(span.first_ms, times[place]);
    span.last_ms = std::max(span.last_ms, times[place]);
    span.names.insert(paths[place].filename());
  }
  std::multimap<int64_t, const std::pair<const fs::path, FolderSpan>*> in_order;
  for (const auto& folder : folders) in_order.emplace(folder.second.first_ms, &folder);
  const std::pair<const fs::path, FolderSpan>* before = nullptr;
  for (const auto& [time, folder] : in_order) {
    const std::set<fs::path>& names = folder->second.names;
    if (before != nullptr && names.size() > 1 && names == before->second.names) {
      return Invalid(Quoted(names.begin()->native()), " and ", Quoted(names.rbegin()->native()),
                     " give the same benchmark in several folders; `record` each folder as one "
                     "run, or import one name at a time, with --set");
    }
    if (before != nullptr && time <= before->second.last_ms) {
      return Invalid(Quoted(before->first.native()), " and ", Quoted(folder->first.native()),
                     " give the same benchmark for the same period, as two machines do; import "
                     "each with its own --set, or join them with --add-conflicts");
    }
    before = folder;
  }
  return absl::OkStatus();
}

absl::Status CheckFoldersAreOneHistory(const ResultFiles& files, const Occasion& occasion) {
  const std::vector<fs::path>& paths = files.paths();
  if (occasion.add_conflicts || std::ranges::all_of(paths, [&](const fs::path& path) {
        return path.parent_path() == paths[0].parent_path();
      }))
    return absl::OkStatus();
  std::vector<int64_t> times(paths.size());
  std::map<std::string, std::vector<size_t>> places;
  for (size_t i = 0; i < paths.size(); ++i) {
    ASSIGN_OR_RETURN(const metrics::MetricSet reading, files.ReadAlone(i));
    if (!reading.problems.empty()) continue;
    ASSIGN_OR_RETURN(const RunStamp stamp,
                     StampOfRun(paths[i], reading.provenance, occasion, true));
    times[i] = stamp.point.finished_at_ms();
    const std::string settings =
        absl::StrJoin(reading.provenance.settings, " ", absl::PairFormatter("="));
    for (const metrics::MetricValue& metric : reading.metrics)
      places[absl::StrCat(metric.name, "\n", metrics::BenchmarkOf(metric.labels), "\n", settings)]
          .push_back(i);
  }
  std::set<std::vector<size_t>> checked;
  for (const auto& entry : places) {
    if (checked.insert(entry.second).second)
      RETURN_IF_ERROR(CheckAreOneHistory(entry.second, paths, times));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ImportResultFiles(const ResultFiles& files, const v1::Series& given,
                               const Occasion& occasion,
                               const std::function<absl::Status(const importing::Batch&)>& send) {
  RETURN_IF_ERROR(CheckFoldersAreOneHistory(files, occasion));
  std::optional<importing::Batch> batch(given);
  int64_t points = 0, foreign = 0, failed = 0, undated = 0, dirty = 0, mishaps = 0;
  for (size_t i = 0; i < files.paths().size(); ++i) {
    const fs::path& path = files.paths()[i];
    ASSIGN_OR_RETURN(const metrics::MetricSet reading, files.ReadAlone(i));
    if (reading.metrics.empty() && !reading.has_format) {
      ++foreign;
      continue;
    }
    if (!reading.problems.empty()) {
      if (++failed <= kMostFilesNamed)
        Say("passed over ", path.native(), ": ", reading.problems[0]);
      continue;
    }
    if (points += std::ssize(reading.metrics);
        points > importing::kMaxPoints ||
        batch->series().size() + reading.metrics.size() > importing::kMaxSeries) {
      RETURN_IF_ERROR(send(*batch));
      batch.emplace(given);
      points = std::ssize(reading.metrics);
    }
    ASSIGN_OR_RETURN(const RunStamp stamp, StampOfRun(path, reading.provenance, occasion, true));
    RETURN_IF_ERROR(
        AddPointsOfRun(files.reading(), reading, occasion.ignored, stamp.point, *batch));
    if (!batch->conflict().empty() && !occasion.add_conflicts) {
      return Invalid(
          path.native(), ": ", batch->conflict(),
          "; put each run's date into its file's name, or import one at a time with --date");
    }
    undated += stamp.by_file_time;
    dirty += stamp.point.dirty();
    mishaps += std::ranges::count_if(reading.metrics, [](const metrics::MetricValue& metric) {
      return metrics::MishapAmong(metric.doubts) != nullptr;
    });
  }
  if (foreign > 0) Say("passed over ", Count(foreign, "file"), " of no such format");
  if (failed > kMostFilesNamed)
    Say("passed over ", Count(failed, "file"), " with no result in all");
  if (mishaps > 0) Say("passed over ", Count(mishaps, "result"), " that failed or were skipped");
  if (dirty > 0)
    Say(Count(dirty, "file"), " came from a dirty working tree; `history --dirty` shows those");
  if (undated > 0) {
    Say(Count(undated, "file"),
        " had no date inside or in the path, and got the time of their last ",
        "change; if copying has spoilt that, use --date");
  }
  return send(*batch);
}

absl::StatusOr<importing::Batch> RecordResultFiles(const ResultFiles& files,
                                                   const v1::Series& given,
                                                   const Occasion& occasion) {
  ASSIGN_OR_RETURN(const metrics::MetricSet reading, files.ReadTogether());
  SayWhatReadingFound(reading);
  if (!reading.problems.empty())
    return Invalid(files.paths()[0].native(), ": ", reading.problems[0]);
  ASSIGN_OR_RETURN(RunStamp stamp,
                   StampOfRun(files.paths()[0], reading.provenance, occasion, false));
  if (std::error_code unknown; stamp.point.commit().empty()) {
    ASSIGN_OR_RETURN(const source::GitState git,
                     source::ReadGitState(fs::current_path(unknown), /*list_ignored=*/false));
    stamp.point.set_commit(git.commit);
    stamp.point.set_dirty(git.dirty);
  }
  if (stamp.point.dirty())
    Say("the working tree was dirty, so only `history --dirty` shows this; --commit overrules "
        "that");
  importing::Batch batch(given);
  RETURN_IF_ERROR(AddPointsOfRun(files.reading(), reading, occasion.ignored, stamp.point, batch));
  return batch;
}

}  // namespace benchlane::client
