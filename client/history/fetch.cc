#include "client/history/fetch.h"

#include <algorithm>

#include "benchlane/v1/history.grpc.pb.h"

namespace benchlane::client {

absl::StatusOr<std::vector<v1::Series>> FetchSeries(Session& session,
                                                    const v1::ListSeriesRequest& request) {
  std::vector<v1::Series> all;
  RETURN_IF_ERROR(session.ForEachPage(&v1::HistoryService::Stub::ListSeries, request,
                                      [&](v1::ListSeriesResponse& page) {
                                        for (v1::Series& series : *page.mutable_series()) {
                                          if (!all.empty() && all.back().id() == series.id()) {
                                            all.back().mutable_points()->MergeFrom(series.points());
                                          } else {
                                            all.push_back(std::move(series));
                                          }
                                        }
                                      }));
  return all;
}

absl::StatusOr<std::vector<v1::Change>> FetchChanges(Session& session,
                                                     const v1::ListChangesRequest& request) {
  std::vector<v1::Change> all;
  RETURN_IF_ERROR(session.ForEachPage(
      &v1::HistoryService::Stub::ListChanges, request, [&](v1::ListChangesResponse& page) {
        std::ranges::move(*page.mutable_changes(), std::back_inserter(all));
      }));
  return all;
}

}  // namespace benchlane::client
