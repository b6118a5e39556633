#pragma once

#include <algorithm>
#include <vector>

#include "db/history.h"

namespace benchlane::server {

// A series and all its points that count towards the trend, oldest first.
struct SeriesRecord {
  // Complete but for its points.
  v1::Series series;
  std::vector<db::StoredPoint> points;
};

bool IsIncidental(db::Connection& db, const v1::Series& series, bool with_dirty);

SeriesRecord LoadSeries(db::Connection& db, v1::Series key, bool with_dirty);

// Whether the series has one of `metrics`, if any are named, and for each name in `where` one of
// the values given for it.
bool IsSelected(const v1::Series& series,
                const google::protobuf::RepeatedPtrField<std::string>& metrics,
                const google::protobuf::RepeatedPtrField<v1::Param>& where);

template <typename Request>
bool IsSelected(const v1::Series& series, const Request& request) {
  const auto& ids = request.series_ids();
  return (ids.empty() || std::ranges::count(ids, series.id()) > 0) &&
         IsSelected(series, request.metrics(), request.where());
}

absl::StatusOr<v1::ListSeriesResponse> ListSeries(db::Connection& db,
                                                  const v1::ListSeriesRequest& request);

v1::ListSeriesResponse ListSeriesKeys(db::Connection& db, const v1::ListSeriesKeysRequest& request);

}  // namespace benchlane::server
