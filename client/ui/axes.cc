#include "client/link/queries.h"
#include "client/print/compare/verdict_table.h"
#include "client/print/model_json.h"
#include "client/ui/api.h"

namespace benchlane::client::ui {

absl::StatusOr<Json> AxesData(Session& session, const Query& query) {
  constexpr size_t kMostPoints = 5000;
  ASSIGN_OR_RETURN(const v1::Job job, JobOfQuery(session, query));
  v1::ListResultsRequest request;
  request.set_job_id(job.id());
  request.add_metrics(query.Text("drawn"));
  ASSIGN_OR_RETURN(std::vector<v1::Result> results, FetchResults(session, request));
  if (results.size() > kMostPoints)
    return Invalid("it has over ", kMostPoints,
                   " results of this metric, which is too many to draw");
  if (job.variants() > 1 || query.Has("across") || query.Has("baseline"))
    TakeJudgedValues(VerdictOfQuery(session, job, query).value_or(v1::Judgement()), results);
  Json points = Json::array();
  for (const v1::Result& result : results) {
    points.push_back({{"case", result.case_number()},
                      {"params", ParamsJson(result.params())},
                      {"variant", result.variant()},
                      {"unit", result.unit()},
                      {"value", JsonNumber(result.value())},
                      {"disturbed", result.disturbed()}});
  }
  return points;
}

}  // namespace benchlane::client::ui
