#include "server/storage/findings.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "lib/analysis/names.h"
#include "lib/base/glob.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/lane.h"
#include "lib/trace/returned.h"

namespace benchlane::server {
namespace {

absl::Status AddTraces(const ActiveTask& task, const v1::Outcome& outcome,
                       const analysis::RunOutput& output, TaskReport& report) {
  const std::vector<std::string> left_out(outcome.left_out().begin(), outcome.left_out().end());
  // Often only the first node profiles, so the metrics are its alone.
  ASSIGN_OR_RETURN(
      trace::ReturnedTraces traces,
      trace::ReadReturnedTraces(output.files, left_out, /*give_metrics=*/task.node_rank == 0));
  std::erase_if(report.metrics, [](const analysis::MetricValue& metric) {
    return analysis::IsProfileMetric(metric.name);
  });
  std::ranges::move(traces.metrics, std::back_inserter(report.metrics));
  for (const std::string& note : traces.notes) AddNote(note, report.end);
  report.profiles = std::move(traces.profiles);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<analysis::Reading> ReadNodeMetrics(const ActiveTask& task,
                                                  const v1::Outcome& outcome,
                                                  const analysis::RunOutput& output) {
  std::vector<v1::MetricRule> rules;
  std::map<std::string, int> node_of;
  for (const v1::MetricRule& rule : task.rules) {
    if ((node_of[rule.name()] = spec::NodeOf(rule, task.nodes)) != task.node_rank) continue;
    rules.push_back(rule);
    if (task.kind == v1::RUN_KIND_PROFILE) rules.back().set_optional(true);
  }
  if (rules.empty() && task.node_rank != 0) return analysis::Reading();
  ASSIGN_OR_RETURN(analysis::Reading reading, analysis::ReadMetrics(rules, output));
  // Every node may write metrics.json. What no rule names is node 0's.
  std::erase_if(reading.metrics, [&](const analysis::MetricValue& metric) {
    return node_of[metric.name] != task.node_rank;
  });
  for (const std::string& name : outcome.left_out()) {
    if (name == "metrics.json" || std::ranges::any_of(rules, [&](const v1::MetricRule& rule) {
          return !rule.from().empty() && Glob(rule.from()).Matches(name);
        })) {
      reading.problems.push_back(Quoted(name) + " holds metrics but could not be brought back");
    }
  }
  return reading;
}

absl::Status AddFindings(const ActiveTask& task, const v1::Outcome& outcome,
                         const analysis::RunOutput& output, TaskReport& report) {
  ASSIGN_OR_RETURN(analysis::Reading reading, ReadNodeMetrics(task, outcome, output));
  if (task.kind == v1::RUN_KIND_PROFILE) {
    report.metrics = std::move(reading.metrics);
    return AddTraces(task, outcome, output, report);
  }
  for (const std::string& note : reading.notes) AddNote(note, report.end);
  if (reading.problems.empty()) {
    report.metrics = std::move(reading.metrics);
  } else {
    report.end.set_state(v1::STATE_FAILED);
    report.end.set_reason(Shorten(absl::StrJoin(reading.problems, "; "), 1000));
  }
  return absl::OkStatus();
}

}  // namespace benchlane::server
