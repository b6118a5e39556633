#include "server/coordinator/submission.h"

#include <algorithm>
#include <array>
#include <map>

#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/spec/job.h"
#include "lib/spec/secrets.h"
#include "lib/vendors/vendors.h"
#include "lib/verdict/duet.h"
#include "lib/verdict/question.h"
#include "server/coordinator/state.h"
#include "server/fleet/pools.h"

namespace benchlane::server {
namespace {

constexpr size_t kMaxRepositories = 16;
constexpr size_t kMaxRefs = 1000;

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

// By URL and the two commits.
using Differences = std::map<std::array<std::string, 3>, source::InertChanges>;

// Returns whether the native sources of the case's commits differ.
absl::StatusOr<bool> CheckCommitsTakeEffect(const v1::CaseSpec& spec, const CommitComparer& compare,
                                            Differences& known) {
  const v1::Source& baseline = spec.variants(0).source();
  bool natives_differ = false;
  for (const v1::VariantSpec& variant : spec.variants()) {
    const v1::Source& own = variant.source();
    if (!compare || own.git_url().empty() || own.git_url() != baseline.git_url() ||
        own.commit() == baseline.commit()) {
      continue;
    }
    const auto [changes, is_new] =
        known.try_emplace({own.git_url(), baseline.commit(), own.commit()});
    if (is_new) {
      ASSIGN_OR_RETURN(changes->second, compare(own.git_url(), baseline.commit(), own.commit()));
    }
    RETURN_IF_ERROR(source::CheckChangesTakeEffect(changes->second, variant, {""}, {}));
    natives_differ |= !changes->second.native_sources.empty();
  }
  return natives_differ;
}

// Adds to each case what is known only once the whole job is.
absl::Status CompleteCases(const v1::SubmitRequest& request, const Commits& commits,
                           const CommitComparer& compare, int64_t comparisons,
                           Submission& submission) {
  Differences differences;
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
    v1::Checkout checkout = request.definition().checkout();
    ASSIGN_OR_RETURN(const bool natives_differ, CheckCommitsTakeEffect(spec, compare, differences));
    if (natives_differ) checkout.set_natives_differ(true);
    if (!request.baseline().manifest().empty() || !commits.empty()) KeepToOwnCode(checkout, spec);
    item.spec = spec.SerializeAsString();
  }
  return absl::OkStatus();
}

}  // namespace

void KeepToOwnCode(const v1::Checkout& checkout, v1::CaseSpec& spec) {
  for (v1::VariantSpec& variant : *spec.mutable_variants()) {
    if (variant.workdir().empty() && !variant.has_checkout())
      *variant.mutable_checkout() = checkout;
  }
}

absl::Status AddCase(Submission& submission, int64_t number, const v1::CaseSpec& spec) {
  if (verdict::IsDuet(spec)) {
    RETURN_IF_ERROR(verdict::CheckSuitsADuet(spec));
    submission.has_duet = true;
  }
  disk::Demand demand;
  *demand.mutable_resources() = spec.resources();
  demand.set_longest_ms(absl::ToInt64Milliseconds(LongestLane(spec)));
  RETURN_IF_ERROR(ClaimWorkdirs(submission, spec, demand));
  for (const v1::VariantSpec& variant : spec.variants()) {
    const std::string& image = variant.command().image();
    if (image.empty()) continue;
    spec::IsImageFile(image) ? demand.set_has_image_files(true) : demand.set_has_named_images(true);
  }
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
                                          const Repositories& repositories, v1::Origin origin) {
  ASSIGN_OR_RETURN(Submission submission, StartSubmission(user, request));
  Commits commits;
  int64_t comparisons = 0;
  ASSIGN_OR_RETURN(const spec::JobOutline outline,
                   spec::ExpandJob(request.definition(), [&](const v1::CaseSpec& spec) {
                     for (const v1::VariantSpec& variant : spec.variants()) {
                       if (variant.has_git()) commits[variant.git().url()][variant.git().ref()];
                     }
                     comparisons += verdict::CountComparisons(spec);
                     if (origin == v1::ORIGIN_USER || spec.variants(0).has_git())
                       return AddCase(submission, submission.job.cases() + 1, spec);
                     v1::CaseSpec frozen = spec;
                     KeepToOwnCode({}, frozen);
                     return AddCase(submission, submission.job.cases() + 1, frozen);
                   }));
  const bool against = !request.definition().against().empty();
  RETURN_IF_ERROR(CheckShippedSource("source", request.source(), !outline.source.empty()));
  RETURN_IF_ERROR(CheckShippedSource("baseline", request.baseline(), against));
  RETURN_IF_ERROR(
      spec::CheckSecretValues(outline.secrets, request.secrets(), request.definition()));
  RETURN_IF_ERROR(ResolveCommits(repositories.resolve, commits));

  v1::Job& job = submission.job;
  submission.definition = request.definition();
  job.set_name(outline.name);
  job.set_priority(outline.priority);
  *job.mutable_secrets() = outline.secrets;
  job.set_origin_kind(against ? v1::ORIGIN_AGAINST : origin);
  *job.mutable_source() = request.source();
  *job.mutable_baseline() = request.baseline();
  if (commits.size() == 1 && commits.begin()->second.size() == 1) {
    job.mutable_source()->set_commit(commits.begin()->second.begin()->second);
  }
  if (against || request.gate() || !commits.empty())
    RETURN_IF_ERROR(CompleteCases(request, commits, repositories.compare, comparisons, submission));
  return submission;
}

}  // namespace benchlane::server
