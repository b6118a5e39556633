#include "client/print/history/fetch.h"

#include <algorithm>

#include "benchlane/v1/history.grpc.pb.h"
#include "lib/base/text.h"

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

absl::Status CheckNameIsKnown(Session& session, const std::string& name) {
  v1::ListJobsRequest request;
  request.set_name(name);
  request.set_limit(1);
  ASSIGN_OR_RETURN(const v1::ListJobsResponse named, session.Call(&Api::ListJobs, request));
  if (!named.jobs().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto newest, session.Call(&Api::ListJobs, v1::ListJobsRequest()));
  std::vector<std::string> names;
  for (const v1::Job& job : newest.jobs()) names.push_back(job.name());
  const std::string hint = DidYouMean(name, names);
  return NotFound("no job is named ", Quoted(name), hint.empty() ? "; see `benchlane jobs`" : hint);
}

}  // namespace benchlane::client
