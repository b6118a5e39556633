#pragma once

#include <vector>

#include "client/link/answers.h"
#include "client/link/session.h"

// Lists and streams, whole.
namespace benchlane::client {

absl::StatusOr<std::vector<v1::Case>> FetchCases(Session& session, int64_t job_id,
                                                 bool unsuccessful, bool with_specs = false);

// That of the first variant of the first case. Empty for a job without cases.
absl::StatusOr<v1::Command> FetchFirstCommand(Session& session, int64_t job_id);

// With `cursor`: only runs with an attempt that is new since the last call with it. It starts at 0.
absl::StatusOr<std::vector<v1::Run>> FetchRuns(Session& session, int64_t job_id,
                                               int64_t* cursor = nullptr);

absl::StatusOr<v1::RunDetail> FetchRun(Session& session, int64_t run_id);

// By job and case.
absl::StatusOr<std::vector<v1::Result>> FetchResults(Session& session,
                                                     const v1::ListResultsRequest& request);

absl::StatusOr<std::vector<double>> FetchSteps(
    Session& session, int64_t run_id, const std::string& metric,
    const google::protobuf::RepeatedPtrField<v1::Param>& labels = {});

// Gives `sink` each byte once, however often the link breaks.
absl::Status ReadOutput(Session& session, v1::ReadOutputRequest request, const ByteSink& sink);

// ReadOutput for each of many, in one round trip.
class OutputQueue {
 public:
  OutputQueue(Session& session, std::vector<v1::ReadOutputRequest> requests)
      : answers_(session, &Api::ReadOutputs, std::move(requests)) {}
  absl::Status Next(const ByteSink& sink);

 private:
  Answers<v1::ReadOutputsRequest, v1::OutputPiece> answers_;
};

// An empty `artifact` is the log.
v1::ReadOutputRequest AskForOutput(int64_t run_id, int attempt, std::optional<int> node,
                                   const std::string& artifact, bool follow = false);

// Gives `take` each change of the job, and returns the job once it has finished.
absl::StatusOr<v1::Job> WatchJob(Session& session, int64_t job_id,
                                 absl::FunctionRef<absl::Status(const v1::JobProgress&)> take);

// Cancels the job, and waits a little for its processes to end. Returns it as it is then.
absl::StatusOr<v1::Job> CancelJob(Session& session, int64_t job_id);

}  // namespace benchlane::client
