#include "server/ingest/reparse.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "db/jobs.h"
#include "db/page.h"
#include "db/results.h"
#include "db/tokens.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/name_glob.h"
#include "lib/spec/new_metrics.h"
#include "lib/verdict/question.h"
#include "lib/verdict/selection.h"
#include "server/coordinator/lane_results.h"
#include "server/coordinator/owner.h"
#include "server/ingest/reparse_attempt.h"
#include "server/scheduling/summary.h"

namespace benchlane::server {
namespace {

constexpr int kCasesInAPage = 200;
// A case's steps wait in memory for its transaction.
constexpr size_t kMaxStepsOfACase = 32'000'000;

// A case under the new rules.
struct Revision {
  std::map<int64_t, std::vector<metrics::MetricValue>> metrics_of_attempt;
  std::vector<v1::Result> results;
  // Set if the case stopped short of its measurements. Its results are then only shown.
  std::string shortfall;
};

absl::Status CheckJobCanBeReparsed(const std::optional<v1::Job>& job, const v1::Token& caller,
                                   int64_t id) {
  if (!job) return NotFound("there is no job ", id);
  RETURN_IF_ERROR(CheckOwner(caller, job->user(), absl::StrCat("job ", id), "read it again"));
  if (job->origin_kind() == v1::ORIGIN_IMPORT)
    return Precondition("job ", id, " was imported, and has no logs");
  if (job->finished_at_ms() == 0) {
    return Precondition("job ", id, " has not finished; wait for it or cancel it first");
  }
  return job->pruned() ? Precondition("the logs of job ", id, " were pruned") : absl::OkStatus();
}

// `optional` must not let a wrong pattern wipe out a value.
absl::Status CheckNothingIsLost(const v1::CaseSpec& spec, const FinishedRun& before,
                                const ReparsedAttempt& after) {
  std::set<std::string> kept;
  for (const metrics::MetricValue& metric : after.metrics) kept.insert(metric.name);
  for (const metrics::MetricValue& metric : before.metrics) {
    const v1::MetricRule* rule = metrics::RuleOf(spec.metrics(), metric.name);
    // A glob may match a figure of the devices, which is not read from any output.
    if (rule == nullptr || rule->hidden() ||
        (rule->name() != metric.name && metrics::IsSideMetric(metric.name)) ||
        kept.contains(metric.name)) {
      continue;
    }
    return Precondition("metric ", Quoted(metric.name),
                        " has a value, and the new rule finds none");
  }
  return absl::OkStatus();
}

// Empty if the case had made all its measured runs.
std::string ShortfallOf(const Lane& lane) {
  const Plan next = PlanNext(lane.spec, lane.runs, {}, lane.record.token);
  const auto* slot = std::get_if<db::RunSlot>(&next);
  if (slot == nullptr || slot->kind == v1::RUN_KIND_PROFILE) return "";
  const int64_t made = std::ranges::count_if(
      lane.runs, [](const FinishedRun& run) { return run.slot.kind == v1::RUN_KIND_MEASURE; });
  if (made == 0) return "it stopped in its warm-up, where the new rules do find their metrics";
  return absl::StrCat("it stopped after ", made, " of ",
                      lane.spec.has_auto_repeat() ? "up to " : "",
                      Count(lane.spec.repeat() * lane.spec.variants_size(), "measured run"),
                      ", so what they gave is shown but not stored");
}

// `lane` has the new rules, and gets the new metrics.
absl::StatusOr<Revision> Revise(DataFolder& data, Uploads& uploads, const v1::Case& item,
                                Lane& lane, const std::vector<db::AttemptRecord>& attempts) {
  Revision revision;
  const FinishedRun last = lane.runs.back();
  const bool has_results =
      item.state() == v1::STATE_SUCCEEDED ||
      (item.state() == v1::STATE_FAILED && last.slot.kind == v1::RUN_KIND_PROFILE);
  if (!has_results && last.state != v1::STATE_FAILED) return revision;

  size_t steps = 0;
  // The last first: if its command failed, the others need no reading.
  for (auto run = lane.runs.rbegin(); run != lane.runs.rend(); ++run) {
    if (run->slot.kind == v1::RUN_KIND_PROFILE) continue;
    if (run->slot.kind == v1::RUN_KIND_WARMUP && run->state == v1::STATE_SUCCEEDED) continue;
    const db::AttemptRecord& attempt = *std::ranges::find_if(attempts, [&](const auto& each) {
      return each.run_id == run->run_id && each.state != v1::STATE_LOST;
    });
    const std::string which = absl::StrCat("run ", run->run_id);
    absl::StatusOr<ReparsedAttempt> reparsed;
    uploads.InBackground([&] { reparsed = ReparseAttempt(data, lane, attempt); });
    RETURN_IF_ERROR(Annotate(reparsed.status(), which));
    if (!reparsed->commands_succeeded) return revision;
    RETURN_IF_ERROR(Annotate(CheckNothingIsLost(lane.spec, *run, *reparsed), which));

    std::erase_if(run->doubts,
                  [](const v1::Doubt& doubt) { return doubt.kind() == v1::Doubt::KIND_READING; });
    if (std::exchange(run->state, v1::STATE_SUCCEEDED) != v1::STATE_SUCCEEDED) {
      run->doubts.insert(
          run->doubts.begin(),
          metrics::MakeDoubt(
              v1::Doubt::KIND_REPARSED,
              which + " failed only for its metrics, which were read later under new rules"));
    }
    run->doubts.insert(run->doubts.end(), reparsed->doubts.begin(), reparsed->doubts.end());
    run->metrics = reparsed->metrics;
    for (metrics::MetricValue& metric : run->metrics)
      steps += std::exchange(metric.steps, {}).size();
    if (steps > kMaxStepsOfACase) {
      return Precondition("its runs have over ", kMaxStepsOfACase,
                          " steps together; read fewer metrics");
    }
    revision.metrics_of_attempt[attempt.attempt_id] = std::move(reparsed->metrics);
  }

  for (const FinishedRun& run : lane.runs) {
    if (const std::string why = WhyUnitsDiffer(lane.runs, run); !why.empty())
      return Precondition(why);
  }
  if (!has_results) revision.shortfall = ShortfallOf(lane);
  revision.results = ResultsOfLane(lane, has_results ? item.state() : v1::STATE_SUCCEEDED);
  for (v1::Result& result : revision.results) {
    result.set_case_number(item.number());
    result.set_finished_at_ms(item.finished_at_ms());
    result.set_agent(item.agent());
    if (revision.shortfall.empty()) continue;
    metrics::AddDoubt(metrics::MakeDoubt(v1::Doubt::KIND_REPARSED,
                                         "not stored: the case did not make all its runs"),
                      result);
  }
  return revision;
}

// New rules must not open a gate by taking away what it judges, or by judging it more loosely.
absl::Status CheckGateKeepsItsMetrics(const v1::CaseSpec& before,
                                      const std::vector<v1::Result>& old_results,
                                      const v1::CaseSpec& after,
                                      const std::vector<v1::Result>& new_results) {
  const auto judged = [](const v1::CaseSpec& spec, const std::vector<v1::Result>& results) {
    verdict::GivenMetrics given;
    for (const v1::Result& result : results)
      given[result.metric()] = {result.better(), result.unit()};
    return verdict::JudgedMetrics(spec, given);
  };
  const std::vector<std::string> kept = judged(after, new_results);
  std::vector<std::string> lost = judged(before, old_results);
  std::erase_if(lost, [&](const std::string& metric) {
    return std::ranges::count(kept, metric) != 0 &&
           verdict::ToleranceOf(before, metric) == verdict::ToleranceOf(after, metric);
  });
  if (lost.empty()) return absl::OkStatus();
  return Invalid("its gate judges ", absl::StrJoin(lost, ", "),
                 "; keep that in the file as it was declared, with `better`");
}

absl::StatusOr<Revision> ReviseCase(DataFolder& data, Uploads& uploads, const v1::Case& item,
                                    const v1::CaseSpec& spec) {
  std::shared_ptr<Lane> lane;
  std::vector<db::AttemptRecord> attempts;
  RETURN_IF_ERROR(data.database().Read([&](db::Connection& db) {
    if (const std::optional<db::LaneRecord> record = db::LatestLane(db, item.id())) {
      lane = LoadLane(db, {}, *record);
      attempts = db::AttemptsOfLane(db, record->id);
    }
    return absl::OkStatus();
  }));
  if (lane == nullptr || lane->runs.empty()) return Revision();
  const bool gated =
      verdict::GateOf(spec) != v1::GATE_UNSPECIFIED && item.state() == v1::STATE_SUCCEEDED;
  const std::vector<v1::Result> old_results =
      gated ? ResultsOfLane(*lane, item.state()) : std::vector<v1::Result>();
  const v1::CaseSpec before = std::exchange(lane->spec, spec);
  ASSIGN_OR_RETURN(Revision revision, Revise(data, uploads, item, *lane, attempts));
  if (gated) RETURN_IF_ERROR(CheckGateKeepsItsMetrics(before, old_results, spec, revision.results));
  return revision;
}

void StoreRevision(db::Connection& db, int64_t case_id, const v1::CaseSpec& spec,
                   const Revision& revision) {
  db::SetCaseSpec(db, case_id, spec);  // For `compare`, and for a retry.
  if (revision.results.empty() || !revision.shortfall.empty()) return;
  for (const auto& [attempt_id, metrics] : revision.metrics_of_attempt) {
    db::ReplaceMetrics(db, attempt_id, metrics);
  }
  db::ReplaceResults(db, case_id, revision.results);
}

}  // namespace

absl::StatusOr<v1::ReparseResponse> Reparse(DataFolder& data, Uploads& uploads,
                                            const v1::Token& caller,
                                            const v1::ReparseRequest& request, int64_t now) {
  const int64_t id = request.job_id();
  std::vector<v1::Case> cases;
  std::vector<v1::CaseSpec> specs;
  RETURN_IF_ERROR(data.database().Read([&](db::Connection& db) {
    RETURN_IF_ERROR(CheckJobCanBeReparsed(db::GetJob(db, id), caller, id));
    cases = db::ListCases(db, id, request.after(), /*unsuccessful=*/false, kCasesInAPage);
    for (const v1::Case& item : cases) specs.push_back(db::GetCaseSpec(db, item.id()));
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(spec::ReplaceMetrics(request.definition(), specs));

  v1::ReparseResponse response;
  bool audited = false;
  for (size_t i = 0; i < cases.size() && response.ByteSizeLong() < db::kPageBytes; ++i) {
    const v1::Case& item = cases[i];
    response.set_next(item.id());
    absl::StatusOr<Revision> revision = ReviseCase(data, uploads, item, specs[i]);
    if (!revision.ok()) {
      response.add_problems(ToUtf8(
          absl::StrCat("case ", item.number(), " stays as it was: ", revision.status().message())));
      continue;
    }
    if (!request.dry_run()) {
      RETURN_IF_ERROR(data.database().Write([&](db::Connection& db) {
        StoreRevision(db, item.id(), specs[i], *revision);
        if (!std::exchange(audited, true)) {
          db::RecordEvent(db, now, caller.name(), "reparse",
                          absl::StrCat("job ", id, " from case ", item.number(), " on, under ",
                                       Quoted(request.definition().files().rbegin()->name())));
        }
        return absl::OkStatus();
      }));
    }
    for (v1::Result& result : revision->results) *response.add_results() = std::move(result);
    if (revision->shortfall.empty()) continue;
    response.add_problems(absl::StrCat(
        "case ", item.number(), ": ", revision->shortfall,
        request.dry_run()
            ? ""
            : absl::StrCat("; `benchlane retry ", id, "` now runs it under the new rules")));
  }
  return response;
}

}  // namespace benchlane::server
