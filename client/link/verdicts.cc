#include "client/link/verdicts.h"

#include "benchlane/v1/verdict.grpc.pb.h"
#include "client/link/console.h"
#include "client/link/queries.h"

namespace benchlane::client {
namespace {

using VerdictApi = v1::VerdictService::Stub;

template <typename Method, typename Request>
absl::StatusOr<v1::Judgement> FetchJudgement(Session& session, Method method,
                                             const Request& request) {
  v1::Judgement whole;
  RETURN_IF_ERROR(session.Persist([&](Api&, grpc::ClientContext& context, bool&) {
    whole.Clear();
    VerdictApi api(session.channel());
    const auto reader = (api.*method)(&context, request);
    for (v1::Judgement part; reader->Read(&part);) whole.MergeFrom(part);
    return rpc::FromGrpc(reader->Finish());
  }));
  return whole;
}

}  // namespace

absl::StatusOr<v1::Judgement> FetchVerdict(Session& session, const v1::GetVerdictRequest& request) {
  return FetchJudgement(session, &VerdictApi::GetVerdict, request);
}

absl::StatusOr<v1::Judgement> FetchOwnVerdict(Session& session, const v1::Job& job, v1::Gate gate) {
  if (job.variants() < 2) return v1::Judgement();
  v1::GetVerdictRequest request;
  request.set_job_id(job.id());
  request.set_gate(gate);
  return FetchVerdict(session, request);
}

absl::StatusOr<v1::Judgement> FetchUnpaired(Session& session, const v1::Job& baseline,
                                            const v1::Job& job) {
  v1::GetVerdictRequest request;
  request.set_baseline_job_id(baseline.id());
  request.set_job_id(job.id());
  request.set_without_parity(true);
  return FetchVerdict(session, request);
}

absl::StatusOr<v1::Judgement> FetchParity(Session& session, const v1::GetParityRequest& request) {
  return FetchJudgement(session, &VerdictApi::GetParity, request);
}

absl::StatusOr<verdict::JobData> FetchJudgedCases(Session& session, const v1::Job& job) {
  const verdict::JobData::Reader reader = {
      [&](int64_t id) { return session.FindJob(absl::StrCat(id)); },
      [&](int64_t id) {
        return FetchCases(session, id, /*unsuccessful=*/false, /*with_specs=*/true);
      }};
  ASSIGN_OR_RETURN(verdict::JobData data, verdict::JobData::Read(job, reader));
  for (const std::string& remark : data.remarks()) Say(remark);
  return data;
}

void SayRemarks(const v1::Judgement& judgement) {
  for (const std::string& remark : judgement.remarks()) Say(remark);
}

}  // namespace benchlane::client
