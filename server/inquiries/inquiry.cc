#include "server/inquiries/inquiry.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "lib/base/text.h"
#include "server/alerts/messages.h"
#include "server/inquiries/measurement.h"
#include "server/schedules/suspicion.h"

namespace benchlane::server {
namespace {

using Inquiry = v1::Inquiry;
using Move = stats::Move;

// How often a job that says nothing of the commits is tried again.
constexpr int kMostSetbacks = 2;
constexpr int kCandidatesKept = 20;

void AddTrial(int baseline, int candidate, const PairedRuns& runs, bool is_check,
              disk::InquiryRecord& record) {
  disk::InquiryRecord::Trial& trial = *record.add_trials();
  trial.set_baseline(baseline);
  trial.set_candidate(candidate);
  trial.mutable_log_ratios()->Assign(runs.log_ratios.begin(), runs.log_ratios.end());
  trial.set_is_check(is_check);
  trial.set_significant(stats::ShowsAChange(runs.comparison));
}

void SetKernels(const v1::Case& item, const InquiryJob& finished, Inquiry& inquiry) {
  const std::vector<std::string> lines = ChangedKernels(item, finished.profiles);
  if (!lines.empty()) inquiry.mutable_kernels()->Assign(lines.begin(), lines.end());
}

void SetBack(const std::string& problem, disk::InquiryRecord& record) {
  record.set_setbacks(record.setbacks() + 1);
  if (record.setbacks() > kMostSetbacks) {
    EndInquiry(Inquiry::PHASE_FAILED, problem, *record.mutable_inquiry());
  }
}

void ConcludeSearch(const Move& move, disk::InquiryRecord& record) {
  Inquiry& inquiry = *record.mutable_inquiry();
  const bool located = move.kind == Move::kFound || move.kind == Move::kSpread;
  const int first = located ? move.baseline + 1 : 1;
  const int last = located ? move.candidate : inquiry.commits();
  inquiry.set_candidate_count(last - first + 1);
  for (int place = first; place <= last; ++place) {
    if (std::min(place - first, last - place) < kCandidatesKept / 2) {
      *inquiry.add_candidates() = record.commits(place);
    }
  }
  if (located) inquiry.set_probability(move.probability);
  const bool named = move.kind == Move::kFound && first == last;
  if (named) {
    *inquiry.mutable_culprit() = record.commits(last);
    inquiry.set_culprit_ratio(move.ratio);
  }
  EndInquiry(named ? Inquiry::PHASE_FOUND : Inquiry::PHASE_NARROWED, DescribeMove(move, record),
             inquiry);
}

void PlanTrial(disk::InquiryRecord& record) {
  const Move move = stats::NextMove(SearchOf(record));
  if (move.kind > Move::kCheck) return ConcludeSearch(move, record);
  record.mutable_pending()->set_baseline(move.baseline);
  record.mutable_pending()->set_candidate(move.candidate);
  Inquiry& inquiry = *record.mutable_inquiry();
  inquiry.set_phase(move.kind == Move::kCheck ? Inquiry::PHASE_CHECKING : Inquiry::PHASE_SEARCHING);
  inquiry.set_summary(DescribeMove(move, record));
}

// With no commits to pair, the night is run again and held to the same rule.
PairedRuns JudgeRerun(const CaseResults& measured, const disk::InquiryRecord::Recipe& recipe,
                      v1::Subject& subject) {
  const v1::Result* result = measured.Find(0, subject.metric());
  if (result == nullptr || result->disturbed()) {
    return {result == nullptr ? "the second run gave no result: " + measured.item.reason()
                              : result->notes(0)};
  }
  const std::vector<double> earlier(recipe.earlier().begin(), recipe.earlier().end());
  subject.set_ratio(result->value() / LevelOf(earlier));
  subject.set_reproduced(
      IsOffLevel(earlier, result->value(), subject.better(), recipe.spec().compare().tolerance()));
  if (!subject.reproduced()) subject.set_reason("a second run was back at the earlier level");
  return {};
}

// A night is confirmed only by a change for the worse; a user's search takes either way.
PairedRuns JudgeEnds(const CaseResults& measured, bool only_worse,
                     disk::InquiryRecord::Recipe& recipe, v1::Subject& subject) {
  if (subject.metric().empty()) subject.set_metric(measured.Judged(0));
  PairedRuns runs = ReadPairedRuns(measured, subject.metric());
  if (!runs.problem.empty()) return runs;
  const stats::Comparison& found = runs.comparison;
  const double tolerance = measured.item.spec().compare().tolerance();
  subject.set_unit(measured.Find(0, subject.metric())->unit());
  subject.set_better(measured.Find(0, subject.metric())->better());
  subject.set_ratio(found.ratio);
  if (found.interval) {
    subject.set_low(found.interval->low);
    subject.set_high(found.interval->high);
  }
  subject.set_reproduced(stats::ShowsAChange(found) &&
                         (!only_worse || Worsening(found.ratio, subject.better()) > tolerance));
  recipe.set_undecided(!stats::ShowsAChange(found) && found.verdict != stats::Verdict::kSame);
  if (subject.reproduced()) return runs;
  subject.set_reason(!recipe.undecided()
                         ? absl::StrFormat("that is %s the tolerance of %g%%",
                                           only_worse ? "no worse than" : "within", 100 * tolerance)
                         : "the noise is too large to tell them apart");
  return runs;
}

void AbsorbEnds(const InquiryJob& finished,
                absl::FunctionRef<absl::Status(disk::InquiryRecord&)> list_commits,
                disk::InquiryRecord& record) {
  Inquiry& inquiry = *record.mutable_inquiry();
  std::vector<PairedRuns> all;
  for (int i = 0; i < inquiry.subjects_size(); ++i) {
    v1::Subject& subject = *inquiry.mutable_subjects(i);
    subject.clear_reason();
    subject.clear_ratio();
    subject.clear_low();
    subject.clear_high();
    all.push_back(
        subject.bad_commit().empty()
            ? JudgeRerun(finished.cases[i], record.recipes(i), subject)
            : JudgeEnds(finished.cases[i], record.alerts(), *record.mutable_recipes(i), subject));
    if (!all.back().problem.empty()) subject.set_reason(Shorten(all.back().problem, 500));
  }
  // The one that was not measured may be the one that moved.
  const auto unmeasured =
      std::ranges::find_if(all, [](const auto& runs) { return !runs.problem.empty(); });
  if (unmeasured != all.end() &&
      std::ranges::none_of(inquiry.subjects(), &v1::Subject::reproduced)) {
    if (unmeasured->broken_variant < 0) return SetBack(unmeasured->problem, record);
    return EndInquiry(Inquiry::PHASE_FAILED, "both ends must run: " + unmeasured->problem, inquiry);
  }
  record.clear_setbacks();

  std::vector<int> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int i) {
    const v1::Subject& subject = inquiry.subjects(i);
    return std::pair(subject.reproduced(),
                     subject.has_ratio() ? std::abs(std::log(subject.ratio())) : -1);
  });
  const disk::InquiryRecord unsorted = record;
  for (int i = 0; i < std::ssize(order); ++i) {
    *inquiry.mutable_subjects(i) = unsorted.inquiry().subjects(order[i]);
    *record.mutable_recipes(i) = unsorted.recipes(order[i]);
  }
  const v1::Subject& first = inquiry.subjects(0);
  if (!first.reproduced())
    return EndInquiry(Inquiry::PHASE_NOT_REPRODUCED, first.reason(), inquiry);
  if (first.bad_commit().empty()) {
    return EndInquiry(Inquiry::PHASE_CONFIRMED, "there are no two commits to pair", inquiry);
  }
  const v1::Case& item = finished.cases[order[0]].item;
  SetKernels(item, finished, inquiry);
  if (const absl::Status listed = list_commits(record); !listed.ok()) {
    if (!record.recipes(0).good_by_hand()) {
      return EndInquiry(Inquiry::PHASE_CONFIRMED, std::string(listed.message()), inquiry);
    }
    for (v1::Subject& subject : *inquiry.mutable_subjects()) subject.set_reproduced(false);
    return EndInquiry(Inquiry::PHASE_NOT_REPRODUCED,
                      "but that was a job run by hand, and on another branch", inquiry);
  }
  // Between neighbours, this was the check already.
  if (!record.bisect() && inquiry.commits() > 1) {
    return EndInquiry(Inquiry::PHASE_CONFIRMED, Count(inquiry.commits(), "commit") + " lie between",
                      inquiry);
  }
  // The step has this size on this model.
  v1::Resources& resources = *record.mutable_recipes(0)->mutable_spec()->mutable_resources();
  resources.set_vendor(item.devices(0).vendor());
  resources.set_model(item.devices(0).model());
  record.set_resolution(all[order[0]].resolution);
  AddTrial(0, inquiry.commits(), all[order[0]], /*is_check=*/true, record);
  PlanTrial(record);
}

void AbsorbTrial(const InquiryJob& finished, disk::InquiryRecord& record) {
  Inquiry& inquiry = *record.mutable_inquiry();
  const PairedRuns runs = ReadPairedRuns(finished.cases[0], inquiry.subjects(0).metric());
  const int baseline = record.pending().baseline();
  const int candidate = record.pending().candidate();
  if (runs.problem.empty()) {
    const bool is_check = inquiry.phase() == Inquiry::PHASE_CHECKING;
    AddTrial(baseline, candidate, runs, is_check, record);
    if (is_check && stats::ShowsAChange(runs.comparison)) {
      SetKernels(finished.cases[0].item, finished, inquiry);
    }
  } else {
    const int broken = runs.broken_variant == 0 ? baseline : candidate;
    // Both ends have run before, so their failure says nothing of a commit.
    if (runs.broken_variant < 0 || broken == 0 || broken == inquiry.commits()) {
      return SetBack(runs.problem, record);
    }
    record.add_unusable(broken);
    inquiry.set_skipped(record.unusable_size());
  }
  record.clear_setbacks();
  PlanTrial(record);
}

}  // namespace

void AbsorbJob(const InquiryJob& finished,
               absl::FunctionRef<absl::Status(disk::InquiryRecord&)> list_commits,
               disk::InquiryRecord& record) {
  record.set_step(record.step() + 1);
  if (finished.job.cancelling()) {
    EndInquiry(Inquiry::PHASE_CANCELLED, absl::StrCat("job ", finished.job.id(), " was cancelled"),
               *record.mutable_inquiry());
  } else if (record.inquiry().phase() == Inquiry::PHASE_REPRODUCING) {
    AbsorbEnds(finished, list_commits, record);
  } else {
    AbsorbTrial(finished, record);
  }
}

void EndInquiry(Inquiry::Phase phase, const std::string& remark, Inquiry& inquiry) {
  inquiry.set_phase(phase);
  const v1::Subject& first = inquiry.subjects(0);
  inquiry.set_summary(
      Shorten(first.has_ratio() ? DescribeSubject(first) + "; " + remark : remark, 2000));
}

stats::CommitSearch SearchOf(const disk::InquiryRecord& record) {
  stats::CommitSearch search{
      {}, {record.unusable().begin(), record.unusable().end()}, record.resolution()};
  for (const disk::InquiryRecord::Trial& trial : record.trials()) {
    search.trials.push_back({trial.baseline(),
                             trial.candidate(),
                             {trial.log_ratios().begin(), trial.log_ratios().end()},
                             trial.is_check(),
                             trial.significant()});
  }
  return search;
}

}  // namespace benchlane::server
