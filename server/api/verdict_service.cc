#include "benchlane/v1/verdict.grpc.pb.h"
#include "db/page.h"
#include "server/api/services.h"
#include "server/api/unary.h"
#include "server/verdicts/judgements.h"

namespace benchlane::server {
namespace {

// Sends the judgement in parts that each fit a message.
absl::Status SendInParts(v1::Judgement part, grpc::ServerWriter<v1::Judgement>& writer) {
  v1::Judgement lists;
  lists.mutable_rows()->Swap(part.mutable_rows());
  lists.mutable_parity()->Swap(part.mutable_parity());
  lists.mutable_unjudged()->Swap(part.mutable_unjudged());
  size_t bytes = part.ByteSizeLong();
  bool sent = true;
  const auto add = [&](auto& items, auto add_one) {
    for (auto& item : items) {
      if (bytes >= db::kPageBytes) {
        sent = sent && writer.Write(part);
        part.Clear();
        bytes = 0;
      }
      bytes += item.ByteSizeLong();
      (part.*add_one)()->Swap(&item);
    }
  };
  add(*lists.mutable_rows(), &v1::Judgement::add_rows);
  add(*lists.mutable_parity(), &v1::Judgement::add_parity);
  add(*lists.mutable_unjudged(), &v1::Judgement::add_unjudged);
  return sent && writer.Write(part) ? absl::OkStatus() : absl::CancelledError();
}

class VerdictService final : public v1::VerdictService::Service {
 public:
  explicit VerdictService(Backend& backend) : backend_(backend) {}

  grpc::Status GetVerdict(grpc::ServerContext* context, const v1::GetVerdictRequest* request,
                          grpc::ServerWriter<v1::Judgement>* writer) override {
    if (request->metrics_size() > 200)
      return rpc::ToGrpc(Invalid("a query may name at most 200 metrics"));
    return rpc::ToGrpc(Send(*context, *request, *writer));
  }

  grpc::Status GetParity(grpc::ServerContext* context, const v1::GetParityRequest* request,
                         grpc::ServerWriter<v1::Judgement>* writer) override {
    return rpc::ToGrpc(Send(*context, *request, *writer));
  }

 private:
  template <typename Request>
  absl::Status Send(const grpc::ServerContext& context, const Request& request,
                    grpc::ServerWriter<v1::Judgement>& writer) {
    RETURN_IF_ERROR(Admit(backend_, context, v1::ROLE_VIEWER).status());
    RETURN_IF_ERROR(CheckUnderstood(request));
    ASSIGN_OR_RETURN(v1::Judgement judgement, JudgeStored(backend_.data.database(), request));
    return SendInParts(std::move(judgement), writer);
  }

  Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeVerdictService(Backend& backend) {
  return std::make_unique<VerdictService>(backend);
}

}  // namespace benchlane::server
