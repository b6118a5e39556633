#include "db/history.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "benchlane/disk/records.pb.h"
#include "db/doubts.h"

namespace benchlane::db {
namespace {

constexpr char kSelectSeriesKeys[] =
    "SELECT id, name, metric, params, variant, device_model, devices, muted, incidental FROM "
    "series WHERE ";

// Takes a series' id and `with_dirty`.
constexpr char kPointsInTrend[] =
    "FROM points p JOIN jobs j ON j.id = p.job_id "
    "WHERE p.series_id = ? AND j.in_trend AND (? OR NOT p.dirty) ";

v1::Series ReadSeriesKey(Rows& row) {
  v1::Series series;
  disk::Params params;
  series.set_id(row.Int());
  series.set_name(row.Text());
  series.set_metric(row.Text());
  row.Into(params);
  series.mutable_params()->Swap(params.mutable_params());
  series.set_variant(row.Text());
  series.set_device_model(row.Text());
  series.set_devices(row.Int());
  series.set_muted(row.As<bool>());
  series.set_incidental(row.As<bool>());
  return series;
}

StoredPoint ReadStoredPoint(Rows& row) {
  StoredPoint stored;
  v1::Point& point = stored.point;
  point.set_id(row.Int());
  point.set_job_id(row.Int());
  point.set_case_number(row.Int());
  point.set_value(row.Real());
  point.set_n(row.Int());
  point.set_min(row.Real());
  point.set_max(row.Real());
  if (const double stddev = row.Real(); point.n() > 1) point.set_stddev(stddev);
  point.set_finished_at_ms(row.Int());
  point.set_commit(row.Text());
  point.set_dirty(row.As<bool>());
  point.set_disturbed(row.As<bool>());
  point.set_agent(row.Text());
  stored.case_id = row.Int();
  stored.unit = row.Text();
  stored.better = row.As<v1::Better>();
  point.set_exclusion(row.Text());
  for (v1::Doubt& doubt : SplitDoubts(row.Text())) *point.add_doubts() = std::move(doubt);
  row.Into(stored.printed_unit);
  return stored;
}

}  // namespace

std::optional<v1::Series> SeriesOfPoint(Connection& c, int64_t point_id) {
  Rows rows =
      c.Query(absl::StrCat(kSelectSeriesKeys, "id = (SELECT series_id FROM points WHERE id = ?)"),
              point_id);
  return rows.Next() ? std::optional(ReadSeriesKey(rows)) : std::nullopt;
}

void ForEachSeries(Connection& c, const std::string& name, int64_t first_id,
                   absl::FunctionRef<bool(v1::Series)> visit) {
  Rows rows = c.Query(absl::StrCat(kSelectSeriesKeys, name.empty() ? "? = ''" : "name = ?",
                                   " AND id >= ? ORDER BY id"),
                      name, first_id);
  while (rows.Next() && visit(ReadSeriesKey(rows))) continue;
}

std::vector<v1::Series> UsedSeriesOfMetric(Connection& c, const std::string& name, bool below,
                                           const std::string& metric) {
  // "0" is the character after "/".
  Rows rows = c.Query(
      absl::StrCat(kSelectSeriesKeys, "name >= ?1 AND name < ?1 || '0' AND metric = ?3 AND ",
                   "(name = ?1 OR ?2 AND name > ?1 || '/') AND ",
                   "EXISTS (SELECT 1 FROM points WHERE series_id = series.id) ORDER BY id"),
      name, below, metric);
  std::vector<v1::Series> all;
  while (rows.Next()) all.push_back(ReadSeriesKey(rows));
  return all;
}

v1::ListNamesResponse ListNames(Connection& c, int64_t after) {
  constexpr int kNamesAPage = 2000;
  Rows row = c.Query(
      "SELECT n.first, n.name, j.id, j.created_at FROM "
      "(SELECT name, min(id) AS first FROM series GROUP BY name) n "
      "JOIN jobs j ON j.id = (SELECT max(id) FROM jobs WHERE name = n.name) "
      "WHERE n.first > ? ORDER BY n.first LIMIT ?",
      after, kNamesAPage);
  v1::ListNamesResponse page;
  while (row.Next()) {
    const int64_t first = row.Int();
    v1::ListNamesResponse::Entry& entry = *page.add_names();
    entry.set_name(row.Text());
    entry.set_last_job_id(row.Int());
    entry.set_last_job_at_ms(row.Int());
    if (page.names_size() == kNamesAPage) page.set_next(first);
  }
  return page;
}

std::vector<std::string> MetricsOfName(Connection& c, const std::string& name) {
  std::vector<std::string> metrics;
  Rows rows = c.Query("SELECT DISTINCT metric FROM series WHERE name = ?", name);
  while (rows.Next()) metrics.push_back(rows.Text());
  return metrics;
}

void SetMuted(Connection& c, int64_t series_id, bool muted) {
  c.Exec("UPDATE series SET muted = ? WHERE id = ?", muted, series_id);
}

std::vector<StoredPoint> PointsOfSeries(Connection& c, int64_t series_id, bool with_dirty) {
  Rows row = c.Query(
      absl::StrCat(
          "SELECT p.id, p.finished_at, p.value, p.disturbed, p.unit, p.better, p.exclusion, "
          "p.printed_unit ",
          kPointsInTrend, "ORDER BY p.id"),
      series_id, with_dirty);
  std::vector<StoredPoint> points;
  while (row.Next()) {
    StoredPoint& stored = points.emplace_back();
    stored.point.set_id(row.Int());
    stored.point.set_finished_at_ms(row.Int());
    stored.point.set_value(row.Real());
    stored.point.set_disturbed(row.As<bool>());
    stored.unit = row.Text();
    stored.better = row.As<v1::Better>();
    if (std::string text = row.Text(); !text.empty()) stored.point.set_exclusion(std::move(text));
    row.Into(stored.printed_unit);
  }
  // They are in order already unless older ones were imported.
  const auto time = [](const StoredPoint& stored) { return stored.point.finished_at_ms(); };
  if (!std::ranges::is_sorted(points, {}, time)) std::ranges::stable_sort(points, {}, time);
  return points;
}

StoredPoint WholePoint(Connection& c, const StoredPoint& part) {
  Rows rows = c.Query(
      "SELECT p.id, p.job_id, c.number, p.value, p.n, p.min, p.max, p.stddev, p.finished_at, "
      "p.git_commit, p.dirty, p.disturbed, p.agent, p.case_id, p.unit, p.better, "
      "p.exclusion, p.doubts, p.printed_unit "
      "FROM points p LEFT JOIN cases c ON c.id = p.case_id WHERE p.id = ?",
      part.point.id());
  return rows.Next() ? ReadStoredPoint(rows) : part;
}

bool HasTrend(Connection& c, int64_t series_id, bool with_dirty) {
  return c.Int(absl::StrCat("SELECT 1 ", kPointsInTrend, "LIMIT 1"), series_id, with_dirty) != 0;
}

int64_t LatestCaseOfSeries(Connection& c, int64_t series_id, bool with_dirty) {
  return c.Int(absl::StrCat("SELECT p.case_id ", kPointsInTrend,
                            "AND +p.case_id IS NOT NULL ORDER BY p.id DESC LIMIT 1"),
               series_id, with_dirty);
}

SeriesVersion VersionOfSeries(Connection& c, int64_t series_id) {
  return {c.Int("SELECT max(id) FROM points WHERE series_id = ?", series_id),
          c.Int("SELECT edits FROM series_edits WHERE series_id = ?", series_id)};
}

std::optional<v1::ListChangesResponse> GetKeptChanges(Connection& c, const ChangesKey& key) {
  Rows rows =
      c.Query("SELECT changes FROM kept_changes WHERE series_id = ? AND usual = ? AND stamp = ?",
              key.series_id, key.usual, key.Stamp());
  if (!rows.Next()) return std::nullopt;
  v1::ListChangesResponse changes;
  rows.Into(changes);
  return changes;
}

void KeepChanges(Connection& c, const ChangesKey& key, const v1::ListChangesResponse& changes) {
  if (VersionOfSeries(c, key.series_id) != key.version) return;
  c.Exec("REPLACE INTO kept_changes VALUES (?, ?, ?, ?)", key.series_id, key.usual, key.Stamp(),
         changes);
}

std::vector<StoredFinding> FindingsOfSeries(Connection& c, int64_t series_id) {
  std::vector<StoredFinding> findings;
  Rows row = c.Query(
      "SELECT good_point_id, bad_point_id, inquiry_id, confirmed, ratio, culprit FROM findings "
      "WHERE series_id = ? ORDER BY bad_point_id",
      series_id);
  while (row.Next()) {
    findings.push_back({.good_point_id = row.Int(), .bad_point_id = row.Int()});
    v1::NightFinding& finding = findings.back().finding;
    finding.set_inquiry_id(row.Int());
    if (const auto confirmed = row.OptionalInt()) finding.set_confirmed(*confirmed != 0);
    if (const double ratio = row.Real(); !std::isnan(ratio)) finding.set_ratio(ratio);
    finding.set_culprit(row.Text());
  }
  return findings;
}

std::vector<StoredAcknowledgement> AcknowledgementsOfSeries(Connection& c, int64_t series_id) {
  std::vector<StoredAcknowledgement> all;
  Rows row = c.Query(
      "SELECT id, finished_at, point_id, rose, acknowledgement FROM acknowledgements "
      "WHERE series_id = ? ORDER BY id",
      series_id);
  while (row.Next()) {
    all.push_back({row.Int(), row.Int(), row.Int(), row.As<bool>()});
    row.Into(all.back().acknowledgement);
  }
  return all;
}

void InsertAcknowledgement(Connection& c, int64_t series_id, const StoredAcknowledgement& stored) {
  c.Exec("INSERT INTO acknowledgements VALUES (NULL, ?, ?, ?, ?, ?)", series_id,
         stored.finished_at_ms, stored.point_id, stored.rose, stored.acknowledgement);
}

void DeleteAcknowledgement(Connection& c, int64_t id) {
  c.Exec("DELETE FROM acknowledgements WHERE id = ?", id);
}

}  // namespace benchlane::db
