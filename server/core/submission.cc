#include "server/core/submission.h"

#include "db/jobs.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/spec/job.h"
#include "lib/spec/visibility.h"
#include "server/core/planner.h"

namespace benchlane::server {
namespace {

template <typename Request>
absl::StatusOr<Submission> StartSubmission(const std::string& user, const Request& request) {
  if (request.request_id().empty() || request.request_id().size() > 128) {
    return Invalid("request_id must be 1 to 128 random characters");
  }
  Submission submission{.request_id = request.request_id()};
  submission.job.set_user(user);
  *submission.environment.mutable_variables() = request.environment();
  return submission;
}

void AddCase(Submission& submission, int64_t number, const v1::CaseSpec& spec) {
  disk::Demand demand;
  *demand.mutable_resources() = spec.resources();
  const v1::VariantSpec& baseline = spec.variants(0);
  if (!baseline.workdir().empty()) {
    demand.set_workdir((fs::path(baseline.workdir()) / "").lexically_normal());
    demand.set_collects(!baseline.command().collect().empty());
  }
  for (const v1::Binding& variable : submission.environment.variables()) {
    if (variable.name() == spec::kCudaVisible) demand.set_cuda_visible(variable.value());
    if (variable.name() == spec::kAscendVisible) demand.set_ascend_visible(variable.value());
  }
  disk::Params params;
  *params.mutable_params() = spec.params();
  submission.cases.push_back({number, RunsPlanned(spec), params.SerializeAsString(),
                              demand.SerializeAsString(), spec.SerializeAsString()});
  submission.job.set_cases(std::ssize(submission.cases));
}

}  // namespace

absl::StatusOr<Submission> MakeSubmission(const std::string& user,
                                          const v1::SubmitRequest& request) {
  ASSIGN_OR_RETURN(Submission submission, StartSubmission(user, request));
  ASSIGN_OR_RETURN(const spec::JobOutline outline,
                   spec::ExpandJob(request.definition(), [&](const v1::CaseSpec& spec) {
                     AddCase(submission, submission.job.cases() + 1, spec);
                     return absl::OkStatus();
                   }));
  const v1::Source& source = request.source();
  if (outline.source.empty() ? !source.manifest().empty() : !IsSha256(source.manifest())) {
    return Invalid("source.manifest must be a SHA-256 if the job ships a folder, and else empty");
  }
  if (!source.commit().empty() && !IsHex(source.commit(), 20) && !IsSha256(source.commit())) {
    return Invalid("source.commit must be a whole git hash");
  }
  submission.definition = request.definition();
  submission.job.set_name(outline.name);
  submission.job.set_priority(outline.priority);
  submission.job.set_origin("user");
  *submission.job.mutable_source() = source;
  return submission;
}

absl::StatusOr<Submission> MakeRetry(db::Connection& db, const std::string& user,
                                     const v1::RetryRequest& request) {
  ASSIGN_OR_RETURN(Submission submission, StartSubmission(user, request));
  const int64_t id = request.job_id();
  const std::optional<v1::Job> parent = db::GetJob(db, id);
  if (!parent) return NotFound("there is no job ", id);
  if (parent->finished_at_ms() == 0) {
    return Precondition("job ", id, " has not finished; wait for it or cancel it first");
  }
  if (parent->pruned() && !parent->source().manifest().empty()) {
    return Precondition("job ", id, "'s source was pruned; submit its file again");
  }
  for (const auto& [case_id, number] : db::UnsuccessfulCases(db, id)) {
    const v1::CaseSpec spec = db::GetCaseSpec(db, case_id);
    RETURN_IF_ERROR(db.error());
    AddCase(submission, number, spec);
  }
  if (submission.cases.empty()) return Precondition("nothing failed in job ", id);
  submission.definition = db::GetDefinition(db, id);
  submission.job.set_name(parent->name());
  submission.job.set_priority(parent->priority());
  submission.job.set_origin("retry");
  submission.job.set_parent_id(id);
  *submission.job.mutable_source() = parent->source();
  return submission;
}

}  // namespace benchlane::server
