#include "server/inquiries/inquiry_jobs.h"

#include <algorithm>
#include <map>

#include "lib/base/status.h"
#include "lib/metrics/labels.h"
#include "lib/metrics/names.h"
#include "lib/spec/limits.h"
#include "lib/verdict/duet.h"
#include "server/inquiries/inquiry.h"

namespace benchlane::server {
namespace {

// A trace's figure comes from profile runs, whose count is always fixed.
constexpr int kLeastProfilePairs = 8;

// The recipe's case, judged by the subject's metric alone.
v1::CaseSpec SpecOfSubject(const disk::InquiryRecord& record, int place) {
  v1::CaseSpec spec = SpecOfRecipe(record, place);
  const std::string& metric = record.inquiry().subjects(place).metric();
  if (!metric.empty()) spec.mutable_compare()->mutable_metrics()->Assign(&metric, &metric + 1);
  return spec;
}

// Judges only the benchmarks of the subjects at these places, if each has one.
void KeepToBenchmarks(const v1::Inquiry& inquiry, const std::vector<int>& places,
                      v1::CaseSpec& spec) {
  auto& benchmarks = *spec.mutable_compare()->mutable_benchmarks();
  for (const int place : places)
    benchmarks.Add(metrics::BenchmarkOf(metrics::LabelsOf(inquiry.subjects(place).labels())));
  if (std::ranges::count(benchmarks, "") > 0) benchmarks.Clear();
}

bool IsJudgedByProfile(const v1::CaseSpec& spec) {
  return !spec.compare().metrics().empty() && metrics::IsProfileMetric(spec.compare().metrics(0));
}

v1::CaseSpec PairCommits(v1::CaseSpec spec, const std::string& older, const std::string& newer) {
  const v1::VariantSpec pattern = spec.variants(0);
  spec.clear_variants();
  for (const std::string& commit : {older, newer}) {
    v1::VariantSpec& variant = *spec.add_variants() = pattern;
    variant.set_name(commit.substr(0, 12));
    variant.mutable_source()->set_git_url(variant.git().url());
    variant.mutable_source()->set_commit(commit);
  }
  if (!verdict::CheckSuitsADuet(spec).ok()) spec.mutable_compare()->clear_duet();
  if (IsJudgedByProfile(spec)) {
    spec.clear_auto_repeat();
    spec.clear_repeat();
    spec.set_profile_repeat(std::max(spec.profile_repeat(), kLeastProfilePairs));
    return spec;
  }
  // A night's own count is for a median, and may be too few for a verdict.
  v1::AutoRepeat& range = *spec.mutable_auto_repeat();
  range.set_min(std::max(range.min(), spec::kAutoRepeatMin));
  if (range.max() < 2 * spec::kAutoRepeatMin) {
    range.set_max(spec::kAutoRepeatMax);
    range.set_budget_grows(range.budget_ms() == 0);
    if (range.budget_grows()) range.set_budget_ms(spec::kDefaultBudgetMs);
  }
  spec.set_repeat(range.max());
  return spec;
}

v1::CaseSpec SpecOfTrial(const disk::InquiryRecord& record) {
  const stats::Move move = stats::NextMove(SearchOf(record));
  v1::CaseSpec spec = PairCommits(SpecOfSubject(record, 0), record.commits(move.baseline).hash(),
                                  record.commits(move.candidate).hash());
  KeepToBenchmarks(record.inquiry(), {0}, spec);
  if (move.kind == stats::Move::kCheck) {
    spec.mutable_compare()->set_tolerance(move.tolerance);
    for (v1::MetricRule& rule : *spec.mutable_metrics()) rule.clear_tolerance();
  } else if (IsJudgedByProfile(spec)) {
    spec.set_profile_repeat(move.pairs);
  } else {
    spec.clear_auto_repeat();
    spec.set_repeat(move.pairs);
    spec.clear_profile_repeat();
  }
  return spec;
}

}  // namespace

std::string RequestIdOf(const disk::InquiryRecord& record) {
  return absl::StrCat("inquiry-", record.inquiry().id(), "-", record.step());
}

absl::StatusOr<Submission> MakeInquiryJob(const disk::InquiryRecord& record) {
  const v1::Inquiry& inquiry = record.inquiry();
  const bool reproducing = inquiry.phase() == v1::Inquiry::PHASE_REPRODUCING;
  Submission submission{.request_id = RequestIdOf(record), .definition = record.definition()};
  v1::Job& job = submission.job;
  job.set_user(inquiry.user());
  job.set_name(inquiry.name());
  job.set_priority(record.priority());
  *job.mutable_secrets() = record.secrets();
  job.set_origin_kind(reproducing && inquiry.night_job_id() != 0 ? v1::ORIGIN_CONFIRM
                                                                 : v1::ORIGIN_BISECT);
  job.set_parent_id(inquiry.job_ids().empty() ? inquiry.night_job_id() : inquiry.job_ids(0));
  if (!record.source().manifest().empty()) *job.mutable_source() = record.source();
  if (!reproducing) {
    RETURN_IF_ERROR(AddCase(submission, 1, SpecOfTrial(record)));
    return submission;
  }
  std::map<int, std::vector<int>> cases;
  for (int i = 0; i < record.recipes_size(); ++i) cases[CaseNumberOf(record, i)].push_back(i);
  for (const auto& [number, places] : cases) {
    const v1::Subject& subject = inquiry.subjects(places[0]);
    v1::CaseSpec spec = SpecOfSubject(record, places[0]);
    if (!subject.bad_commit().empty()) {
      spec = PairCommits(spec, subject.good_commit(), subject.bad_commit());
      spec.set_gated_comparisons(std::ssize(cases));
      KeepToBenchmarks(inquiry, places, spec);
    }
    RETURN_IF_ERROR(AddCase(submission, number, spec));
  }
  return submission;
}

}  // namespace benchlane::server
