#include "absl/strings/ascii.h"
#include "client/print/fleet.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "client/ui/api.h"
#include "lib/base/text.h"

namespace benchlane::client::ui {
namespace {

constexpr int kMostActiveJobs = 10;
constexpr int kRecentJobs = 10;
constexpr int kJobsAPage = 50;

Json FleetJson(const std::vector<v1::Agent>& agents) {
  return {{"agents", ListFleet(agents).records}};
}

// The job with the cases that run now, and the first that waits.
absl::StatusOr<Json> ActiveJobJson(Session& session, const v1::Job& job) {
  v1::WatchJobRequest request;
  request.set_job_id(job.id());
  request.set_finished_seen(job.cases_succeeded() + job.cases_failed());
  v1::JobProgress now;
  const absl::Status status =
      session.Stream(&Api::WatchJob, request, [&](const v1::JobProgress& first) {
        now = first;
        return absl::CancelledError();
      });
  if (!now.has_job())
    return status.ok() ? absl::UnavailableError("the server sent no state of the job") : status;
  Json record = JobJson(now.job());
  record["running_count"] = now.running_count();
  record["running"] = Json::array();
  for (const v1::Case& item : now.running()) {
    record["running"].push_back(CaseJson(item));
    record["running"].back().update(
        {{"run", item.run_id()},
         {"lane", FormatLane(item.agent(), item.devices(), item.nodes_size())}});
  }
  record["waiting"] = now.has_waiting() ? CaseJson(now.waiting()) : Json();
  return record;
}

absl::StatusOr<Json> PageOfJobs(Session& session, const v1::ListJobsRequest& request) {
  ASSIGN_OR_RETURN(const v1::ListJobsResponse page, session.Call(&Api::ListJobs, request));
  Json jobs = Json::array();
  for (const v1::Job& job : page.jobs())
    jobs.emplace_back(JobJson(job))["variants"] = job.variants();
  return Json{{"jobs", jobs}, {"next", page.next()}};
}

}  // namespace

absl::StatusOr<Json> OverviewData(Session& session, const Query&) {
  Json answer = {{"active", Json::array()}};
  // Running first, so that a job which starts meanwhile is not listed twice.
  for (const auto& [key, state] :
       {std::pair{"running", v1::STATE_RUNNING}, {"queued", v1::STATE_QUEUED}}) {
    v1::ListJobsRequest request;
    request.set_state(state);
    ASSIGN_OR_RETURN(const v1::ListJobsResponse page, session.Call(&Api::ListJobs, request));
    answer[key] = {{"count", page.jobs_size()}, {"more", page.next() != 0}};
    for (int i = 0; i < std::min(page.jobs_size(), kMostActiveJobs); ++i) {
      ASSIGN_OR_RETURN(answer["active"].emplace_back(), ActiveJobJson(session, page.jobs(i)));
    }
  }
  v1::ListJobsRequest recent;
  recent.set_limit(kRecentJobs);
  ASSIGN_OR_RETURN(answer["recent"], PageOfJobs(session, recent));
  ASSIGN_OR_RETURN(const std::vector<v1::Agent> agents, FetchAgents(session, /*live=*/false));
  answer["fleet"] = FleetJson(agents);
  return answer;
}

absl::StatusOr<Json> JobsData(Session& session, const Query& query) {
  v1::ListJobsRequest request;
  ASSIGN_OR_RETURN(const int64_t after, query.Number("after", 0));
  request.set_after(after);
  request.set_limit(kJobsAPage);
  request.set_name(query.Text("name"));
  request.set_user(query.Text("user"));
  if (const std::string word = query.Text("state"); !word.empty()) {
    v1::State state{};
    if (!v1::State_Parse("STATE_" + absl::AsciiStrToUpper(word), &state)) {
      return Invalid("there is no state ", Quoted(word));
    }
    request.set_state(state);
  }
  return PageOfJobs(session, request);
}

absl::StatusOr<Json> FleetData(Session& session, const Query&) {
  ASSIGN_OR_RETURN(const std::vector<v1::Agent> agents, FetchAgents(session, /*live=*/true));
  return FleetJson(agents);
}

}  // namespace benchlane::client::ui
