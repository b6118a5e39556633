#include "server/inquiries/inquiry.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "lib/base/text.h"
#include "lib/metrics/contention.h"
#include "lib/metrics/doubts.h"
#include "lib/verdict/counts.h"
#include "lib/verdict/question.h"
#include "lib/verdict/rows.h"
#include "server/alerts/messages.h"
#include "server/inquiries/measurement.h"
#include "server/inquiries/start.h"
#include "server/schedules/suspicion.h"

namespace benchlane::server {
namespace {

using Inquiry = v1::Inquiry;
using Move = stats::Move;

// How often a job that says nothing of the commits is tried again.
constexpr int kMostSetbacks = 2;
constexpr int kCandidatesKept = 20;
// Stands in the search for the logarithm of a step from or to 0. It is finite, and its exponential
// is infinity or 0 again.
constexpr double kEndlessStep = 1000;

void AddTrial(int baseline, int candidate, const PairedRuns& runs, bool is_check,
              disk::InquiryRecord& record) {
  disk::InquiryRecord::Trial& trial = *record.add_trials();
  trial.set_baseline(baseline);
  trial.set_candidate(candidate);
  for (int i = 0; i < runs.row.side().samples_size(); ++i) {
    const double ratio =
        verdict::RatioOf(runs.row.side().samples(i), runs.row.baseline().samples(i));
    trial.add_log_ratios(std::clamp(std::log(ratio), -kEndlessStep, kEndlessStep));
  }
  trial.set_is_check(is_check);
  trial.set_significant(verdict::ShowsAChange(runs.row));
}

void SetKernels(const v1::Case& item, const InquiryJob& finished, Inquiry& inquiry) {
  const std::vector<std::string> lines = ChangedKernels(item, finished.profiles);
  if (!lines.empty()) inquiry.mutable_kernels()->Assign(lines.begin(), lines.end());
}

void SetBack(const PairedRuns& runs, disk::InquiryRecord& record) {
  // What a duet cannot judge, plain pairs can.
  for (disk::InquiryRecord::Recipe& recipe : *record.mutable_recipes()) {
    if (recipe.has_spec() && runs.row.duet() &&
        runs.row.pairing().side().state() == v1::STATE_SUCCEEDED)
      recipe.mutable_spec()->mutable_compare()->clear_duet();
  }
  record.set_setbacks(record.setbacks() + 1);
  if (record.setbacks() > kMostSetbacks) {
    EndInquiry(Inquiry::PHASE_FAILED, runs.problem, *record.mutable_inquiry());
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
PairedRuns JudgeRerun(const verdict::Side& rerun, double tolerance,
                      disk::InquiryRecord::Recipe& recipe, v1::Subject& subject) {
  const v1::Result* result = rerun.Find(subject.metric(), metrics::LabelsOf(subject.labels()));
  if (result == nullptr) return {"the second run gave no result: " + rerun.item->reason()};
  if (const v1::Doubt* mishap = metrics::MishapAmong(result->doubts()))
    return {"in the second run it " + mishap->text()};
  if (const std::string doubt = WhyUntrusted(result->doubts()); !doubt.empty()) return {doubt};
  const std::vector<double> earlier(recipe.earlier().begin(), recipe.earlier().end());
  subject.set_ratio(verdict::RatioOf(result->value(), LevelOf(earlier)));
  const auto is_off = [&](double value) {
    return IsOffLevel(earlier, value, subject.better(), tolerance);
  };
  subject.set_reproduced(
      is_off(result->value() / metrics::ContentionFactor(metrics::ContentionReach(result->doubts()),
                                                         subject.better() == v1::BETTER_HIGHER)));
  recipe.set_undecided(!subject.reproduced() && is_off(result->value()));
  if (!subject.reproduced()) {
    subject.set_reason(recipe.undecided()
                           ? "a second run waited for CPUs that others had, which could explain it"
                           : "a second run was back at the earlier level");
  }
  return {};
}

// A night is confirmed only by a change for the worse; a user's search takes either way.
PairedRuns JudgeEnds(const std::vector<v1::VerdictRow>& ends, bool only_worse,
                     disk::InquiryRecord::Recipe& recipe, v1::Subject& subject) {
  PairedRuns runs = ReadPairedRuns(ends, subject);
  const v1::VerdictRow& found = runs.row;
  if (!runs.problem.empty()) return runs;
  subject.set_metric(found.metric());
  *subject.mutable_params() = found.pairing().params();
  *subject.mutable_labels() = found.pairing().labels();
  subject.set_unit(found.unit());
  subject.set_better(found.better());
  subject.set_ratio(found.ratio());
  if (found.has_low()) {
    subject.set_low(found.low());
    subject.set_high(found.high());
  }
  const double tolerance = found.tolerance();
  subject.set_reproduced(verdict::ShowsAChange(found) &&
                         (!only_worse || Worsening(found.ratio(), found.better()) > tolerance));
  recipe.set_undecided(!verdict::ShowsAChange(found) && found.verdict() != v1::VERDICT_SAME);
  if (subject.reproduced()) return runs;
  subject.set_reason(!recipe.undecided()
                         ? absl::StrFormat("that is %s the tolerance of %g%%",
                                           only_worse ? "no worse than" : "within", 100 * tolerance)
                         : "the noise is too large to tell them apart");
  return runs;
}

// A user's search of a suite also shows the other benchmarks that moved or failed.
void AddOtherBenchmarks(const std::vector<v1::VerdictRow>& rows, int place,
                        std::vector<PairedRuns>& all, disk::InquiryRecord& record) {
  const v1::Subject chosen = record.inquiry().subjects(place);
  for (const v1::VerdictRow& row : rows) {
    if (record.recipes_size() == kMaxSubjects || row.pairing().labels().empty() ||
        metrics::LabelsOf(row.pairing().labels()) == metrics::LabelsOf(chosen.labels()) ||
        !(verdict::ShowsAChange(row) || row.verdict() == v1::VERDICT_NEWLY_FAILED)) {
      continue;
    }
    v1::Subject& subject = *record.mutable_inquiry()->add_subjects();
    subject.set_variant(chosen.variant());
    subject.set_metric(row.metric());
    subject.set_good_commit(chosen.good_commit());
    subject.set_bad_commit(chosen.bad_commit());
    *subject.mutable_params() = row.pairing().params();
    *subject.mutable_labels() = row.pairing().labels();
    disk::InquiryRecord::Recipe& recipe = *record.add_recipes();
    recipe.set_case_number(CaseNumberOf(record, place));
    all.push_back(JudgeEnds({row}, /*only_worse=*/false, recipe, subject));
    if (!all.back().problem.empty()) subject.set_reason(Shorten(all.back().problem, 500));
  }
}

// Empty while the commits are not known.
std::optional<absl::Status> EnsureCommits(CommitLister list_commits, disk::InquiryRecord& record) {
  if (!record.commits().empty()) return absl::OkStatus();
  const std::optional<CommitList> commits =
      list_commits(record.recipes(0).spec().variants(0).git().url(), record.inquiry().subjects(0));
  if (!commits) return std::nullopt;
  if (commits->ok()) SetCommits(**commits, record);
  return commits->status();
}

// Sets `waits` if it cannot go on without the commits.
void AbsorbEnds(const InquiryJob& finished, CommitLister list_commits, bool& waits,
                disk::InquiryRecord& record) {
  Inquiry& inquiry = *record.mutable_inquiry();
  std::vector<std::vector<verdict::Side>> sides;
  std::vector<std::vector<v1::VerdictRow>> rows;
  for (const v1::Case& item : finished.data.cases())
    rows.push_back(JudgeCommits(sides.emplace_back(finished.data.SidesOf(item))));
  std::vector<PairedRuns> all;
  for (int i = 0; i < inquiry.subjects_size(); ++i) {
    v1::Subject& subject = *inquiry.mutable_subjects(i);
    subject.clear_reason();
    subject.clear_ratio();
    subject.clear_low();
    subject.clear_high();
    const int own = CaseNumberOf(record, i) - 1;
    all.push_back(subject.bad_commit().empty()
                      ? JudgeRerun(sides[own][0],
                                   verdict::ToleranceOf(SpecOfRecipe(record, i), subject.metric()),
                                   *record.mutable_recipes(i), subject)
                      : JudgeEnds(rows[own], record.alerts(), *record.mutable_recipes(i), subject));
    if (!all.back().problem.empty()) subject.set_reason(Shorten(all.back().problem, 500));
  }
  // The one that was not measured may be the one that moved.
  const auto unmeasured =
      std::ranges::find_if(all, [](const auto& runs) { return !runs.problem.empty(); });
  if (unmeasured != all.end() &&
      std::ranges::none_of(inquiry.subjects(), &v1::Subject::reproduced)) {
    if (unmeasured->broken_variant < 0) return SetBack(*unmeasured, record);
    return EndInquiry(Inquiry::PHASE_FAILED, "both ends must run: " + unmeasured->problem, inquiry);
  }
  record.clear_setbacks();
  for (int i = 0, count = inquiry.subjects_size(); i < count && !record.alerts(); ++i)
    AddOtherBenchmarks(rows[CaseNumberOf(record, i) - 1], i, all, record);

  std::vector<int> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int i) {
    const v1::Subject& subject = inquiry.subjects(i);
    return std::tuple(subject.reproduced(), !subject.bad_commit().empty(),
                      subject.labels().empty() ||
                          (subject.has_ratio() && Worsening(subject.ratio(), subject.better()) > 0),
                      subject.has_ratio() ? std::abs(std::log(subject.ratio())) : -1);
  });
  const disk::InquiryRecord unsorted = record;
  for (int i = 0; i < std::ssize(order); ++i) {
    *inquiry.mutable_subjects(i) = unsorted.inquiry().subjects(order[i]);
    *record.mutable_recipes(i) = unsorted.recipes(order[i]);
    record.mutable_recipes(i)->set_case_number(CaseNumberOf(unsorted, order[i]));
  }
  *record.mutable_recipes(0)->mutable_spec() = SpecOfRecipe(unsorted, order[0]);
  const v1::Subject& first = inquiry.subjects(0);
  if (!first.reproduced())
    return EndInquiry(Inquiry::PHASE_NOT_REPRODUCED, first.reason(), inquiry);
  if (first.bad_commit().empty()) {
    return EndInquiry(Inquiry::PHASE_CONFIRMED,
                      record.recipes(0).spec().variants(0).has_git()
                          ? "its commits do not explain that"
                          : "there are no two commits to pair",
                      inquiry);
  }
  const v1::Case& item = finished.data.cases()[CaseNumberOf(record, 0) - 1];
  SetKernels(item, finished, inquiry);
  const std::optional<absl::Status> listed = EnsureCommits(list_commits, record);
  waits = !listed;
  if (waits) return;
  if (!listed->ok()) {
    if (!record.recipes(0).good_by_hand()) {
      return EndInquiry(Inquiry::PHASE_CONFIRMED, std::string(listed->message()), inquiry);
    }
    for (v1::Subject& subject : *inquiry.mutable_subjects()) subject.set_reproduced(false);
    return EndInquiry(Inquiry::PHASE_NOT_REPRODUCED,
                      "but that was a job run by hand, and on another branch", inquiry);
  }
  if (first.gradual() && inquiry.commits() > 1) {
    return EndInquiry(Inquiry::PHASE_CONFIRMED,
                      absl::StrCat("it crept in over ", inquiry.commits(), " commits"), inquiry);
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
  const v1::VerdictRow& ends = all[order[0]].row;
  record.set_resolution(ends.tick() == 0 ? 0 : ends.tick() / ends.baseline().mean());
  AddTrial(0, inquiry.commits(), all[order[0]], /*is_check=*/true, record);
  PlanTrial(record);
}

void AbsorbTrial(const InquiryJob& finished, disk::InquiryRecord& record) {
  Inquiry& inquiry = *record.mutable_inquiry();
  const v1::Case& item = finished.data.cases()[0];
  const PairedRuns runs =
      ReadPairedRuns(JudgeCommits(finished.data.SidesOf(item)), inquiry.subjects(0));
  const int baseline = record.pending().baseline();
  const int candidate = record.pending().candidate();
  if (runs.problem.empty()) {
    const bool is_check = inquiry.phase() == Inquiry::PHASE_CHECKING;
    AddTrial(baseline, candidate, runs, is_check, record);
    if (is_check && verdict::ShowsAChange(runs.row)) {
      SetKernels(item, finished, inquiry);
    }
  } else {
    const int broken = runs.broken_variant == 0 ? baseline : candidate;
    // Both ends have run before, so their failure says nothing of a commit.
    if (runs.broken_variant < 0 || broken == 0 || broken == inquiry.commits()) {
      return SetBack(runs, record);
    }
    record.add_unusable(broken);
    inquiry.set_skipped(record.unusable_size());
  }
  record.clear_setbacks();
  PlanTrial(record);
}

}  // namespace

bool AbsorbJob(const InquiryJob& finished, CommitLister list_commits, disk::InquiryRecord& record) {
  disk::InquiryRecord next = record;
  bool waits = false;
  next.set_step(next.step() + 1);
  if (finished.job.cancelling()) {
    EndInquiry(Inquiry::PHASE_CANCELLED, absl::StrCat("job ", finished.job.id(), " was cancelled"),
               *next.mutable_inquiry());
  } else if (next.inquiry().phase() == Inquiry::PHASE_REPRODUCING) {
    AbsorbEnds(finished, list_commits, waits, next);
  } else {
    AbsorbTrial(finished, next);
  }
  if (!waits) record = std::move(next);
  return !waits;
}

int CaseNumberOf(const disk::InquiryRecord& record, int place) {
  const int number = record.recipes(place).case_number();
  return number == 0 ? place + 1 : number;
}

const v1::CaseSpec& SpecOfRecipe(const disk::InquiryRecord& record, int place) {
  for (int i = 0; i < record.recipes_size(); ++i) {
    if (record.recipes(i).has_spec() && CaseNumberOf(record, i) == CaseNumberOf(record, place))
      return record.recipes(i).spec();
  }
  return record.recipes(place).spec();
}

void SetCommits(const std::vector<source::CommitLine>& lines, disk::InquiryRecord& record) {
  record.clear_commits();
  for (const source::CommitLine& line : lines) {
    v1::Commit& commit = *record.add_commits();
    commit.set_hash(line.hash);
    commit.set_author(line.author);
    commit.set_subject(line.subject);
  }
  record.mutable_inquiry()->set_commits(record.commits_size() - 1);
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
