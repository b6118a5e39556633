#include "server/ingest/read_metrics.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "lib/base/glob.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/formats/formats.h"
#include "lib/metrics/formats/metrics_json.h"
#include "lib/metrics/load/sweep.h"
#include "lib/metrics/name_glob.h"
#include "lib/spec/job.h"
#include "lib/spec/lane.h"
#include "lib/trace/run_profiles.h"
#include "re2/re2.h"

namespace benchlane::server {
namespace {

absl::Status AddTraces(const ActiveTask& task, const v1::Outcome& outcome,
                       const metrics::RunOutput& output, TaskResult& result) {
  const std::vector<std::string> left_out(outcome.left_out().begin(), outcome.left_out().end());
  const absl::StatusOr<trace::Collectives> collectives =
      trace::Collectives::With(task.communication_kernels);
  // Only a client of another make could have sent such a pattern.
  if (!collectives.ok()) {
    result.end.set_state(v1::STATE_FAILED);
    result.end.set_reason(absl::StrCat("profile.communication: ", collectives.status().message()));
    return absl::OkStatus();
  }
  // Often only the first node profiles, so the metrics are its alone.
  ASSIGN_OR_RETURN(trace::RunProfiles traces,
                   trace::ReadRunProfiles(output.files, left_out,
                                          /*give_metrics=*/task.node_rank == 0,
                                          {*collectives, task.profile_step}));
  std::erase_if(result.metrics, [](const metrics::MetricValue& metric) {
    return metrics::IsProfileMetric(metric.name);
  });
  std::ranges::move(traces.metrics, std::back_inserter(result.metrics));
  for (size_t i = 0; i < traces.notes.size(); ++i) {
    AddDoubt(i == 0 && traces.has_unread ? v1::Doubt::KIND_UNREAD_TRACES : v1::Doubt::KIND_TRACE,
             traces.notes[i], result.end);
  }
  result.profiles = std::move(traces.profiles);
  return absl::OkStatus();
}

bool MayHoldResults(const std::string& name) {
  static const LazyRE2 kName = {R"(\.(jsonl?|csv|txt|log)$|tfevents)"};
  return RE2::PartialMatch(name, *kName);
}

// Looks only at the start of a few files, since most runs return none of a known format.
absl::Status AddHintOfPreset(const ActiveTask& task, const metrics::RunOutput& output,
                             metrics::MetricSet& reading) {
  constexpr size_t kMostBytes = size_t{1} << 20;
  for (int left = 20; const metrics::ReturnedFile& file : output.files) {
    if (file.name == metrics::kMetricsJson || !MayHoldResults(file.name) || --left < 0) continue;
    static const metrics::Formats known = spec::AllPresetFormats();
    ASSIGN_OR_RETURN(const std::string preset, metrics::RecognisePreset(known, file, kMostBytes));
    if (preset.empty() || std::ranges::count(task.formats, preset, &v1::ResultFormat::preset) > 0)
      continue;
    (reading.problems.empty() ? reading.notes : reading.problems)
        .push_back(absl::StrCat(Quoted(file.name), " has results that `presets: [", preset,
                                "]` would read"));
    break;
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<v1::MetricRule> RulesOfNode(const ActiveTask& task) {
  std::vector<v1::MetricRule> rules;
  for (const v1::MetricRule& rule : task.rules) {
    if (spec::NodeOf(rule, task.nodes) != task.node_rank) continue;
    rules.push_back(rule);
    if (task.kind == v1::RUN_KIND_PROFILE) rules.back().set_optional(true);
  }
  return rules;
}

bool ScansLogWhole(const ActiveTask& task) {
  return task.kind != v1::RUN_KIND_PREPARE && task.benchmarks.empty() &&
         !metrics::IsSwept(task.command) &&
         std::ranges::any_of(task.rules, [&](const v1::MetricRule& rule) {
           return metrics::HasPattern(rule) && rule.from().empty() &&
                  spec::NodeOf(rule, task.nodes) == task.node_rank;
         });
}

absl::StatusOr<metrics::MetricSet> ReadNodeMetrics(const ActiveTask& task,
                                                   const v1::Outcome& outcome,
                                                   metrics::RunOutput output) {
  const std::vector<v1::MetricRule> rules = RulesOfNode(task);
  if (rules.empty() && task.node_rank != 0) return metrics::MetricSet();
  metrics::Formats formats = task.formats;
  std::erase_if(formats, [&](const v1::ResultFormat& format) {
    const v1::MetricRule* rule = metrics::RuleOf(task.rules, format.fields(0).name());
    return (rule == nullptr ? 0 : spec::NodeOf(*rule, task.nodes)) != task.node_rank;
  });
  output.benchmarks = {task.benchmarks.begin(), task.benchmarks.end()};
  output.allow_failures = task.allow_failures;
  ASSIGN_OR_RETURN(
      metrics::MetricSet reading,
      metrics::IsSwept(task.command)
          ? metrics::ReadSweep({rules, formats, task.command.load()}, outcome.sweep(), output)
          : metrics::ReadMetrics(rules, output, formats));
  if (task.repeat == 0 && task.kind != v1::RUN_KIND_PROFILE &&
      (task.formats.empty() || !reading.problems.empty()))
    RETURN_IF_ERROR(AddHintOfPreset(task, output, reading));
  // Every node may write metrics.json. What no rule names is node 0's.
  std::erase_if(reading.metrics, [&](const metrics::MetricValue& metric) {
    const v1::MetricRule* rule = metrics::RuleOf(task.rules, metric.name);
    return (rule == nullptr ? 0 : spec::NodeOf(*rule, task.nodes)) != task.node_rank;
  });
  for (const v1::Param& param : task.command.params()) {
    const auto clashes = [&](const metrics::MetricValue& metric) {
      return metric.labels.contains(param.name());
    };
    if (std::ranges::none_of(reading.metrics, clashes)) continue;
    reading.problems.push_back(absl::StrCat("its results have the label ", Quoted(param.name()),
                                            ", which is a parameter too; rename the parameter"));
  }
  for (const std::string& name : outcome.left_out()) {
    if (name == metrics::kMetricsJson ||
        std::ranges::any_of(formats,
                            [&](const v1::ResultFormat& format) {
                              return format.from().empty() ? MayHoldResults(name)
                                                           : Glob(format.from()).Matches(name);
                            }) ||
        std::ranges::any_of(rules, [&](const v1::MetricRule& rule) {
          return !rule.from().empty() && Glob(rule.from()).Matches(name);
        })) {
      reading.problems.push_back(Quoted(name) + " holds metrics but could not be brought back");
    }
  }
  return reading;
}

absl::Status AddMetricsAndTraces(const ActiveTask& task, const v1::Outcome& outcome,
                                 const metrics::RunOutput& output, TaskResult& result) {
  ASSIGN_OR_RETURN(metrics::MetricSet reading, ReadNodeMetrics(task, outcome, output));
  if (task.kind == v1::RUN_KIND_PROFILE) {
    result.metrics = std::move(reading.metrics);
    return AddTraces(task, outcome, output, result);
  }
  for (const std::string& note : reading.notes) AddDoubt(v1::Doubt::KIND_READING, note, result.end);
  if (reading.problems.empty()) {
    result.metrics = std::move(reading.metrics);
  } else {
    result.end.set_state(v1::STATE_FAILED);
    result.end.set_reason(Shorten(absl::StrJoin(reading.problems, "; "), 1000));
  }
  return absl::OkStatus();
}

}  // namespace benchlane::server
