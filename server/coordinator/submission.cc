#include "server/coordinator/submission.h"

#include <algorithm>
#include <map>

#include "db/jobs.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/spec/job.h"
#include "lib/spec/secrets.h"
#include "lib/vendors/vendors.h"
#include "lib/verdict/question.h"
#include "server/coordinator/resume.h"
#include "server/coordinator/state.h"
#include "server/fleet/pools.h"

namespace benchlane::server {
namespace {

constexpr size_t kMaxRepositories = 16;
constexpr size_t kMaxRefs = 1000;

template <typename Request>
absl::StatusOr<Submission> StartSubmission(const std::string& user, const Request& request) {
  if (request.request_id().empty() || request.request_id().size() > 128) {
    return Invalid("request_id must be 1 to 128 random characters");
  }
  Submission submission{.request_id = request.request_id()};
  submission.job.set_user(user);
  submission.environment = VariablesOf(request);
  return submission;
}

absl::Status ClaimWorkdirs(const Submission& submission, const v1::CaseSpec& spec,
                           disk::Demand& demand) {
  std::map<std::string, std::string> stages_in;
  std::string build;
  for (const v1::VariantSpec& variant : spec.variants()) {
    if (variant.workdir().empty()) continue;
    std::string stages;
    for (const v1::Stage& stage : variant.prepare()) stages += stage.SerializeAsString();
    const auto [entry, added] = stages_in.emplace(WorkdirOf(variant), stages);
    if (entry->second != stages) {
      return Invalid(
          "the variants' stages differ, and one build would overwrite the other in the workdir; "
          "use a `source`, or give each variant a workdir of its own");
    }
    if (added) demand.add_workdirs(entry->first);
    if (!variant.command().collect().empty()) demand.set_collects(true);
    build += stages;
  }
  if (!build.empty()) {
    demand.set_build(Sha256Hex(submission.request_id + spec.resources().SerializeAsString() + build)
                         .substr(0, 16));
  }
  return absl::OkStatus();
}

absl::Status CheckShippedSource(const char* field, const v1::Source& source, bool shipped) {
  if (shipped ? !IsSha256(source.manifest()) : !source.manifest().empty()) {
    return Invalid(field, ".manifest must be a SHA-256 if the job ships a folder, and else empty");
  }
  if (!source.commit().empty() && !IsHex(source.commit(), 20) && !IsSha256(source.commit())) {
    return Invalid(field, ".commit must be a whole git hash");
  }
  return source.git_url().empty() ? absl::OkStatus()
                                  : Invalid(field, ".git_url is the server's to set");
}

// By URL and ref.
using Commits = std::map<std::string, std::map<std::string, std::string>>;

absl::Status ResolveCommits(const RefResolver& resolve, Commits& commits) {
  if (commits.size() > kMaxRepositories) {
    return Invalid("a job may name at most ", kMaxRepositories, " git repositories");
  }
  for (auto& [url, by_ref] : commits) {
    if (by_ref.size() > kMaxRefs)
      return Invalid("a job may name at most ", kMaxRefs, " refs of a repository");
    std::vector<std::string> refs;
    refs.reserve(by_ref.size());
    for (const auto& [ref, commit] : by_ref) refs.push_back(ref);
    ASSIGN_OR_RETURN(const std::vector<std::string> hashes, resolve(url, refs));
    for (size_t i = 0; i < refs.size(); ++i) by_ref[refs[i]] = hashes[i];
  }
  return absl::OkStatus();
}

// Adds to each case what is known only once the whole job is.
void CompleteCases(const v1::SubmitRequest& request, const Commits& commits, int64_t comparisons,
                   Submission& submission) {
  for (db::NewCase& item : submission.cases) {
    v1::CaseSpec spec;
    CHECK(spec.ParseFromString(item.spec));
    if (request.gate()) spec.set_gated_comparisons(comparisons);
    spec.set_strict_gate(request.gate() && request.strict_gate());
    if (!request.baseline().manifest().empty()) {
      *spec.mutable_variants(0)->mutable_source() = request.baseline();
    }
    for (v1::VariantSpec& variant : *spec.mutable_variants()) {
      if (!variant.has_git()) continue;
      variant.mutable_source()->set_git_url(variant.git().url());
      variant.mutable_source()->set_commit(commits.at(variant.git().url()).at(variant.git().ref()));
    }
    item.spec = spec.SerializeAsString();
  }
}

struct EarlierRetries {
  // The job itself, if it has none.
  int64_t latest_job_id = 0;
  // Which of them measured the case of each number.
  std::map<int64_t, int64_t> job_of_case;
};

absl::StatusOr<EarlierRetries> FindRetries(db::Connection& db, int64_t job_id) {
  EarlierRetries retries{job_id};
  for (const v1::Job& job : db::LaterRetries(db, job_id)) {
    if (job.finished_at_ms() == 0) {
      return Precondition("job ", job.id(), " is retrying job ", job_id,
                          " already; wait for it or cancel it first");
    }
    retries.latest_job_id = job.id();
    for (const int64_t number : db::MeasuredCases(db, job.id()))
      retries.job_of_case[number] = job.id();
  }
  return retries;
}

}  // namespace

absl::Status AddCase(Submission& submission, int64_t number, const v1::CaseSpec& spec) {
  disk::Demand demand;
  *demand.mutable_resources() = spec.resources();
  demand.set_longest_ms(absl::ToInt64Milliseconds(LongestLane(spec)));
  RETURN_IF_ERROR(ClaimWorkdirs(submission, spec, demand));
  for (const v1::Binding& variable : submission.environment.variables()) {
    if (vendors::IsVisibilityVariable(variable.name())) *demand.add_visibility() = variable;
  }
  disk::Params params;
  *params.mutable_params() = spec.params();
  submission.cases.push_back({number, RunsPlanned(spec), params.SerializeAsString(),
                              demand.SerializeAsString(), spec.SerializeAsString()});
  submission.job.set_cases(std::ssize(submission.cases));
  submission.job.set_variants(spec.variants_size());
  return absl::OkStatus();
}

absl::StatusOr<Submission> MakeSubmission(const std::string& user, const v1::SubmitRequest& request,
                                          const RefResolver& resolve) {
  ASSIGN_OR_RETURN(Submission submission, StartSubmission(user, request));
  Commits commits;
  int64_t comparisons = 0;
  ASSIGN_OR_RETURN(const spec::JobOutline outline,
                   spec::ExpandJob(request.definition(), [&](const v1::CaseSpec& spec) {
                     for (const v1::VariantSpec& variant : spec.variants()) {
                       if (variant.has_git()) commits[variant.git().url()][variant.git().ref()];
                     }
                     comparisons += verdict::CountComparisons(spec);
                     return AddCase(submission, submission.job.cases() + 1, spec);
                   }));
  const bool against = !request.definition().against().empty();
  RETURN_IF_ERROR(CheckShippedSource("source", request.source(), !outline.source.empty()));
  RETURN_IF_ERROR(CheckShippedSource("baseline", request.baseline(), against));
  RETURN_IF_ERROR(
      spec::CheckSecretValues(outline.secrets, request.secrets(), request.definition()));
  RETURN_IF_ERROR(ResolveCommits(resolve, commits));

  v1::Job& job = submission.job;
  submission.definition = request.definition();
  job.set_name(outline.name);
  job.set_priority(outline.priority);
  *job.mutable_secrets() = outline.secrets;
  job.set_origin_kind(against ? v1::ORIGIN_AGAINST : v1::ORIGIN_USER);
  *job.mutable_source() = request.source();
  *job.mutable_baseline() = request.baseline();
  if (commits.size() == 1 && commits.begin()->second.size() == 1) {
    job.mutable_source()->set_commit(commits.begin()->second.begin()->second);
  }
  if (against || request.gate() || !commits.empty())
    CompleteCases(request, commits, comparisons, submission);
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
  const bool resumes = !request.from_stage().empty();
  const Leftovers leftovers = resumes ? FindLeftovers(db, id) : Leftovers();
  const bool all = resumes && parent->state() == v1::STATE_SUCCEEDED;
  ASSIGN_OR_RETURN(const EarlierRetries earlier, all ? EarlierRetries{id} : FindRetries(db, id));
  int64_t made_up_by = 0;
  for (const auto& [case_id, number] : db::CasesToRetry(db, id, all)) {
    if (const auto measured = earlier.job_of_case.find(number);
        measured != earlier.job_of_case.end()) {
      made_up_by = std::max(made_up_by, measured->second);
      continue;
    }
    v1::CaseSpec spec = db::GetCaseSpec(db, case_id);
    RETURN_IF_ERROR(db.error());
    spec.set_from_stage(request.from_stage());
    RETURN_IF_ERROR(AddCase(submission, number, spec));
    if (resumes) RETURN_IF_ERROR(Resume(db, leftovers, case_id, spec, submission.cases.back()));
  }
  if (submission.cases.empty() && made_up_by != 0) {
    return Precondition("nothing is left to retry: job ", made_up_by,
                        " made up for what failed in job ", id);
  }
  if (submission.cases.empty()) return Precondition("nothing failed in job ", id);
  submission.definition = db::GetDefinition(db, id);
  RETURN_IF_ERROR(
      spec::CheckSecretValues(parent->secrets(), request.secrets(), submission.definition));
  *submission.job.mutable_secrets() = parent->secrets();
  submission.job.set_name(parent->name());
  submission.job.set_priority(parent->priority());
  submission.job.set_origin_kind(v1::ORIGIN_RETRY);
  // The latest, so that following the parents finds every case's last result.
  submission.job.set_parent_id(earlier.latest_job_id);
  *submission.job.mutable_source() = parent->source();
  *submission.job.mutable_baseline() = parent->baseline();
  return submission;
}

}  // namespace benchlane::server
