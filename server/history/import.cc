#include "server/history/import.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "db/imports.h"
#include "db/jobs.h"
#include "db/page.h"
#include "db/tokens.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/import/limits.h"
#include "server/history/joining.h"

namespace benchlane::server {
namespace {

using ImportOptions = v1::ImportRequest::Options;
using ImportOutcome = v1::ImportResponse::Outcome;

// A date with no time stands for noon, in a zone that may be 14 hours ahead.
constexpr int64_t kMostAheadMs = int64_t{36} * 3600 * 1000;

std::string UtcText(int64_t ms) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S UTC", absl::FromUnixMillis(ms), absl::UTCTimeZone());
}

absl::Status CheckImportedLabel(absl::string_view what, const std::string& text) {
  if (text.size() <= importing::kMaxLabelBytes && Printable(text) == text) return absl::OkStatus();
  return Invalid("the ", what, " ", Quoted(text), " is not one line of at most ",
                 importing::kMaxLabelBytes, " bytes");
}

absl::Status CheckImportedSeries(const v1::Series& series, int64_t now) {
  if (series.name().empty() || series.metric().empty() || series.devices() < 0 ||
      series.points().empty() || !v1::Better_IsValid(series.better())) {
    return Invalid("a series needs a name, a metric and a point, and no negative `devices`");
  }
  RETURN_IF_ERROR(CheckImportedLabel("name", series.name()));
  RETURN_IF_ERROR(CheckImportedLabel("metric", series.metric()));
  RETURN_IF_ERROR(CheckImportedLabel("variant", series.variant()));
  RETURN_IF_ERROR(CheckImportedLabel("device model", series.device_model()));
  RETURN_IF_ERROR(CheckImportedLabel("unit", series.unit()));
  if (series.params_size() > importing::kMaxParams) {
    return Invalid("a series may have at most ", importing::kMaxParams, " parameters");
  }
  std::set<std::string> names;
  for (const v1::Param& param : series.params()) {
    RETURN_IF_ERROR(CheckImportedLabel("parameter", param.name()));
    if (param.name().empty() || !names.insert(param.name()).second) {
      return Invalid("the parameter ", Quoted(param.name()), " has no name, or is given twice");
    }
  }
  for (const v1::Point& point : series.points()) {
    RETURN_IF_ERROR(CheckImportedLabel("commit", point.commit()));
    RETURN_IF_ERROR(CheckImportedLabel("agent", point.agent()));
    if (point.exclusion().size() > 2000) return Invalid("a point's `exclusion` is too long");
    if (point.n() < 1) return Invalid("a point's `n` must be 1 or more");
    if (point.finished_at_ms() <= 0 || point.finished_at_ms() > now + kMostAheadMs) {
      return Invalid(NameSeries(series), " has a point of ", UtcText(point.finished_at_ms()),
                     ", which is not between 1970 and today; check the dates");
    }
  }
  return absl::OkStatus();
}

// A spreadsheet keeps whole seconds and 15 digits, and may show as few as 10.
std::pair<int64_t, std::string> OccasionOf(int64_t ms, const std::string& commit, bool undated) {
  return {undated ? 0 : ms / 1000, commit};
}
std::string RoughValue(double value) {
  return std::isnan(value) ? "nan" : absl::StrFormat("%.9g", value + 0.0);
}

// As `tipc` writes a result into a speed file: soon after, and with three decimals.
bool IsCopyOfResult(const v1::Point& point, const std::vector<db::PointIdentity>& stored) {
  return std::ranges::any_of(stored, [&](const db::PointIdentity& old) {
    return !old.imported && std::abs(old.value - point.value()) <= 0.0005001 &&
           std::abs(old.finished_at_ms - point.finished_at_ms()) <= kMostAheadMs;
  });
}

// Leaves in `series` the points that are not stored yet. A point that stands twice in a file is two
// runs, so each stored point accounts for one only.
absl::Status DropKnownPoints(const std::vector<db::PointIdentity>& stored,
                             const ImportOptions& options, v1::Series& series) {
  std::map<std::pair<int64_t, std::string>, std::multimap<std::string, const db::PointIdentity*>>
      unmatched;
  for (const db::PointIdentity& old : stored) {
    unmatched[OccasionOf(old.finished_at_ms, old.commit, options.undated())].emplace(
        RoughValue(old.value), &old);
  }
  const auto others_at = [&](const v1::Point& point) -> auto& {
    return unmatched[OccasionOf(point.finished_at_ms(), point.commit(), options.undated())];
  };
  google::protobuf::RepeatedPtrField<v1::Point> fresh;
  for (v1::Point& point : *series.mutable_points()) {
    auto& others = others_at(point);
    if (const auto same = others.find(RoughValue(point.value())); same != others.end()) {
      others.erase(same);
    } else if (!options.undated() || !IsCopyOfResult(point, stored)) {
      fresh.Add(std::move(point));
    }
  }
  series.mutable_points()->Swap(&fresh);
  if (options.add_conflicts() || options.undated()) return absl::OkStatus();
  for (const v1::Point& point : series.points()) {
    if (others_at(point).empty()) continue;
    const auto& [value, old] = *others_at(point).begin();
    return Precondition(
        NameSeries(series), " has ", value, " for ", UtcText(old->finished_at_ms), " from job ",
        old->job_id, ", and this import has ", RoughValue(point.value()), "; ",
        old->imported ? absl::StrCat("take that import back with --undo ", old->job_id, ", or ")
                      : "",
        "keep both with --add-conflicts");
  }
  return absl::OkStatus();
}

// Points in another unit would show as a change.
absl::Status AgreeOnUnit(const std::string& unit, const v1::Series& series) {
  if (unit.empty() || series.unit().empty() || unit == series.unit()) return absl::OkStatus();
  return Precondition(NameSeries(series), " is in ", Quoted(unit), ", and this import has ",
                      Quoted(series.unit()), "; convert the values or, if both mean the same, ",
                      "give --unit ", Quoted(unit));
}

struct ImportTarget {
  // The stored key, with the points that go there.
  v1::Series series;
  ImportOutcome outcome;
};

absl::StatusOr<std::vector<ImportTarget>> FindTargets(db::Connection& db,
                                                      const v1::ImportRequest& request) {
  SeriesFinder finder(db, request.options().join());
  std::vector<ImportTarget> targets;
  std::map<std::string, size_t> by_key;
  for (const v1::Series& wanted : request.series()) {
    ASSIGN_OR_RETURN(SeriesFinder::Found found, finder.Find(wanted));
    const auto [entry, added] = by_key.emplace(found.key.SerializeAsString(), targets.size());
    if (added) targets.push_back({std::move(found.key)});
    ImportTarget& target = targets[entry->second];
    RETURN_IF_ERROR(AgreeOnUnit(target.series.unit(), wanted));
    if (!wanted.unit().empty()) target.series.set_unit(wanted.unit());
    if (wanted.better() != v1::BETTER_UNSPECIFIED) target.series.set_better(wanted.better());
    target.series.set_incidental(wanted.incidental());
    *target.outcome.mutable_series() = target.series;
    target.outcome.mutable_series()->clear_points();
    target.outcome.set_beside_others(found.beside_others);
    target.series.mutable_points()->MergeFrom(wanted.points());
  }
  return targets;
}

absl::Status CompareWithStored(db::Connection& db, const ImportOptions& options,
                               ImportTarget& target) {
  v1::Series& series = target.series;
  const std::vector<db::PointIdentity> stored = db::IdentitiesOfSeries(db, series.id());
  const auto [first, last] = std::ranges::minmax(series.points(), {}, &v1::Point::finished_at_ms);
  const int64_t sent = series.points_size();
  RETURN_IF_ERROR(DropKnownPoints(stored, options, series));
  const auto with_unit =
      std::find_if(stored.rbegin(), stored.rend(),
                   [](const db::PointIdentity& old) { return !old.unit.empty(); });
  if (with_unit != stored.rend() && !series.points().empty()) {
    RETURN_IF_ERROR(AgreeOnUnit(with_unit->unit, series));
  }
  target.outcome.set_first_ms(first.finished_at_ms());
  target.outcome.set_last_ms(last.finished_at_ms());
  target.outcome.set_earlier(std::ssize(stored));
  target.outcome.set_added(series.points_size());
  target.outcome.set_known(sent - series.points_size());
  return absl::OkStatus();
}

absl::Status StoreTargets(db::Database& database, const Actor& actor,
                          std::vector<ImportTarget>& targets, v1::ImportResponse& response) {
  constexpr int kPointsAStep = 32;
  const auto take_back = [](db::Connection& db) {
    db::DropUnfinishedImports(db);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(database.Write(take_back));  // One whose own try failed.
  std::map<std::string, int64_t> jobs;
  auto target = targets.begin();
  int stored = 0;
  absl::Status status = database.WriteInSteps([&](db::Connection& db) {
    if (target == targets.end()) {
      for (const auto& [name, id] : jobs) {
        db::RecordEvent(db, actor.now_ms, actor.user, "import",
                        absl::StrCat("job ", id, " (", name, ")"));
      }
      db::FinishImports(db, actor.now_ms);
      return false;
    }
    const v1::Series& series = target->series;
    if (const int count = std::min(series.points_size() - stored, kPointsAStep); count > 0) {
      int64_t& job_id = jobs[series.name()];
      if (job_id == 0)
        response.add_job_ids(job_id =
                                 db::InsertImportJob(db, actor.user, series.name(), actor.now_ms));
      target->outcome.set_job_id(job_id);
      db::InsertImportedPoints(db, job_id, series, stored, count);
      stored += count;
    } else {
      ++target;
      stored = 0;
    }
    return true;
  });
  if (!status.ok()) database.Write(take_back).IgnoreError();
  return status;
}

}  // namespace

absl::Status ImportStream::Add(const v1::ImportRequest& part) {
  whole_.MergeFrom(part);
  bytes_ += part.ByteSizeLong();
  for (const v1::Series& series : part.series()) points_ += series.points_size();
  // A series that goes on in the next message stands twice.
  const size_t most_series = importing::kMaxSeries + bytes_ / kChunkBytes;
  if (points_ <= importing::kMaxPoints && std::cmp_less_equal(whole_.series_size(), most_series) &&
      bytes_ <= importing::kMaxFileBytes) {
    return absl::OkStatus();
  }
  return Invalid("an import may have at most ", importing::kMaxPoints, " points, ",
                 importing::kMaxSeries, " series and ", FormatBytes(importing::kMaxFileBytes),
                 "; import it in parts");
}

absl::StatusOr<v1::ImportResponse> Import(db::Database& database, const Actor& actor,
                                          const v1::ImportRequest& request) {
  if (!request.has_options()) return Invalid("the import ended before its last message");
  for (const v1::Series& series : request.series()) {
    RETURN_IF_ERROR(CheckImportedSeries(series, actor.now_ms));
  }
  std::vector<ImportTarget> targets;
  RETURN_IF_ERROR(database.Read([&](db::Connection& db) -> absl::Status {
    ASSIGN_OR_RETURN(targets, FindTargets(db, request));
    for (ImportTarget& target : targets)
      RETURN_IF_ERROR(CompareWithStored(db, request.options(), target));
    return absl::OkStatus();
  }));
  v1::ImportResponse response;
  if (!request.options().dry_run())
    RETURN_IF_ERROR(StoreTargets(database, actor, targets, response));
  size_t bytes = 0;
  for (ImportTarget& target : targets) {
    response.set_added(response.added() + target.outcome.added());
    response.set_known(response.known() + target.outcome.known());
    response.set_beside_others(response.beside_others() + target.outcome.beside_others());
    bytes += target.outcome.ByteSizeLong();
    if (bytes <= 3 * db::kPageBytes) *response.add_outcomes() = std::move(target.outcome);
  }
  response.set_series(std::ssize(targets));
  return response;
}

absl::StatusOr<v1::UndoImportResponse> UndoImport(db::Connection& db, const Actor& actor,
                                                  bool is_admin,
                                                  const v1::UndoImportRequest& request) {
  const int64_t id = request.job_id();
  const std::optional<v1::Job> job = db::GetJob(db, id);
  if (!job) return NotFound("there is no job ", id);
  if (job->origin_kind() != v1::ORIGIN_IMPORT) {
    return Precondition("job ", id, " is not an import; only imported points can be taken back");
  }
  if (job->user() != actor.user && !is_admin) {
    return absl::PermissionDeniedError(absl::StrCat(
        "job ", id, " is ", job->user(), "'s import; only they or an admin may take it back"));
  }
  v1::UndoImportResponse response;
  response.set_points(db::CountPointsOfJob(db, id));
  if (request.dry_run() || response.points() == 0) return response;
  db::DeleteImportedPoints(db, id);
  db::RecordEvent(db, actor.now_ms, actor.user, "undo import",
                  absl::StrCat("job ", id, ", ", Count(response.points(), "point")));
  return response;
}

}  // namespace benchlane::server
