#pragma once

#include <memory>
#include <vector>

#include "client/link/session.h"

namespace benchlane::client {

// The answers to many requests of one kind, which the server sends without waiting to be asked for
// each. Only what gRPC has buffered is in memory, and a broken stream resumes where it was.
template <typename Batch, typename Response>
class Answers {
 public:
  using Request = std::remove_pointer_t<decltype(Batch().add_requests())>;
  using Reader = grpc::ClientReader<Response>;
  using Method = std::unique_ptr<Reader> (Api::*)(grpc::ClientContext*, const Batch&);

  Answers(Session& session, Method method, std::vector<Request> requests)
      : session_(session), method_(method), requests_(std::move(requests)) {}
  Answers(const Answers&) = delete;
  ~Answers() {
    if (reader_ == nullptr) return;
    context_->TryCancel();
    reader_->Finish();
  }

  // Gives `take` each message of the next answer. It moves the request on past that message, and
  // says whether the answer is whole.
  absl::Status Next(absl::FunctionRef<absl::StatusOr<bool>(Request&, Response&)> take) {
    absl::StatusOr<bool> whole = false;
    RETURN_IF_ERROR(session_.Persist([&](Api& api, grpc::ClientContext&, bool& progress) {
      if (reader_ != nullptr && next_ == batch_end_) std::exchange(reader_, nullptr)->Finish();
      if (reader_ == nullptr) Ask(api);
      for (Response response; reader_->Read(&response); progress = true) {
        session_.NoteLinkIsUp();
        whole = take(requests_.at(next_), response);
        if (whole.value_or(true)) return absl::OkStatus();
      }
      const absl::Status ended = rpc::FromGrpc(std::exchange(reader_, nullptr)->Finish());
      return ended.ok() ? absl::InternalError("the server left a request unanswered") : ended;
    }));
    ++next_;
    return whole.status();
  }

 private:
  void Ask(Api& api) {
    Batch batch;
    size_t bytes = 0;
    for (batch_end_ = next_; batch_end_ < requests_.size() && bytes < kChunkBytes; ++batch_end_) {
      *batch.add_requests() = requests_[batch_end_];
      bytes += requests_[batch_end_].ByteSizeLong() + 4;
    }
    context_ = rpc::MakeContext(session_.access_.token, session_.call_timeout_);
    reader_ = (api.*method_)(context_.get(), batch);
  }

  Session& session_;
  const Method method_;
  std::vector<Request> requests_;
  size_t next_ = 0;
  size_t batch_end_ = 0;
  std::unique_ptr<grpc::ClientContext> context_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace benchlane::client
