#include "client/link/queries.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "client/print/readings.h"
#include "client/ui/api.h"
#include "client/ui/curve.h"
#include "lib/metrics/name_glob.h"

namespace benchlane::client::ui {
namespace {

constexpr int64_t kArtifactsAPage = 50;
constexpr int64_t kMetricsAPage = 24;

absl::StatusOr<v1::RunDetail> RunOfQuery(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const int64_t id, query.Number("run"));
  return FetchRun(session, id);
}

Json BindingsJson(const google::protobuf::RepeatedPtrField<v1::Binding>& bindings) {
  Json pairs = Json::array();
  for (const v1::Binding& binding : bindings) {
    pairs.push_back(Json::array({binding.name(), binding.value()}));
  }
  return pairs;
}

Json CommandJson(const v1::Command& command) {
  return {{"script", command.script()},
          {"argv", std::vector<std::string>(command.argv().begin(), command.argv().end())},
          {"setup", command.setup()},
          {"params", ParamsJson(command.params())},
          {"env", BindingsJson(command.env())},
          {"links", BindingsJson(command.links())},
          {"timeout_ms", command.timeout_ms()}};
}

struct RunMetric {
  std::string name;
  std::string unit;
  // None unless the run has a share in a result.
  std::optional<double> value;
  // Its steps may be in another unit than its value.
  bool scaled = false;
  Params labels;
};

// Those that its case declares, and the others that the case has results of.
absl::StatusOr<std::vector<RunMetric>> MetricsOfRun(Session& session, const v1::Run& run) {
  v1::ListCasesRequest request;
  request.set_job_id(run.job_id());
  request.set_after(run.case_id() - 1);
  request.set_with_specs(true);
  ASSIGN_OR_RETURN(const v1::ListCasesResponse page, session.Call(&Api::ListCases, request));
  std::vector<RunMetric> metrics;
  if (page.cases().empty()) return metrics;
  for (const v1::MetricRule& rule : page.cases(0).spec().metrics()) {
    if (rule.hidden() || metrics::IsGlobRule(rule)) continue;
    metrics.push_back({rule.name(), rule.unit(), {}, rule.has_scale() || rule.per_device()});
  }
  ASSIGN_OR_RETURN(const std::vector<v1::Result> results,
                   ResultsOfCase(session, run.job_id(), run.case_number(), run.params()));
  for (const v1::Result& result : results) {
    if (result.variant() != run.variant()) continue;
    const auto known = std::ranges::find_if(metrics, [&](const RunMetric& each) {
      return each.name == result.metric() && each.labels.empty();
    });
    RunMetric& metric = known == metrics.end() ? metrics.emplace_back() : *known;
    metric.name = result.metric();
    metric.unit = result.unit();
    metric.labels = result.labels();
    const auto own = std::ranges::find(result.samples(), run.id(), &v1::Result::Sample::run_id);
    if (own != result.samples().end()) metric.value = own->value();
  }
  return metrics;
}

Json GrowingJson(const v1::Curve& curve) {
  Json values = Json::array();
  for (const double value : curve.values()) values.push_back(JsonNumber(value));
  return {
      {"count", curve.count()},  {"steps", std::vector(curve.steps().begin(), curve.steps().end())},
      {"values", values},        {"name", curve.metric()},
      {"unit", curve.unit()},    {"value", nullptr},
      {"scaled", curve.scaled()}};
}

}  // namespace

absl::StatusOr<Json> RunData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const v1::RunDetail detail, RunOfQuery(session, query));
  const v1::Run& run = detail.run();
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(absl::StrCat(run.job_id())));
  Json answer = {{"job", JobJson(job)},
                 {"run", RunJson(run)},
                 {"title", NameRunKind(run)},
                 {"command", CommandJson(detail.command())},
                 {"artifacts", Json::array()}};
  const std::vector<v1::Artifact> all(detail.artifacts().begin(), detail.artifacts().end());
  ASSIGN_OR_RETURN(const auto page, PageOf(all, kArtifactsAPage, query, answer));
  for (const v1::Artifact& file : page) {
    answer["artifacts"].push_back(
        {{"name", file.name()},
         {"size", file.size()},
         {"node", file.node_rank()},
         {"address", AddressOfArtifact(run.id(), file.node_rank(), file.name())}});
  }
  return answer;
}

absl::StatusOr<Json> StepsData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const v1::RunDetail detail, RunOfQuery(session, query));
  Json answer = {{"metrics", Json::array()}};
  if (detail.run().state() == v1::STATE_RUNNING) {
    const std::vector<v1::Curve> curves(detail.curves().begin(), detail.curves().end());
    ASSIGN_OR_RETURN(const auto page, PageOf(curves, kMetricsAPage, query, answer));
    for (const v1::Curve& curve : page) answer["metrics"].push_back(GrowingJson(curve));
    return answer;
  }
  ASSIGN_OR_RETURN(const std::vector<RunMetric> metrics, MetricsOfRun(session, detail.run()));
  ASSIGN_OR_RETURN(const auto page, PageOf(metrics, kMetricsAPage, query, answer));
  for (const RunMetric& metric : page) {
    const auto steps = FetchSteps(session, detail.run().id(), metric.name, metric.labels);
    if (absl::IsNotFound(steps.status())) continue;
    RETURN_IF_ERROR(steps.status());
    answer["metrics"]
        .emplace_back(CurveJson(*steps))
        .update({{"name", metric.labels.empty() ? metric.name
                                                : metric.name + " " + FormatParams(metric.labels)},
                 {"unit", metric.unit},
                 {"value", metric.value ? JsonNumber(*metric.value) : Json()},
                 {"scaled", metric.scaled}});
  }
  return answer;
}

// By device's id, a column for each figure.
absl::StatusOr<Json> TelemetryData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const int64_t run, query.Number("run"));
  ASSIGN_OR_RETURN(const int64_t attempt, query.Number("attempt", 0, INT32_MAX));
  ASSIGN_OR_RETURN(const int64_t node, query.Number("node", 0, INT32_MAX));
  v1::GetTelemetryRequest request;
  request.set_run_id(run);
  request.set_attempt(attempt);
  request.set_node_rank(node);
  ASSIGN_OR_RETURN(const v1::Telemetry telemetry, session.Call(&Api::GetTelemetry, request));
  Json devices = Json::object();
  for (const v1::Telemetry::Sample& sample : telemetry.samples()) {
    for (const v1::Reading& reading : sample.readings()) {
      Json& columns = devices[reading.device_id()];
      columns["seconds"].push_back(static_cast<double>(sample.at_ms()) / 1000);
      const Json figures = ReadingJson(reading);
      for (const auto& figure : figures.items()) columns[figure.key()].push_back(figure.value());
    }
  }
  return devices;
}

}  // namespace benchlane::client::ui
