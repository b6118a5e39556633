#include <map>

#include "client/link/queries.h"
#include "client/print/compare/verdict_table.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "client/print/result_table.h"
#include "client/ui/api.h"
#include "lib/metrics/labels.h"
#include "lib/metrics/load/load.h"
#include "lib/rpc/names.h"
#include "lib/verdict/job_data.h"

namespace benchlane::client::ui {
namespace {

constexpr int64_t kCasesAPage = 50;
constexpr size_t kMostCasesMapped = 2000;
constexpr int kMostConditions = 100;

Json CaseRecord(const v1::Case& item) {
  Json record = CaseJson(item);
  const bool placed = !item.devices().empty() && item.state() != v1::STATE_QUEUED;
  record.update(
      Json{{"lane", placed ? FormatLane(item.agent(), item.devices(), item.nodes_size()) : ""},
           {"run", IdJson(item.run_id())},
           {"log_tail", LastLines(item.log_tail(), 8)},
           {"started_at", TimeJson(item.started_at_ms())},
           {"finished_at", TimeJson(item.finished_at_ms())}});
  return record;
}

// Leaves the results of the first benchmarks of a suite, and of the one that the query names.
// Returns how many others there are.
int64_t KeepFirstBenchmarks(const Query& query, std::vector<v1::Result>& results) {
  constexpr size_t kMostBenchmarks = 200;
  std::set<std::string> kept = {"", query.Text("benchmark")}, others;
  std::erase_if(results, [&](const v1::Result& result) {
    const std::string name = metrics::BenchmarkOf(metrics::LabelsOf(result.labels()));
    if (kept.size() <= kMostBenchmarks) kept.insert(name);
    if (!kept.contains(name)) others.insert(name);
    return !kept.contains(name);
  });
  return std::ssize(others);
}

// Each with its samples, if it has them.
Json ResultRecords(const std::vector<v1::Result>& results) {
  Json records = Json::array();
  for (const v1::Result& result : results) {
    Json& record = records.emplace_back(ResultJson(result));
    record["spread"] = FormatSpread(result);
    record["shown"] = {{"value", FormatFigure(result, result.value())},
                       {"min", FormatFigure(result, result.min())},
                       {"max", FormatFigure(result, result.max())}};
    for (const v1::Result::Sample& sample : result.samples()) {
      record["samples"].push_back(
          {{"run", sample.run_id()}, {"value", JsonNumber(sample.value())}});
    }
  }
  return records;
}

// The parameters that differ between cases, in the job's order, and those that do not.
void AddAxes(const std::vector<v1::Case>& cases, Json& answer) {
  const std::set<std::string> varying = verdict::ParamsThatVary(cases);
  std::vector<std::string> axes;
  answer["constants"] = Json::object();
  for (const v1::Case& item : cases) {
    for (const v1::Param& param : item.params()) {
      if (!varying.contains(param.name())) {
        answer["constants"][param.name()] = param.value();
      } else if (std::ranges::count(axes, param.name()) == 0) {
        axes.push_back(param.name());
      }
    }
  }
  answer["axes"] = axes;
}

// What the job's first cases ask for.
absl::Status AddPlans(Session& session, int64_t job_id, Json& answer) {
  v1::ListCasesRequest request;
  request.set_job_id(job_id);
  request.set_with_specs(true);
  ASSIGN_OR_RETURN(const v1::ListCasesResponse page, session.Call(&Api::ListCases, request));
  const auto any = [&](auto has) {
    return std::ranges::any_of(page.cases(), has, &v1::Case::spec);
  };
  answer["profiled"] = any([](const v1::CaseSpec& spec) { return spec.profile_repeat() > 0; });
  answer["has_load"] =
      any([](const v1::CaseSpec& spec) { return !metrics::LoadOf(spec).axes().empty(); });
  answer["has_parity"] =
      any([](const v1::CaseSpec& spec) { return !spec.parity().metric().empty(); });
  answer["declared"] = Json::array();
  if (page.cases().empty()) return absl::OkStatus();
  for (const v1::MetricRule& rule : page.cases(0).spec().metrics()) {
    if (!rule.hidden()) answer["declared"].push_back(rule.name());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Job> JobOfQuery(Session& session, const Query& query) {
  return session.FindJob(query.Text("job"));
}

absl::StatusOr<std::vector<v1::Result>> ResultsOfCase(Session& session, int64_t job_id,
                                                      int64_t number, const Params& params) {
  v1::ListResultsRequest request;
  request.set_job_id(job_id);
  request.set_with_samples(true);
  request.mutable_where()->Assign(params.begin(),
                                  params.begin() + std::min(params.size(), kMostConditions));
  ASSIGN_OR_RETURN(std::vector<v1::Result> results, FetchResults(session, request));
  std::erase_if(results, [&](const v1::Result& result) { return result.case_number() != number; });
  return results;
}

absl::StatusOr<Json> JobPageData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const v1::Job job, JobOfQuery(session, query));
  ASSIGN_OR_RETURN(std::vector<v1::Case> cases, FetchCases(session, job.id(), false));
  Json answer = {{"job", JobJson(job)},
                 {"notes", NotesJson(job)},
                 {"variants", job.variants()},
                 {"map", Json::array()},
                 {"cases", Json::array()}};
  AddAxes(cases, answer);
  RETURN_IF_ERROR(AddPlans(session, job.id(), answer));
  for (const v1::Case& item : absl::MakeConstSpan(cases).subspan(0, kMostCasesMapped)) {
    answer["map"].push_back({item.number(), rpc::NameOf(item.state())});
  }
  if (const std::string state = query.Text("state"); !state.empty()) {
    std::erase_if(cases, [&](const v1::Case& item) { return rpc::NameOf(item.state()) != state; });
  }
  ASSIGN_OR_RETURN(const auto page, PageOf(cases, kCasesAPage, query, answer));
  for (const v1::Case& item : page) answer["cases"].push_back(CaseRecord(item));

  std::vector<v1::Result> results;
  if (!page.empty()) {
    v1::ListResultsRequest request;
    request.set_job_id(job.id());
    ASSIGN_OR_RETURN(results, FetchResults(session, request));
  }
  std::erase_if(results, [&](const v1::Result& result) {
    return std::ranges::count(page, result.case_number(), &v1::Case::number) == 0;
  });
  answer["more_benchmarks"] = KeepFirstBenchmarks(query, results);
  if (!results.empty() && (job.variants() > 1 || query.Has("across") || query.Has("baseline"))) {
    // If it cannot be judged, the comparison's own panel says why.
    TakeJudgedValues(VerdictOfQuery(session, job, query).value_or(v1::Judgement()), results);
  }
  answer["results"] = ResultRecords(results);
  return answer;
}

absl::StatusOr<Json> CaseData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const v1::Job job, JobOfQuery(session, query));
  ASSIGN_OR_RETURN(const int64_t number, query.Number("case"));
  ASSIGN_OR_RETURN(const std::vector<v1::Case> cases, FetchCases(session, job.id(), false));
  const auto item = std::ranges::find(cases, number, &v1::Case::number);
  if (item == cases.end()) return NotFound("job ", job.id(), " has no case ", number);
  ASSIGN_OR_RETURN(std::vector<v1::Result> results,
                   ResultsOfCase(session, job.id(), number, item->params()));
  const int64_t more_benchmarks = KeepFirstBenchmarks(query, results);
  ASSIGN_OR_RETURN(const std::vector<v1::Run> runs, FetchRuns(session, job.id()));
  Json answer = {{"job", JobJson(job)},
                 {"case", CaseRecord(*item)},
                 {"results", ResultRecords(results)},
                 {"more_benchmarks", more_benchmarks},
                 {"runs", Json::array()}};
  for (const v1::Run& run : runs) {
    if (run.case_number() != number) continue;
    answer["runs"].emplace_back(RunJson(run))["title"] = NameRunKind(run);
  }
  return answer;
}

}  // namespace benchlane::client::ui
