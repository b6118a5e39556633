#include "benchlane/v1/user_service.grpc.pb.h"
#include "server/api/services.h"
#include "server/api/unary.h"
#include "server/storage/backup.h"
#include "server/storage/output_reader.h"
#include "server/storage/sources.h"
#include "server/storage/verify.h"

namespace benchlane::server {
namespace {

// A stream to a viewer, counted against the limit, whose token is checked at every step.
template <typename Response>
class Follower : public Pump<grpc::ServerWriteReactor<Response>, Response> {
 public:
  Follower(Backend& backend, std::string secret)
      : Follower::Pump(backend.follower_pool, backend.notifier),
        backend_(backend),
        secret_(std::move(secret)),
        admitted_(++backend.followers <= backend.max_followers) {}
  ~Follower() override { --backend_.followers; }

 protected:
  virtual absl::StatusOr<PumpAction> Follow(Response& response) = 0;
  Backend& backend() { return backend_; }

 private:
  absl::StatusOr<PumpAction> Produce(Response& response) final {
    if (backend_.closing) return absl::UnavailableError("the server is stopping");
    RETURN_IF_ERROR(Authorise(backend_.data.database(), secret_, v1::ROLE_VIEWER).status());
    if (!admitted_) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the server is at its limit of ", backend_.max_followers,
                       " followers of jobs and logs; try again later"));
    }
    backend_.called = true;
    return Follow(response);
  }

  Backend& backend_;
  const std::string secret_;
  const bool admitted_;
};

class JobWatcher : public Follower<v1::JobProgress> {
 public:
  JobWatcher(Backend& backend, std::string secret, v1::WatchJobRequest request)
      : Follower(backend, std::move(secret)), request_(std::move(request)) {}

 private:
  absl::StatusOr<PumpAction> Follow(v1::JobProgress& progress) override {
    if (ended_) return PumpAction::kEnd;
    if (sent_.empty()) RETURN_IF_ERROR(CheckUnderstood(request_));
    Listen(JobTopic(request_.job_id()));
    ASSIGN_OR_RETURN(progress, ReadProgress(backend(), request_));
    const v1::Job& job = progress.job();
    request_.set_finished_seen(request_.finished_seen() + progress.finished_size());
    ended_ = job.finished_at_ms() != 0 &&
             request_.finished_seen() >= job.cases_succeeded() + job.cases_failed();
    v1::JobProgress lasting = progress;
    lasting.clear_finished();
    const std::string before = std::exchange(sent_, lasting.SerializeAsString());
    progress.set_now_ms(backend().coordinator.settings().clock());
    return progress.finished().empty() && before == sent_ ? PumpAction::kWait : PumpAction::kSend;
  }

  v1::WatchJobRequest request_;
  std::string sent_;
  bool ended_ = false;
};

// Sends outputs one after another. `marks_ends` is for ReadOutputs.
class OutputStream : public Follower<v1::OutputPiece> {
 public:
  OutputStream(Backend& backend, std::string secret, v1::ReadOutputsRequest all, bool marks_ends)
      : Follower(backend, std::move(secret)), all_(std::move(all)), marks_ends_(marks_ends) {}

 private:
  absl::StatusOr<PumpAction> Follow(v1::OutputPiece& piece) override {
    const bool first = !reader_;
    if (first && done_ == 0) RETURN_IF_ERROR(CheckUnderstood(all_));
    if (done_ == all_.requests_size()) return PumpAction::kEnd;
    const v1::ReadOutputRequest& request = all_.requests(done_);
    if (first) {
      ASSIGN_OR_RETURN(reader_, OutputReader::Open(backend().data, request));
      Listen(TaskTopic(reader_->task_id()));
    }
    ASSIGN_OR_RETURN(*piece.mutable_data(), reader_->Read());
    if (request.has_limit()) {
      ASSIGN_OR_RETURN(const int64_t size, reader_->Size());
      piece.set_size(size);
      if (first) return PumpAction::kSend;
    }
    if (!piece.data().empty()) return PumpAction::kSend;
    if (request.follow() && !reader_->ended()) return PumpAction::kWait;
    reader_.reset();
    ++done_;
    piece.set_last(true);
    return marks_ends_ ? PumpAction::kSend : PumpAction::kEnd;
  }

  const v1::ReadOutputsRequest all_;
  const bool marks_ends_;
  int done_ = 0;
  std::optional<OutputReader> reader_;
};

class UserService final
    : public v1::UserService::WithCallbackMethod_WatchJob<
          v1::UserService::WithCallbackMethod_ReadOutput<
              v1::UserService::WithCallbackMethod_ReadOutputs<v1::UserService::Service>>> {
 public:
  explicit UserService(Backend& backend) : backend_(backend) {}

  BENCHLANE_UNARY(Hello, HelloRequest, HelloResponse, ROLE_UNSPECIFIED)
  BENCHLANE_UNARY(FindMissingBlobs, BlobList, BlobList, ROLE_USER)
  BENCHLANE_UNARY(Submit, SubmitRequest, Job, ROLE_USER)
  BENCHLANE_UNARY(Retry, RetryRequest, Job, ROLE_USER, &MakeRetry)
  BENCHLANE_UNARY(Rerun, RetryRequest, Job, ROLE_USER, &MakeRerun)
  BENCHLANE_UNARY(Extend, RetryRequest, Job, ROLE_USER, &MakeExtension)
  BENCHLANE_UNARY(Cancel, CancelRequest, Job, ROLE_USER)
  BENCHLANE_UNARY(Reparse, ReparseRequest, ReparseResponse, ROLE_USER)
  BENCHLANE_UNARY(Delete, DeleteRequest, DeleteResponse, ROLE_USER)
  BENCHLANE_UNARY(Exclude, ExcludeRequest, ExcludeResponse, ROLE_USER)
  BENCHLANE_UNARY(Annotate, AnnotateRequest, Job, ROLE_USER)
  BENCHLANE_UNARY(GetJob, GetJobRequest, Job, ROLE_VIEWER)
  BENCHLANE_UNARY(ListJobs, ListJobsRequest, ListJobsResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(ListCases, ListCasesRequest, ListCasesResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(ListRuns, ListRunsRequest, ListRunsResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(GetRun, GetRunRequest, RunDetail, ROLE_VIEWER)
  BENCHLANE_UNARY(ListResults, ListResultsRequest, ListResultsResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(ListSteps, ListStepsRequest, ListStepsResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(ListProfiles, ListProfilesRequest, ListProfilesResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(GetTelemetry, GetTelemetryRequest, Telemetry, ROLE_VIEWER)
  BENCHLANE_UNARY(ListAgents, ListAgentsRequest, ListAgentsResponse, ROLE_VIEWER)
  BENCHLANE_UNARY(ChangeAgent, ChangeAgentRequest, ChangeAgentResponse, ROLE_ADMIN)
  BENCHLANE_UNARY(CreateToken, CreateTokenRequest, CreateTokenResponse, ROLE_ADMIN)
  BENCHLANE_UNARY(ListTokens, ListTokensRequest, ListTokensResponse, ROLE_ADMIN)
  BENCHLANE_UNARY(RevokeToken, RevokeTokenRequest, ListTokensResponse, ROLE_ADMIN)
  BENCHLANE_UNARY(ListEvents, ListEventsRequest, ListEventsResponse, ROLE_ADMIN)
  BENCHLANE_UNARY(Prune, PruneRequest, PruneResponse, ROLE_ADMIN)

  grpc::ServerWriteReactor<v1::JobProgress>* WatchJob(grpc::CallbackServerContext* context,
                                                      const v1::WatchJobRequest* request) override {
    return JobWatcher::Launch<JobWatcher>(backend_, SecretOf(*context), *request);
  }

  grpc::ServerWriteReactor<v1::OutputPiece>* ReadOutput(
      grpc::CallbackServerContext* context, const v1::ReadOutputRequest* request) override {
    v1::ReadOutputsRequest one;
    *one.add_requests() = *request;
    return OutputStream::Launch<OutputStream>(backend_, SecretOf(*context), one, false);
  }

  grpc::ServerWriteReactor<v1::OutputPiece>* ReadOutputs(
      grpc::CallbackServerContext* context, const v1::ReadOutputsRequest* request) override {
    return OutputStream::Launch<OutputStream>(backend_, SecretOf(*context), *request, true);
  }

  grpc::Status GetRuns(grpc::ServerContext* context, const v1::GetRunsRequest* request,
                       grpc::ServerWriter<v1::RunDetail>* writer) override {
    return rpc::ToGrpc(AnswerEach(*context, *request, *writer));
  }

  grpc::Status ReadSteps(grpc::ServerContext* context, const v1::ReadStepsRequest* request,
                         grpc::ServerWriter<v1::ListStepsResponse>* writer) override {
    return rpc::ToGrpc(AnswerEach(*context, *request, *writer));
  }

  grpc::Status PutBlobs(grpc::ServerContext* context, grpc::ServerReader<v1::BlobBatch>* reader,
                        v1::PutBlobsResponse*) override {
    return rpc::ToGrpc([&]() -> absl::Status {
      BlobUpload upload(backend_.data, backend_.coordinator.settings().clock());
      for (v1::BlobBatch batch;;) {
        RETURN_IF_ERROR(Admit(backend_, *context, v1::ROLE_USER).status());
        RETURN_IF_ERROR(CheckUnderstood(batch));
        RETURN_IF_ERROR(upload.Add(batch));
        if (!reader->Read(&batch)) return upload.Finish();
      }
    }());
  }

  grpc::Status Backup(grpc::ServerContext* context, const v1::BackupRequest* request,
                      grpc::ServerWriter<v1::BackupPiece>* writer) override {
    return rpc::ToGrpc(StreamToAdmin(*context, *request, *writer, "backup", server::Backup));
  }

  grpc::Status Verify(grpc::ServerContext* context, const v1::VerifyRequest* request,
                      grpc::ServerWriter<v1::VerifyProgress>* writer) override {
    return rpc::ToGrpc(StreamToAdmin(*context, *request, *writer, "verify", server::Verify));
  }

 private:
  // Sends a viewer the answer to each request of a batch, with all its pages if it has them.
  template <typename Batch, typename Response>
  absl::Status AnswerEach(const grpc::ServerContext& context, const Batch& batch,
                          grpc::ServerWriter<Response>& writer) {
    RETURN_IF_ERROR(Admit(backend_, context, v1::ROLE_VIEWER).status());
    RETURN_IF_ERROR(CheckUnderstood(batch));
    for (auto requests = batch.requests(); auto& request : requests) {
      for (bool more = true; std::exchange(more, false);) {
        Response response;
        RETURN_IF_ERROR(Answer(backend_, context, v1::ROLE_VIEWER, request, response));
        if (!writer.Write(response)) return absl::CancelledError();
        if constexpr (requires { response.next(); }) {
          request.set_after(response.next());
          more = response.next() != 0;
        }
      }
    }
    return absl::OkStatus();
  }

  // Records the act, and checks the token again before each message that `produce` sends.
  template <typename Message, typename Produce>
  absl::Status StreamToAdmin(const grpc::ServerContext& context,
                             const google::protobuf::Message& request,
                             grpc::ServerWriter<Message>& writer, const char* action,
                             Produce produce) {
    ASSIGN_OR_RETURN(const v1::Token caller, Admit(backend_, context, v1::ROLE_ADMIN));
    RETURN_IF_ERROR(CheckUnderstood(request));
    RecordAct(backend_, caller.name(), action, "");
    return produce(backend_.data, [&](const Message& message) -> absl::Status {
      RETURN_IF_ERROR(Admit(backend_, context, v1::ROLE_ADMIN).status());
      return writer.Write(message) ? absl::OkStatus() : absl::CancelledError();
    });
  }

  Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeUserService(Backend& backend) {
  return std::make_unique<UserService>(backend);
}

}  // namespace benchlane::server
