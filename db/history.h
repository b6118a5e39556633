#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "benchlane/v1/history.pb.h"
#include "db/sqlite.h"

namespace benchlane::db {

// Series come without their points, and so without unit and direction. `incidental` is
// set only for what a format gives.
std::optional<v1::Series> SeriesOfPoint(Connection& c, int64_t point_id);
// By id, from `first_id` on, until `visit` returns false. An empty `name` stands for any.
void ForEachSeries(Connection& c, const std::string& name, int64_t first_id,
                   absl::FunctionRef<bool(v1::Series)> visit);
// Those that have points. With `below`, also those whose name starts with `name` and a "/".
std::vector<v1::Series> UsedSeriesOfMetric(Connection& c, const std::string& name, bool below,
                                           const std::string& metric);
v1::ListNamesResponse ListNames(Connection& c, int64_t after);
std::vector<std::string> MetricsOfName(Connection& c, const std::string& name);
void SetMuted(Connection& c, int64_t series_id, bool muted);

struct StoredPoint {
  // Without marks.
  v1::Point point;
  // 0 if it was imported.
  int64_t case_id = 0;
  std::string unit;
  v1::Better better = v1::BETTER_UNSPECIFIED;
  // As MeaningOfMetric gives it. Whoever needs it fills it in.
  std::string meaning;
  v1::PrintedUnit printed_unit;

  bool excluded() const { return !point.exclusion().empty(); }
  // Whether levels and changes rest on it.
  bool counts() const { return !point.disturbed() && !excluded(); }
};

// Those of jobs that count towards the trend, oldest first. Disturbed and excluded ones are among
// them. Each has only its id, time, value, those two, units and direction; WholePoint has the rest.
std::vector<StoredPoint> PointsOfSeries(Connection& c, int64_t series_id, bool with_dirty);
StoredPoint WholePoint(Connection& c, const StoredPoint& part);
// Whether there are any of those.
bool HasTrend(Connection& c, int64_t series_id, bool with_dirty);
// The case of the last of them to be measured, or 0.
int64_t LatestCaseOfSeries(Connection& c, int64_t series_id, bool with_dirty);

// Differs after any change to the series' points, findings or acknowledgements.
struct SeriesVersion {
  int64_t newest_point_id = 0;
  int64_t edits = 0;

  bool operator==(const SeriesVersion&) const = default;
};
SeriesVersion VersionOfSeries(Connection& c, int64_t series_id);

// All that the changes of a series depend on.
struct ChangesKey {
  int64_t series_id = 0;
  SeriesVersion version;
  // The detector and its options, and whether those are the defaults.
  std::string method;
  bool usual = false;

  std::string Stamp() const {
    return absl::StrCat(version.newest_point_id, " ", version.edits, " ", method);
  }
};
std::optional<v1::ListChangesResponse> GetKeptChanges(Connection& c, const ChangesKey& key);
// Unless the series has moved on.
void KeepChanges(Connection& c, const ChangesKey& key, const v1::ListChangesResponse& changes);

struct StoredFinding {
  int64_t good_point_id = 0;
  int64_t bad_point_id = 0;
  v1::NightFinding finding;
};
std::vector<StoredFinding> FindingsOfSeries(Connection& c, int64_t series_id);

struct StoredAcknowledgement {
  int64_t id = 0;
  // Of the first point after the change, as it stood then.
  int64_t finished_at_ms = 0;
  int64_t point_id = 0;
  bool rose = false;
  v1::Acknowledgement acknowledgement;
};
std::vector<StoredAcknowledgement> AcknowledgementsOfSeries(Connection& c, int64_t series_id);
void InsertAcknowledgement(Connection& c, int64_t series_id, const StoredAcknowledgement& stored);
void DeleteAcknowledgement(Connection& c, int64_t id);

}  // namespace benchlane::db
