#include "server/history/trend.h"

#include <algorithm>

#include "db/cases.h"
#include "db/meanings.h"
#include "db/page.h"
#include "db/remarks.h"
#include "lib/base/status.h"
#include "lib/metrics/cpu_time.h"
#include "lib/metrics/names.h"
#include "lib/metrics/where.h"
#include "lib/verdict/selection.h"
#include "server/history/marks.h"

namespace benchlane::server {
namespace {

// Adds the points from `first` on while there is room. Returns whether all of them fitted.
bool AddPointsToPage(db::Connection& db, SeriesRecord record, size_t first, size_t& bytes,
                     v1::ListSeriesResponse& page) {
  if (first == record.points.size()) return true;
  v1::Series& series = *page.add_series() = record.series;
  bytes += series.ByteSizeLong();
  // What changed with a point that is no part of the trend is marked on the next too.
  const auto earlier = std::find_if(record.points.rend() - first, record.points.rend(),
                                    [](const db::StoredPoint& p) { return p.counts(); });
  std::optional<facts::Facts> before;
  if (earlier != record.points.rend())
    before = FactsOfPoint(db, series, db::WholePoint(db, *earlier));
  for (size_t i = first; i < record.points.size(); ++i) {
    record.points[i] = db::WholePoint(db, record.points[i]);
    facts::Facts own = FactsOfPoint(db, series, record.points[i]);
    const bool counts = record.points[i].counts();
    v1::Point& point = *series.add_points() = std::move(record.points[i].point);
    if (record.points[i].unit != series.unit()) point.set_unit(record.points[i].unit);
    if (before) AddMarks(*before, own, point);
    if (counts) before = std::move(own);
    for (std::string& tag : db::TagsOfJob(db, point.job_id())) point.add_job_tags(std::move(tag));
    for (const v1::Note& note : db::NotesOfJob(db, point.job_id())) {
      point.add_job_notes(note.user() + ": " + note.text());
    }
    bytes += point.ByteSizeLong();
    if (bytes >= db::kPageBytes) {
      page.set_next(point.id());
      return false;
    }
  }
  return true;
}

}  // namespace

bool IsIncidental(db::Connection& db, const v1::Series& series, bool with_dirty) {
  if (series.incidental()) return true;
  const bool is_cpu_time = series.metric() == metrics::kCpuTime;
  if (!metrics::IsSideMetric(series.metric()) && !is_cpu_time) return false;
  const int64_t latest_case_id = db::LatestCaseOfSeries(db, series.id(), with_dirty);
  if (is_cpu_time && !db::HasMeasuredCpuTime(db, latest_case_id)) return false;
  if (latest_case_id == 0) {
    return series.metric() != "wall_time" ||
           !std::ranges::all_of(db::MetricsOfName(db, series.name()), metrics::IsSideMetric);
  }
  const v1::CaseSpec spec = db::GetCaseSpec(db, latest_case_id);
  const verdict::GivenMetrics given = {{series.metric(), {series.better(), series.unit()}}};
  return std::ranges::count(spec.metrics(), series.metric(), &v1::MetricRule::name) == 0 &&
         std::ranges::count(verdict::JudgedMetrics(spec, given), series.metric()) == 0;
}

SeriesRecord LoadSeries(db::Connection& db, v1::Series key, bool with_dirty) {
  SeriesRecord record{std::move(key)};
  record.points = db::PointsOfSeries(db, record.series.id(), with_dirty);
  if (db::HasSeveralMeanings(record.series.metric())) {
    for (db::StoredPoint& stored : record.points) {
      stored.meaning =
          db::MeaningOfMetric(db, record.series.metric(), db::WholePoint(db, stored).case_id);
    }
  }
  const bool all_excluded = std::ranges::all_of(record.points, &db::StoredPoint::excluded);
  for (const db::StoredPoint& stored : record.points) {
    if (stored.excluded() && !all_excluded) continue;
    if (!stored.unit.empty()) record.series.set_unit(stored.unit);
    if (stored.better != v1::BETTER_UNSPECIFIED) record.series.set_better(stored.better);
  }
  record.series.set_incidental(IsIncidental(db, record.series, with_dirty));
  return record;
}

bool IsSelected(const v1::Series& series,
                const google::protobuf::RepeatedPtrField<std::string>& metrics,
                const google::protobuf::RepeatedPtrField<v1::Param>& where) {
  if (!metrics.empty() && std::ranges::count(metrics, series.metric()) == 0) return false;
  return metrics::MatchesWhere(series.params(), where);
}

// The cursor is the last point that was sent, which holds its place while others are added.
absl::StatusOr<v1::ListSeriesResponse> ListSeries(db::Connection& db,
                                                  const v1::ListSeriesRequest& request) {
  const std::optional<v1::Series> resumed = db::SeriesOfPoint(db, request.after());
  if (request.after() != 0 && !resumed) {
    return Precondition("the history changed while it was being read; ask again");
  }
  v1::ListSeriesResponse page;
  size_t bytes = 0;
  db::ForEachSeries(db, request.name(), resumed ? resumed->id() : 0, [&](v1::Series key) {
    if (!IsSelected(key, request)) return true;
    SeriesRecord record = LoadSeries(db, std::move(key), request.with_dirty());
    const size_t count = record.points.size();
    size_t first = request.last() > 0 ? count - std::min<size_t>(count, request.last()) : 0;
    for (size_t i = first; i < record.points.size(); ++i) {
      const v1::Point& point = record.points[i].point;
      if (point.id() == request.after() || point.finished_at_ms() < request.since_ms()) {
        first = i + 1;
      }
    }
    return AddPointsToPage(db, std::move(record), first, bytes, page);
  });
  return page;
}

v1::ListSeriesResponse ListSeriesKeys(db::Connection& db,
                                      const v1::ListSeriesKeysRequest& request) {
  v1::ListSeriesResponse page;
  size_t bytes = 0;
  db::ForEachSeries(db, request.name(), request.after(), [&](v1::Series key) {
    if (bytes >= db::kPageBytes) {
      page.set_next(key.id());
      return false;
    }
    if (!db::HasTrend(db, key.id(), request.with_dirty())) return true;
    key.set_incidental(IsIncidental(db, key, request.with_dirty()));
    bytes += (*page.add_series() = std::move(key)).ByteSizeLong();
    return true;
  });
  return page;
}

}  // namespace benchlane::server
