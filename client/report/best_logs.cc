#include "client/report/best_logs.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "client/link/queries.h"
#include "client/link/saved_file.h"
#include "client/report/captions.h"
#include "lib/base/glob.h"
#include "lib/metrics/load/load.h"
#include "lib/metrics/metrics.h"
#include "lib/metrics/name_glob.h"
#include "lib/spec/lane.h"
#include "lib/verdict/selection.h"

namespace benchlane::client {
namespace {

// What is needed of a job that has a best run.
struct JobOfRuns {
  bool pruned = false;
  std::map<int64_t, v1::CaseSpec> specs;  // By case.
  // By case, variant, metric and labels.
  std::map<std::tuple<int64_t, std::string, std::string, metrics::Labels>, v1::Result> results;
};

struct LogSaver {
  Session& session;
  const fs::path& out;
  std::map<int64_t, JobOfRuns> jobs;
  // The benchmarks of a suite share their runs' logs.
  std::set<std::string> saved;
};

absl::StatusOr<JobOfRuns*> FetchJobOfRuns(LogSaver& saver, int64_t id) {
  const auto [entry, added] = saver.jobs.try_emplace(id);
  JobOfRuns& job = entry->second;
  if (!added) return &job;
  ASSIGN_OR_RETURN(const v1::Job record, saver.session.FindJob(absl::StrCat(id)));
  job.pruned = record.pruned();
  ASSIGN_OR_RETURN(const std::vector<v1::Case> cases,
                   FetchCases(saver.session, id, /*unsuccessful=*/false, /*with_specs=*/true));
  for (const v1::Case& item : cases) job.specs[item.number()] = item.spec();
  v1::ListResultsRequest request;
  request.set_job_id(id);
  request.set_with_samples(true);
  ASSIGN_OR_RETURN(const std::vector<v1::Result> results, FetchResults(saver.session, request));
  for (const v1::Result& result : results) {
    job.results[{result.case_number(), result.variant(), result.metric(),
                 metrics::LabelsOf(result.labels())}] = result;
  }
  return &job;
}

metrics::ByteSource RunBytes(Session& session, int64_t run_id, int node,
                             const std::string& artifact) {
  v1::ReadOutputRequest request;
  request.set_run_id(run_id);
  request.set_node_rank(node);
  request.set_artifact(artifact);
  return [&session, request](const ByteSink& sink) { return ReadOutput(session, request, sink); };
}

// The returned files that the rule read: where it took the least or the greatest, only that one.
absl::StatusOr<std::vector<metrics::ReturnedFile>> FilesBehind(Session& session, int64_t run_id,
                                                               int node, const v1::CaseSpec& spec,
                                                               const v1::MetricRule& rule) {
  ASSIGN_OR_RETURN(const v1::RunDetail detail, FetchRun(session, run_id));
  const Glob from(rule.from());
  std::vector<metrics::ReturnedFile> files;
  for (const v1::Artifact& artifact : detail.artifacts()) {
    if (artifact.node_rank() != node || !from.Matches(artifact.name())) continue;
    files.push_back({artifact.name(), RunBytes(session, run_id, node, artifact.name())});
  }
  const bool least = rule.across_files() == v1::REDUCE_MIN;
  if (files.size() < 2 || (!least && rule.across_files() != v1::REDUCE_MAX)) return files;

  // What is subtracted from elsewhere is the same for every file.
  std::vector<v1::MetricRule> rules;
  for (const v1::MetricRule& other : spec.metrics()) {
    if (other.from() == rule.from()) rules.push_back(other);
  }
  for (v1::MetricRule& each : rules) {
    if (std::ranges::count(rules, each.minus(), &v1::MetricRule::name) == 0) each.clear_minus();
  }
  std::multimap<double, const metrics::ReturnedFile*> ranked;
  for (const metrics::ReturnedFile& file : files) {
    ASSIGN_OR_RETURN(
        const metrics::MetricSet reading,
        metrics::ReadMetrics(rules, {[](const ByteSink&) { return absl::OkStatus(); }, {file}}));
    const auto metric =
        std::ranges::find(reading.metrics, rule.name(), &metrics::MetricValue::name);
    if (metric == reading.metrics.end() || std::isnan(metric->value)) return files;
    ranked.emplace(least ? metric->value : -metric->value, &file);
  }
  return std::vector{*ranked.begin()->second};
}

absl::Status SaveLogsOfRun(LogSaver& saver, const Line& line, const v1::CaseSpec& spec,
                           BestRun& run) {
  const v1::MetricRule* rule = metrics::RuleOf(spec.metrics(), line.series.metric());
  const bool declared = rule != nullptr;
  const int node = declared ? spec::NodeOf(*rule, spec::NodeCount(spec.resources())) : 0;
  std::vector<metrics::ReturnedFile> files;
  if (declared && !rule->from().empty()) {
    ASSIGN_OR_RETURN(files, FilesBehind(saver.session, run.run_id, node, spec, *rule));
  }
  files.push_back({"", RunBytes(saver.session, run.run_id, node, "")});
  const std::string label =
      spec.formats().empty() && metrics::LoadOf(spec).axes().empty() ? line.label : "";
  const std::string stem =
      absl::StrCat("logs/", SafeName(label), label.empty() ? "" : ".", "run-", run.run_id);
  for (const metrics::ReturnedFile& file : files) {
    const std::string own =
        file.name.empty() ? "" : "." + SafeName(std::string(absl::StripSuffix(file.name, ".log")));
    std::string path = stem + own + ".log";
    if (std::ranges::count(run.logs, path) != 0)
      path = absl::StrCat(stem, own, ".", run.logs.size(), ".log");
    if (saver.saved.insert(path).second) RETURN_IF_ERROR(SaveInside(saver.out, path, file.bytes));
    run.logs.push_back(path);
  }
  return absl::OkStatus();
}

absl::StatusOr<BestRun> SaveBestRun(LogSaver& saver, const Line& line, const v1::Point& point) {
  BestRun run{point.id()};
  if (point.case_number() == 0) return BestRun{.point_id = point.id(), .missing = "imported"};
  ASSIGN_OR_RETURN(JobOfRuns* const job, FetchJobOfRuns(saver, point.job_id()));
  const double sign = line.series.better() == v1::BETTER_HIGHER ? 1 : -1;
  metrics::Labels labels = metrics::LabelsOf(line.series.params());
  for (const v1::Param& param : job->specs[point.case_number()].params())
    labels.erase(param.name());
  double best = -HUGE_VAL;
  for (const v1::Result::Sample& sample :
       job->results[{point.case_number(), line.series.variant(), line.series.metric(), labels}]
           .samples()) {
    if (!std::isfinite(sample.value()) || sign * sample.value() <= best) continue;
    best = sign * sample.value();
    run.run_id = sample.run_id();
  }
  if (job->pruned || run.run_id == 0) {
    run.missing = job->pruned ? "pruned" : "no run gave a finite value";
  } else {
    RETURN_IF_ERROR(SaveLogsOfRun(saver, line, job->specs[point.case_number()], run));
  }
  return run;
}

// Of one case's lines that have `better`: the first that `compare` would judge, else the first.
absl::StatusOr<Line*> JudgedLine(LogSaver& saver, const std::vector<Line*>& lines) {
  const auto named = [&](const std::string& metric) {
    return std::ranges::find(lines, metric, [](const Line* line) { return line->series.metric(); });
  };
  const v1::Point& latest =
      std::ranges::max(lines, {}, [](const Line* line) { return line->points.rbegin()->first; })
          ->points.rbegin()
          ->second;
  if (latest.case_number() == 0) return lines[0];
  ASSIGN_OR_RETURN(JobOfRuns* const job, FetchJobOfRuns(saver, latest.job_id()));
  verdict::GivenMetrics given;
  for (const Line* line : lines)
    given[line->series.metric()] = {line->series.better(), line->series.unit()};
  const auto judged = named(verdict::JudgedMetrics(job->specs[latest.case_number()], given)[0]);
  return judged == lines.end() ? lines[0] : *judged;
}

}  // namespace

std::string SafeName(const std::string& text) {
  std::string name;
  for (const char c : text.substr(0, 80)) {
    if (absl::ascii_isalnum(c) || c == '_') {
      name += c;
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  if (name.ends_with('-')) name.pop_back();
  return name.empty() && !text.empty() ? "_" : name;
}

absl::Status SaveBestLogs(Session& session, const fs::path& out, Trend& trend) {
  std::map<std::string, std::vector<Line*>> cases;
  for (Line& line : trend.lines) {
    if (line.series.better() != v1::BETTER_UNSPECIFIED)
      cases[CaseKey(line.series)].push_back(&line);
  }
  LogSaver saver{session, out};
  for (const auto& [key, lines] : cases) {
    ASSIGN_OR_RETURN(Line* const line, JudgedLine(saver, lines));
    const auto& [last_night, latest] = *line->points.rbegin();
    ASSIGN_OR_RETURN(line->latest_run, SaveBestRun(saver, *line, latest));
    const std::optional<size_t> best = BestNight(*line);
    if (best == last_night) {
      line->best_run = line->latest_run;
    } else if (best) {
      ASSIGN_OR_RETURN(line->best_run, SaveBestRun(saver, *line, line->points.at(*best)));
    }
  }
  return absl::OkStatus();
}

}  // namespace benchlane::client
