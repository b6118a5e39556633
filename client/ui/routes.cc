#include "client/ui/api.h"
#include "client/ui/http/assets.h"

namespace benchlane::client::ui {
namespace {

template <absl::StatusOr<Json> (*kData)(Session&, const Query&)>
absl::StatusOr<Response> AsJson(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const Json data, kData(session, query));
  return Response{.type = "application/json",
                  .body = data.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

struct Endpoint {
  const char* path;
  absl::StatusOr<Response> (*answer)(Session&, const Query&);
};

constexpr Endpoint kEndpoints[] = {
    {"/api/overview", AsJson<OverviewData>},
    {"/api/jobs", AsJson<JobsData>},
    {"/api/fleet", AsJson<FleetData>},
    {"/api/job", AsJson<JobPageData>},
    {"/api/case", AsJson<CaseData>},
    {"/api/sweep", AsJson<SweepData>},
    {"/api/axes", AsJson<AxesData>},
    {"/api/answer", AsJson<AnswerData>},
    {"/api/comparison", AsJson<ComparisonData>},
    {"/api/parity", AsJson<ParityData>},
    {"/api/curves", AsJson<CurvesData>},
    {"/api/run", AsJson<RunData>},
    {"/api/steps", AsJson<StepsData>},
    {"/api/telemetry", AsJson<TelemetryData>},
    {"/api/log", LogWindow},
    {"/api/download", Download},
    {"/api/profile", AsJson<ProfileData>},
    {"/api/names", AsJson<NamesData>},
    {"/api/history", AsJson<HistoryData>},
    {"/api/changes", AsJson<ChangesData>},
};

}  // namespace

Response Route(const Session& session, const Request& request) {
  if (std::optional<Response> asset = FindAsset(request.path)) return *std::move(asset);
  for (const Endpoint& endpoint : kEndpoints) {
    if (request.path != endpoint.path) continue;
    Session own = session.Twin();
    absl::StatusOr<Response> response = endpoint.answer(own, request.query);
    if (absl::IsUnavailable(response.status())) {
      // The server may be back, and gRPC finds out only while somebody waits.
      rpc::PauseForLink(*own.channel());
    }
    if (response.ok()) return *std::move(response);
    const absl::Status& error = response.status();
    return {.status = absl::IsNotFound(error)      ? 404
                      : absl::IsUnavailable(error) ? 502
                                                   : 400,
            .body = std::string(error.message())};
  }
  return {.status = 404, .body = "there is nothing at this address"};
}

}  // namespace benchlane::client::ui
