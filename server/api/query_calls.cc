#include <algorithm>

#include "db/jobs.h"
#include "db/observations.h"
#include "db/page.h"
#include "db/remarks.h"
#include "db/results.h"
#include "db/runs.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "server/api/calls.h"
#include "server/history/remarks.h"

namespace benchlane::server {
namespace {

constexpr int kPageRows = 1000;

template <typename Message>
void MoveInto(std::vector<Message> from, google::protobuf::RepeatedPtrField<Message>* to) {
  for (Message& message : from) to->Add(std::move(message));
}

}  // namespace

absl::StatusOr<v1::Job> Handle(const Call& call, const v1::GetJobRequest& request) {
  return call.database().Answer(
      /*writes=*/false, [&](db::Connection& db) { return FindJob(db, call.caller, request); });
}

absl::StatusOr<v1::ListJobsResponse> Handle(const Call& call, const v1::ListJobsRequest& request) {
  const int limit = request.limit() <= 0 ? kPageRows : std::min(request.limit(), kPageRows);
  return call.database().Get([&](db::Connection& db) {
    v1::ListJobsResponse response;
    MoveInto(db::ListJobs(db, request, limit), response.mutable_jobs());
    for (v1::Job& job : *response.mutable_jobs()) {
      for (std::string& tag : db::TagsOfJob(db, job.id())) job.add_tags(std::move(tag));
    }
    if (response.jobs_size() == limit) response.set_next(response.jobs(limit - 1).id());
    return response;
  });
}

absl::StatusOr<v1::ListCasesResponse> Handle(const Call& call,
                                             const v1::ListCasesRequest& request) {
  ASSIGN_OR_RETURN(std::vector<v1::Case> cases, call.database().Get([&](db::Connection& db) {
    return db::ListCases(db, request.job_id(), request.after(), request.unsuccessful(), kPageRows);
  }));
  RETURN_IF_ERROR(call.backend.coordinator.ExplainWaits(cases));
  v1::ListCasesResponse response;
  size_t bytes = 0;
  RETURN_IF_ERROR(call.database().Read([&](db::Connection& db) {
    for (v1::Case& item : cases) {
      if (bytes >= db::kPageBytes) break;
      if (request.with_specs()) *item.mutable_spec() = db::GetCaseSpec(db, item.id());
      bytes += item.ByteSizeLong();
      *response.add_cases() = std::move(item);
    }
    return absl::OkStatus();
  }));
  if (response.cases_size() == kPageRows || bytes >= db::kPageBytes) {
    response.set_next(response.cases().rbegin()->id());
  }
  return response;
}

absl::StatusOr<v1::ListRunsResponse> Handle(const Call& call, const v1::ListRunsRequest& request) {
  return call.database().Get([&](db::Connection& db) { return db::ListRuns(db, request); });
}

absl::StatusOr<v1::RunDetail> Handle(const Call& call, const v1::GetRunRequest& request) {
  std::optional<v1::RunDetail> detail;
  RETURN_IF_ERROR(call.database().Read([&](db::Connection& db) {
    detail = db::GetRun(db, request.run_id());
    const std::optional<db::AttemptRecord> latest = db::FindAttempt(db, request.run_id(), 0);
    if (!detail || !latest) return NotFound("there is no run ", request.run_id());
    size_t bytes = 0;
    for (const db::TaskRecord& task : latest->tasks) {
      for (v1::Artifact& artifact : db::ListArtifacts(db, task.id)) {
        artifact.set_node_rank(task.node_rank);
        bytes += artifact.ByteSizeLong();
        *detail->add_artifacts() = std::move(artifact);
      }
      if (bytes > 3 * db::kPageBytes) {
        return Precondition("the nodes of run ", request.run_id(), " left too many files to list");
      }
    }
    return absl::OkStatus();
  }));
  MoveInto(call.backend.uploads.growing_logs().CurvesOf(request.run_id(), /*most_curves=*/24,
                                                        /*most_steps=*/1200),
           detail->mutable_curves());
  return *std::move(detail);
}

absl::StatusOr<v1::ListResultsResponse> Handle(const Call& call,
                                               const v1::ListResultsRequest& request) {
  if (request.where_size() + request.metrics_size() > 200) {
    return Invalid("a query may name at most 200 parameter values and metrics");
  }
  return call.database().Get([&](db::Connection& db) { return db::ListResults(db, request); });
}

absl::StatusOr<v1::ListStepsResponse> Handle(const Call& call,
                                             const v1::ListStepsRequest& request) {
  ASSIGN_OR_RETURN(const std::optional<disk::Steps> steps,
                   call.database().Get([&](db::Connection& db) {
                     return db::GetSteps(db, request.run_id(), request.metric(),
                                         metrics::LabelsOf(request.labels()));
                   }));
  if (!steps)
    return NotFound("run ", request.run_id(), " has no metric ", Quoted(request.metric()));
  const int64_t count = steps->values_size();
  const int64_t begin = std::clamp<int64_t>(request.after(), 0, count);
  const int64_t end = std::min<int64_t>(count, begin + 250'000);
  v1::ListStepsResponse response;
  response.mutable_values()->Assign(steps->values().begin() + begin, steps->values().begin() + end);
  if (end < count) response.set_next(end);
  return response;
}

absl::StatusOr<v1::ListProfilesResponse> Handle(const Call& call,
                                                const v1::ListProfilesRequest& request) {
  return call.database().Get([&](db::Connection& db) { return db::ListProfiles(db, request); });
}

absl::StatusOr<v1::Telemetry> Handle(const Call& call, const v1::GetTelemetryRequest& request) {
  v1::Telemetry telemetry;
  RETURN_IF_ERROR(call.database().Read([&](db::Connection& db) {
    const auto attempt = db::FindAttempt(db, request.run_id(), request.attempt());
    const db::TaskRecord* task = attempt ? attempt->TaskOn(request.node_rank()) : nullptr;
    if (task == nullptr) return NotFound("run ", request.run_id(), " has no such attempt or node");
    telemetry = db::GetTelemetry(db, task->id);
    return absl::OkStatus();
  }));
  return telemetry;
}

absl::StatusOr<v1::ListAgentsResponse> Handle(const Call& call,
                                              const v1::ListAgentsRequest& request) {
  const int64_t first = std::max<int64_t>(0, request.after());
  ASSIGN_OR_RETURN(std::vector<v1::Agent> agents,
                   call.backend.coordinator.ListAgents(request.live(), first, kPageRows));
  v1::ListAgentsResponse response;
  size_t bytes = 0;
  for (v1::Agent& agent : agents) {
    if (bytes >= db::kPageBytes) break;
    bytes += agent.ByteSizeLong();
    *response.add_agents() = std::move(agent);
  }
  if (response.agents_size() == kPageRows || response.agents_size() < std::ssize(agents))
    response.set_next(first + response.agents_size());
  return response;
}

absl::StatusOr<v1::JobProgress> ReadProgress(Backend& backend, const v1::WatchJobRequest& request) {
  const int64_t id = request.job_id();
  v1::JobProgress progress;
  std::vector<v1::Case> unfinished;
  RETURN_IF_ERROR(backend.data.database().Read([&](db::Connection& db) {
    const std::optional<v1::Job> job = db::GetJob(db, id);
    if (!job) return NotFound("there is no job ", id);
    *progress.mutable_job() = *job;
    MoveInto(db::ListFinishedCases(db, id, request.finished_seen(), kPageRows),
             progress.mutable_finished());
    unfinished = db::ListCasesInState(db, id, v1::STATE_RUNNING, 16);
    progress.set_running_count(db::CountCasesInState(db, id, v1::STATE_RUNNING));
    std::ranges::move(db::ListCasesInState(db, id, v1::STATE_QUEUED, 1),
                      std::back_inserter(unfinished));
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(backend.coordinator.ExplainWaits(unfinished));
  for (v1::Case& item : unfinished) {
    MoveInto(backend.uploads.growing_logs().CurvesOf(item.run_id(), /*most_curves=*/3,
                                                     /*most_steps=*/14),
             item.mutable_curves());
    (item.state() == v1::STATE_QUEUED ? progress.mutable_waiting() : progress.add_running())
        ->Swap(&item);
  }
  return progress;
}

}  // namespace benchlane::server
