#include "server/inquiries/start.h"

#include <cmath>
#include <map>

#include "db/cases.h"
#include "db/jobs.h"
#include "db/remarks.h"
#include "db/results.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/load/load.h"
#include "lib/metrics/name_glob.h"
#include "lib/metrics/names.h"
#include "lib/source/git.h"
#include "lib/spec/git_source.h"
#include "lib/spec/job.h"
#include "lib/spec/secrets.h"
#include "lib/verdict/counts.h"
#include "lib/verdict/duet.h"
#include "lib/verdict/question.h"
#include "server/history/marks.h"
#include "server/inquiries/inquiry.h"
#include "server/schedules/creep.h"
#include "server/verdicts/stored_jobs.h"

namespace benchlane::server {
namespace {

using Recipe = disk::InquiryRecord::Recipe;
using Inquired = std::pair<v1::Subject, Recipe>;

// Where there are no two commits to pair, this many stand in for the good one.
constexpr size_t kNightsForALevel = 3;

Inquired InquireInto(const v1::CaseSpec& spec, int variant) {
  Inquired inquired;
  auto& [subject, recipe] = inquired;
  *subject.mutable_params() = spec.params();
  subject.set_variant(spec.variants(variant).name());
  v1::CaseSpec& own = *recipe.mutable_spec() = spec;
  own.clear_variants();
  own.clear_parity();
  // A search follows the first metric. Where that may be absent, the runs decide which is first.
  const std::string first = verdict::AskedMetrics(spec).front();
  const v1::MetricRule* rule = metrics::RuleOf(spec.metrics(), first);
  if (!metrics::IsGlob(first) && (rule == nullptr || !rule->optional()))
    own.mutable_compare()->mutable_metrics()->Assign(&first, &first + 1);
  *own.add_variants() = spec.variants(variant);
  return inquired;
}

void AddSubject(const Inquired& inquired, disk::InquiryRecord& record) {
  *record.mutable_inquiry()->add_subjects() = inquired.first;
  *record.add_recipes() = inquired.second;
}

std::pair<facts::Facts, facts::Facts> FactsOfNights(db::Connection& db, int64_t good_point_id,
                                                    int64_t bad_point_id) {
  const v1::Series series = db::SeriesOfPoint(db, bad_point_id).value_or(v1::Series());
  const auto facts_of = [&](int64_t point_id) {
    db::StoredPoint stored;
    stored.point.set_id(point_id);
    return FactsOfPoint(db, series, db::WholePoint(db, stored));
  };
  return {facts_of(good_point_id), facts_of(bad_point_id)};
}

// Whether one of the last few nights made most of the suspected change.
bool IsNewStep(const db::Trend& trend, const Suspicion& suspicion, v1::Better better,
               double tolerance) {
  const auto good = std::ranges::find(trend.points, suspicion.good.id, &db::TrendPoint::id);
  return trend.points.end() - good <= static_cast<int>(kNightsForALevel) + 1 &&
         Worsening(trend.points.back().value / suspicion.good.value, better) > tolerance;
}

// Adds one of the night's results to `suspects`, by how much worse it is, if it is suspect.
void ExamineResult(db::Connection& db, const v1::Case& night, int variant, const v1::Result& result,
                   const Anchor& anchor,
                   std::multimap<double, Inquired, std::greater<>>& suspects) {
  if (result.better() == v1::BETTER_UNSPECIFIED) return;
  const v1::CaseSpec& spec = night.spec();
  const db::Trend trend = db::TrendUpTo(db, night.id(), result);
  const double tolerance = verdict::ToleranceOf(spec, result.metric());
  const bool has_git = spec.variants(variant).has_git();
  std::optional<Suspicion> suspicion =
      FindSuspicion(trend, result.better(), tolerance, has_git ? 1 : kNightsForALevel,
                    verdict::IsCount(spec, result));
  std::optional<Creep> creep =
      FindCreep(trend, {anchor.name, anchor.job_id, has_git ? anchor.commit : ""}, result.better(),
                tolerance);
  // Creep also takes a night off its level, but the pair that is chosen for a step would not show
  // it.
  if (creep && suspicion && !creep->gradual &&
      (suspicion->detected || IsNewStep(trend, *suspicion, result.better(), tolerance)))
    creep.reset();
  if (creep) suspicion = creep->suspicion;
  if (!suspicion) return;

  Inquired inquired = InquireInto(spec, variant);
  auto& [subject, recipe] = inquired;
  subject.set_metric(result.metric());
  *subject.mutable_params() = result.params();
  *subject.mutable_labels() = result.labels();
  if (creep) {
    subject.set_since(creep->since);
    subject.set_gradual(creep->gradual);
  }
  const int64_t bad_id = trend.points.back().id;
  const auto [before, after] =
      FactsOfNights(db, suspicion->good.id == 0 ? bad_id : suspicion->good.id, bad_id);
  for (std::string& mark : MarksBetween(before, after)) subject.add_marks(std::move(mark));
  subject.set_unit(result.unit());
  subject.set_better(result.better());
  recipe.set_series_id(trend.series_id);
  recipe.set_good_point_id(suspicion->good.id);
  recipe.set_good_by_hand(!suspicion->good.scheduled);
  recipe.set_bad_point_id(bad_id);
  // The series is of this model.
  v1::Resources& resources = *recipe.mutable_spec()->mutable_resources();
  resources.set_vendor(night.devices(0).vendor());
  resources.set_model(night.devices(0).model());
  const double worsening = Worsening(suspicion->ratio, result.better());
  const bool has_commits = has_git && source::IsCommitHash(suspicion->good.commit);
  // No pair would show that a commit differs from itself.
  if (const std::string& bad = spec.variants(variant).source().commit();
      has_commits && bad != suspicion->good.commit) {
    v1::Subject& paired = suspects.emplace(worsening, inquired)->second.first;
    paired.set_good_commit(suspicion->good.commit);
    paired.set_bad_commit(bad);
  }
  // Both commits of a pair meet tonight's software, so only the earlier level shows what that cost.
  if (has_commits ? !facts::DescribeSoftware(facts::Diff(before, after)).empty()
                  : suspicion->earlier.size() >= kNightsForALevel) {
    recipe.mutable_earlier()->Assign(suspicion->earlier.begin(), suspicion->earlier.end());
    suspects.emplace(worsening, std::move(inquired));
  }
}

Anchor AnchorOf(db::Connection& db, const v1::Schedule& schedule) {
  if (!schedule.anchor_commit().empty()) return {schedule.anchor(), 0, schedule.anchor_commit()};
  const std::optional<db::Tag> tag = db::FindTag(db, schedule.anchor());
  if (!tag) return {};
  const v1::Source source = db::GetJob(db, tag->job_id).value_or(v1::Job()).source();
  return {tag->name, tag->job_id, source.dirty() ? "" : source.commit()};
}

}  // namespace

std::optional<disk::InquiryRecord> OpenForNight(db::Connection& db, const v1::Schedule& schedule,
                                                const v1::Job& night) {
  std::multimap<double, Inquired, std::greater<>> suspects;
  const absl::StatusOr<verdict::JobData> data = ReadJobData(db, night.id());
  if (!data.ok()) return std::nullopt;
  const Anchor anchor = AnchorOf(db, schedule);
  for (const v1::Case& item : data->cases()) {
    for (int variant = 0; verdict::Side & side : data->SidesOf(item)) {
      for (const std::string& metric : side.JudgedMetrics()) {
        for (const auto& [labels, result] : side.results[metric])
          ExamineResult(db, item, variant, *result, anchor, suspects);
      }
      ++variant;
    }
  }
  if (suspects.empty()) return std::nullopt;
  disk::InquiryRecord record;
  // The benchmarks of one suite are measured together.
  std::map<std::string, int> cases;
  for (auto& [worsening, inquired] : suspects) {
    auto& [subject, recipe] = inquired;
    const std::string key = absl::StrCat(recipe.spec().SerializeAsString(), subject.metric(), " ",
                                         subject.good_commit());
    const bool shares = cases.contains(key);
    if (record.recipes_size() == kMaxSubjects || (!shares && cases.size() == kMaxInquiryCases))
      continue;
    recipe.set_case_number(cases.emplace(key, cases.size() + 1).first->second);
    if (shares) recipe.clear_spec();
    AddSubject(inquired, record);
  }
  v1::Inquiry& inquiry = *record.mutable_inquiry();
  inquiry.set_name(night.name());
  inquiry.set_user(night.user());
  inquiry.set_night_job_id(night.id());
  *record.mutable_definition() = db::GetDefinition(db, night.id());
  *record.mutable_source() = night.source();
  *record.mutable_secrets() = night.secrets();
  record.set_priority(night.priority());
  record.set_bisect(schedule.bisect());
  record.set_alerts(true);
  record.set_alert_failures(schedule.alert_failures());
  *record.mutable_webhooks() = schedule.webhooks();
  return record;
}

std::vector<v1::Result> NewlyFailedBenchmarks(db::Connection& db, const v1::Job& night) {
  v1::ListResultsRequest request;
  request.set_job_id(night.id());
  std::vector<v1::Result> results = db::AllResults(db, request);
  std::map<int64_t, int64_t> case_ids = db::CaseIdsByNumber(db, night.id());
  std::vector<v1::Result> failed;
  for (v1::Result& result : results) {
    const bool misses_slo = result.metric() == metrics::kSloThroughput && result.value() == 0;
    if (misses_slo)
      metrics::AddDoubt(metrics::MakeDoubt(v1::Doubt::KIND_FAILED, "met the SLO at no load"),
                        result);
    const v1::Doubt* mishap = metrics::MishapAmong(result.doubts());
    if (mishap == nullptr || mishap->kind() != v1::Doubt::KIND_FAILED) continue;
    const int64_t case_id = case_ids[result.case_number()];
    // A search is meant to go too far.
    if (!misses_slo && metrics::LoadOf(db::GetCaseSpec(db, case_id)).search()) continue;
    const auto points = db::TrendUpTo(db, case_id, result).points;
    const double before = points.size() > 1 ? points[points.size() - 2].value : 1;
    if (!points.empty() && !(misses_slo ? before == 0 : std::isnan(before)))
      failed.push_back(std::move(result));
  }
  return failed;
}

absl::StatusOr<disk::InquiryRecord> OpenForUser(const std::string& user,
                                                const v1::StartBisectRequest& request,
                                                Mirrors& mirrors, const Abandoned& abandoned) {
  RETURN_IF_ERROR(spec::CheckGitRef({"--good"}, request.good()));
  RETURN_IF_ERROR(spec::CheckGitRef({"--bad"}, request.bad()));
  disk::InquiryRecord record;
  std::string url;
  const auto take = [&](const v1::CaseSpec& spec) -> absl::Status {
    for (int variant = 0; variant < spec.variants_size(); ++variant) {
      const std::string& own = spec.variants(variant).git().url();
      if (own.empty() || (!url.empty() && own != url)) {
        return Invalid("a bisect needs one git repository as the job's source: {git: URL}");
      }
      if (record.recipes_size() == kMaxInquiryCases) {
        return Invalid("a bisect measures at most ", kMaxInquiryCases,
                       " cases and variants; pick the one that moved with --set");
      }
      url = own;
      Inquired inquired = InquireInto(spec, variant);
      if (!request.benchmark().empty()) {
        if (spec.formats().empty())
          return Invalid("--benchmark is for a job with a harness's preset or a format");
        metrics::AppendLabels({{metrics::kBenchmark, request.benchmark()}},
                              *inquired.first.mutable_labels());
      }
      if (spec.compare().duet()) RETURN_IF_ERROR(verdict::CheckSuitsADuet(inquired.second.spec()));
      AddSubject(inquired, record);
    }
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const spec::JobOutline outline,
                   spec::ExpandJob(request.job().definition(), take));
  RETURN_IF_ERROR(spec::CheckSecretValues(outline.secrets, request.job().secrets(),
                                          request.job().definition()));
  *record.mutable_secrets() = outline.secrets;
  ASSIGN_OR_RETURN(const auto commits,
                   mirrors.CommitsBetween(url, request.good(), request.bad(), abandoned));
  ASSIGN_OR_RETURN(const source::InertChanges changes,
                   mirrors.For(abandoned).compare(url, commits.front().hash, commits.back().hash));
  v1::Checkout checkout = request.job().definition().checkout();
  checkout.set_natives_differ(!changes.native_sources.empty());
  for (Recipe& recipe : *record.mutable_recipes()) {
    RETURN_IF_ERROR(source::CheckChangesTakeEffect(
        changes, recipe.spec().variants(0), {"", request.job().definition().start_in()}, {}));
    KeepToOwnCode(checkout, *recipe.mutable_spec());
  }
  SetCommits(commits, record);
  v1::Inquiry& inquiry = *record.mutable_inquiry();
  for (v1::Subject& subject : *inquiry.mutable_subjects()) {
    subject.set_good_commit(commits.front().hash);
    subject.set_bad_commit(commits.back().hash);
  }
  inquiry.set_name(outline.name);
  inquiry.set_user(user);
  *record.mutable_definition() = request.job().definition();
  record.set_priority(outline.priority);
  record.set_bisect(true);
  return record;
}

}  // namespace benchlane::server
