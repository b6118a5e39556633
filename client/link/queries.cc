#include "client/link/queries.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "lib/base/process.h"

namespace benchlane::client {

absl::StatusOr<std::vector<v1::Case>> FetchCases(Session& session, int64_t job_id,
                                                 bool unsuccessful, bool with_specs) {
  v1::ListCasesRequest request;
  request.set_job_id(job_id);
  request.set_unsuccessful(unsuccessful);
  request.set_with_specs(with_specs);
  std::vector<v1::Case> cases;
  RETURN_IF_ERROR(session.ForEachPage(&Api::ListCases, request, [&](v1::ListCasesResponse& page) {
    std::ranges::move(*page.mutable_cases(), std::back_inserter(cases));
  }));
  return cases;
}

absl::StatusOr<v1::Command> FetchFirstCommand(Session& session, int64_t job_id) {
  v1::ListCasesRequest request;
  request.set_job_id(job_id);
  request.set_with_specs(true);
  ASSIGN_OR_RETURN(const v1::ListCasesResponse page, session.Call(&Api::ListCases, request));
  if (page.cases().empty() || page.cases(0).spec().variants().empty()) return v1::Command();
  return page.cases(0).spec().variants(0).command();
}

absl::StatusOr<std::vector<v1::Run>> FetchRuns(Session& session, int64_t job_id, int64_t* cursor) {
  v1::ListRunsRequest request;
  request.set_job_id(job_id);
  if (cursor != nullptr) request.set_attempt_cursor(*cursor);
  std::vector<v1::Run> runs;
  RETURN_IF_ERROR(session.ForEachPage(&Api::ListRuns, request, [&](v1::ListRunsResponse& page) {
    // The first page's, since attempts may start between pages.
    if (cursor != nullptr && runs.empty()) *cursor = page.attempt_cursor();
    std::ranges::move(*page.mutable_runs(), std::back_inserter(runs));
  }));
  return runs;
}

absl::StatusOr<v1::RunDetail> FetchRun(Session& session, int64_t run_id) {
  v1::GetRunRequest request;
  request.set_run_id(run_id);
  return session.Call(&Api::GetRun, request);
}

absl::StatusOr<std::vector<v1::Result>> FetchResults(Session& session,
                                                     const v1::ListResultsRequest& request) {
  std::vector<v1::Result> results;
  RETURN_IF_ERROR(
      session.ForEachPage(&Api::ListResults, request, [&](v1::ListResultsResponse& page) {
        if (results.empty()) results.reserve(page.results_size());
        std::ranges::move(*page.mutable_results(), std::back_inserter(results));
      }));
  const auto place = [](const v1::Result& result) {
    return std::pair(result.job_id(), result.case_number());
  };
  if (!std::ranges::is_sorted(results, {}, place)) std::ranges::stable_sort(results, {}, place);
  return results;
}

absl::StatusOr<std::vector<double>> FetchSteps(
    Session& session, int64_t run_id, const std::string& metric,
    const google::protobuf::RepeatedPtrField<v1::Param>& labels) {
  v1::ListStepsRequest request;
  request.set_run_id(run_id);
  request.set_metric(metric);
  *request.mutable_labels() = labels;
  std::vector<double> steps;
  RETURN_IF_ERROR(
      session.ForEachPage(&Api::ListSteps, request, [&](const v1::ListStepsResponse& page) {
        steps.insert(steps.end(), page.values().begin(), page.values().end());
      }));
  return steps;
}

absl::Status ReadOutput(Session& session, v1::ReadOutputRequest request, const ByteSink& sink) {
  return session.Stream(&Api::ReadOutput, request, [&](const v1::OutputPiece& piece) {
    request.set_offset(request.offset() + std::ssize(piece.data()));
    return sink(piece.data());
  });
}

absl::Status OutputQueue::Next(const ByteSink& sink) {
  return answers_.Next(
      [&](v1::ReadOutputRequest& request, const v1::OutputPiece& piece) -> absl::StatusOr<bool> {
        request.set_offset(request.offset() + std::ssize(piece.data()));
        if (!piece.last()) RETURN_IF_ERROR(sink(piece.data()));
        return piece.last();
      });
}

v1::ReadOutputRequest AskForOutput(int64_t run_id, int attempt, std::optional<int> node,
                                   const std::string& artifact, bool follow) {
  v1::ReadOutputRequest request;
  request.set_run_id(run_id);
  request.set_attempt(attempt);
  if (node) request.set_node_rank(*node);
  request.set_artifact(artifact);
  request.set_follow(follow);
  return request;
}

absl::StatusOr<v1::Job> WatchJob(Session& session, int64_t job_id,
                                 absl::FunctionRef<absl::Status(const v1::JobProgress&)> take) {
  v1::WatchJobRequest request;
  request.set_job_id(job_id);
  v1::Job job;
  RETURN_IF_ERROR(session.Stream(&Api::WatchJob, request, [&](const v1::JobProgress& progress) {
    request.set_finished_seen(request.finished_seen() + progress.finished_size());
    job = progress.job();
    return take(progress);
  }));
  return job;
}

absl::StatusOr<v1::Job> CancelJob(Session& session, int64_t job_id) {
  v1::CancelRequest request;
  request.set_job_id(job_id);
  ASSIGN_OR_RETURN(v1::Job job, session.Call(&Api::Cancel, request));
  // Long enough for a command that ignores SIGTERM to be killed.
  const absl::Duration end = Monotonic() + absl::Seconds(15);
  while (job.finished_at_ms() == 0 && Monotonic() < end) {
    absl::SleepFor(absl::Milliseconds(25));
    ASSIGN_OR_RETURN(job, session.FindJob(absl::StrCat(job_id)));
  }
  return job;
}

}  // namespace benchlane::client
