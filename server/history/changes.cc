#include "server/history/changes.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "db/page.h"
#include "db/tokens.h"
#include "lib/base/status.h"
#include "lib/metrics/contention.h"
#include "lib/stats/change_points.h"
#include "lib/verdict/changes.h"
#include "server/history/change_points.h"
#include "server/history/contended_steps.h"
#include "server/history/marks.h"
#include "server/history/remarks.h"
#include "server/history/trend.h"

namespace benchlane::server {
namespace {

// To be raised when the same points would give other changes, since those are kept.
constexpr int kDetectorRevision = 1;
// A page ends after so many points, to keep the read short.
constexpr size_t kPointsAPage = 200'000;
// A cursor is a series' id times this, plus how many of its changes were passed.
constexpr int64_t kCursorBase = int64_t{1} << 24;

template <typename Request>
absl::StatusOr<double> LeastShareOf(const Request& request) {
  if (!request.has_least_share()) return stats::kDefaultLeastShare;
  if (request.least_share() >= 0) return request.least_share();
  return Invalid("the least size of a change must be 0 or more");
}

std::vector<SeriesChange> ChangePointsOf(db::Connection& db, const SeriesRecord& record,
                                         double least_share) {
  std::vector<SeriesChange> steps =
      FindSeriesChanges(record.points, least_share, db::FindingsOfSeries(db, record.series.id()),
                        db::AcknowledgementsOfSeries(db, record.series.id()));
  const auto reach_of = [&](const db::StoredPoint& stored) {
    return metrics::ContentionReach(db::WholePoint(db, stored).point.doubts());
  };
  WeighContention(record.points, record.series.better(), least_share, reach_of, steps);
  return steps;
}

v1::Change DescribeChange(db::Connection& db, const SeriesRecord& record,
                          const SeriesChange& step) {
  const db::StoredPoint before = db::WholePoint(db, record.points[step.before]);
  const db::StoredPoint after = db::WholePoint(db, record.points[step.after]);
  v1::Change change;
  *change.mutable_series() = record.series;
  *change.mutable_before() = before.point;
  *change.mutable_after() = after.point;
  const db::StoredPoint last = db::WholePoint(db, record.points[step.last()]);
  if (step.drift_end != 0) {
    *change.mutable_drift_end() = last.point;
    change.set_drift_points(static_cast<int>(step.drift_end - step.before));
  }
  AddMarks(FactsOfPoint(db, record.series, before), FactsOfPoint(db, record.series, last),
           *change.mutable_after());
  change.set_index(step.drift_end == 0 ? step.after : step.before);
  change.set_ratio(step.level_after / step.level_before);
  change.set_level_before(step.level_before);
  change.set_level_after(step.level_after);
  change.set_detected(step.detected);
  change.set_verdict(step.contended ? v1::VERDICT_INCONCLUSIVE : verdict::VerdictOfChange(change));
  if (step.contended) change.mutable_after()->add_marks("waits for busy CPUs could explain it");
  if (step.finding) *change.mutable_finding() = *step.finding;
  if (step.acknowledged) *change.mutable_acknowledgement() = step.acknowledged->acknowledgement;
  return change;
}

using FoundChanges = std::vector<std::pair<db::ChangesKey, v1::ListChangesResponse>>;

v1::ListChangesResponse ChangesOf(db::Connection& db, const SeriesRecord& record,
                                  double least_share) {
  v1::ListChangesResponse changes;
  for (const SeriesChange& step : ChangePointsOf(db, record, least_share))
    *changes.add_changes() = DescribeChange(db, record, step);
  return changes;
}

absl::Status NoSuchChange(int64_t id) {
  return NotFound("there is no change ", id, "; `benchlane changes --all` lists them");
}

absl::StatusOr<v1::ListChangesResponse> PageOfChanges(db::Connection& db,
                                                      const v1::ListChangesRequest& request,
                                                      FoundChanges& found) {
  ASSIGN_OR_RETURN(const double least_share, LeastShareOf(request));
  const int64_t first_id = request.after() / kCursorBase;
  const bool with_incidental =
      request.with_incidental() || !request.metrics().empty() || !request.series_ids().empty();
  const std::string method = absl::StrFormat("%s %d %d %a", BENCHLANE_VERSION, kDetectorRevision,
                                             request.with_dirty(), least_share);
  const bool usual = !request.with_dirty() && least_share == stats::kDefaultLeastShare;
  v1::ListChangesResponse page;
  size_t bytes = 0, points = 0;
  db::ForEachSeries(db, request.name(), first_id, [&](const v1::Series& key) {
    const int64_t id = key.id();
    if (!IsSelected(key, request)) return true;
    if (points >= kPointsAPage) {
      page.set_next(id * kCursorBase);
      return false;
    }
    const bool incidental = IsIncidental(db, key, request.with_dirty());
    if (incidental && !with_incidental) return true;
    const db::ChangesKey kept{id, db::VersionOfSeries(db, id), method, usual};
    std::optional<v1::ListChangesResponse> changes = db::GetKeptChanges(db, kept);
    if (!changes) {
      const SeriesRecord record = LoadSeries(db, key, request.with_dirty());
      points += record.points.size();
      changes = ChangesOf(db, record, least_share);
      found.emplace_back(kept, *changes);
    }
    for (int i = id == first_id ? static_cast<int>(request.after() % kCursorBase) : 0;
         i < changes->changes_size(); ++i) {
      if (verdict::LastPointOf(changes->changes(i)).finished_at_ms() < request.since_ms()) continue;
      if (bytes >= db::kPageBytes) {
        page.set_next(id * kCursorBase + i);
        return false;
      }
      v1::Change& change = *page.add_changes() = changes->changes(i);
      // These two can change while the series' version stays.
      change.mutable_series()->set_muted(key.muted());
      change.mutable_series()->set_incidental(incidental);
      if (request.open_regressions() && !verdict::IsOpenRegression(change)) {
        page.mutable_changes()->RemoveLast();
      } else {
        bytes += change.ByteSizeLong();
      }
    }
    return true;
  });
  return page;
}

}  // namespace

absl::StatusOr<v1::ListChangesResponse> ListChanges(db::Database& database,
                                                    const v1::ListChangesRequest& request) {
  FoundChanges found;
  absl::StatusOr<v1::ListChangesResponse> page = database.Answer(
      /*writes=*/false, [&](db::Connection& db) { return PageOfChanges(db, request, found); });
  if (!page.ok() || found.empty()) return page;
  // What cannot be kept, as on a full disk, is found again.
  database
      .Write([&](db::Connection& db) {
        for (const auto& [key, changes] : found) db::KeepChanges(db, key, changes);
        return absl::OkStatus();
      })
      .IgnoreError();
  return page;
}

absl::StatusOr<v1::Change> Acknowledge(db::Connection& db, const Actor& actor,
                                       const v1::AcknowledgeRequest& request) {
  ASSIGN_OR_RETURN(const double least_share, LeastShareOf(request));
  RETURN_IF_ERROR(CheckNote(request.note()));
  const std::optional<v1::Series> key = db::SeriesOfPoint(db, request.point_id());
  if (!key) return NoSuchChange(request.point_id());
  const SeriesRecord record = LoadSeries(db, *key, request.with_dirty());
  const auto named = std::ranges::find(record.points, request.point_id(),
                                       [](const db::StoredPoint& p) { return p.point.id(); });
  std::vector<SeriesChange> steps = ChangePointsOf(db, record, least_share);
  SeriesChange* step = ChangeNear(steps, named - record.points.begin(), std::nullopt);
  if (named == record.points.end() || step == nullptr) return NoSuchChange(request.point_id());

  const v1::Point& after = record.points[step->after].point;
  if (step->acknowledged) db::DeleteAcknowledgement(db, step->acknowledged->id);
  step->acknowledged.reset();
  if (!request.undo()) {
    db::StoredAcknowledgement stored{0, after.finished_at_ms(), after.id(), step->rose()};
    stored.acknowledgement.set_user(actor.user);
    stored.acknowledgement.set_at_ms(actor.now_ms);
    stored.acknowledgement.set_note(request.note());
    db::InsertAcknowledgement(db, key->id(), stored);
    step->acknowledged = std::move(stored);
  }
  db::RecordEvent(db, actor.now_ms, actor.user, request.undo() ? "unacknowledge" : "acknowledge",
                  absl::StrCat("change ", after.id(), " in ", key->metric(), " of ", key->name()));
  return DescribeChange(db, record, *step);
}

absl::StatusOr<v1::Series> Mute(db::Connection& db, const Actor& actor,
                                const v1::MuteRequest& request) {
  std::optional<v1::Series> series = db::SeriesOfPoint(db, request.point_id());
  if (!series) return NoSuchChange(request.point_id());
  db::SetMuted(db, series->id(), request.muted());
  series->set_muted(request.muted());
  db::RecordEvent(db, actor.now_ms, actor.user, request.muted() ? "mute" : "unmute",
                  absl::StrCat(series->metric(), " of ", series->name(), ", the series of point ",
                               request.point_id()));
  return *std::move(series);
}

}  // namespace benchlane::server
