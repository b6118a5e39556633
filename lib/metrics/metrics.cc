#include "lib/metrics/metrics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/cpu_time.h"
#include "lib/metrics/evaluate.h"
#include "lib/metrics/formats/formats.h"
#include "lib/metrics/formats/metrics_json.h"
#include "lib/metrics/limits.h"
#include "lib/metrics/name_glob.h"
#include "lib/metrics/scan.h"

namespace benchlane::metrics {
namespace {

constexpr size_t kMostOfASuite = 5;

template <typename... Parts>
std::string AboutMetric(absl::string_view name, const Parts&... parts) {
  return absl::StrCat("metric ", Quoted(name), ": ", parts...);
}

// Adds a value of a result file to `found`, under its rule or else one that is optional.
void TakeValue(FileMetric key, const std::vector<v1::MetricRule>& rules,
               std::vector<Evidence>& found, std::vector<std::string>& problems) {
  const v1::MetricRule* own = RuleOf(rules, key.name);
  if (own != nullptr && NamesMetrics(own->regex())) own = nullptr;
  if (IsBuiltInMetric(key.name)) {
    return problems.push_back(AboutMetric(key.name, "benchlane measures it, and ", key.place,
                                          " gives it too; rename the key"));
  }
  if (own != nullptr && HasPattern(*own)) {
    return problems.push_back(AboutMetric(key.name, "it is read by a pattern, and ", key.place,
                                          " gives it too; rename the key or the metric"));
  }
  v1::MetricRule rule;
  rule.set_optional(true);
  if (own != nullptr) rule = *own;
  rule.set_name(key.name);
  if (rule.unit().empty()) rule.set_unit(key.unit);
  if (key.appended && rule.reduce() == v1::REDUCE_UNSPECIFIED) rule.set_reduce(v1::REDUCE_LAST);
  found.push_back({.rule = std::move(rule),
                   .scanned = {{std::move(key.place), std::move(key.steps), std::move(key.fault)}},
                   .labels = std::move(key.labels),
                   .factor = key.factor});
}

absl::StatusOr<std::vector<Evidence>> GatherFromText(const std::vector<v1::MetricRule>& rules,
                                                     const RunOutput& output) {
  if (output.scan != nullptr) return output.scan->Finish(output.files);
  TextScan scan(rules);
  if (scan.reads_log() && output.log) {
    RETURN_IF_ERROR(output.log([&](absl::string_view bytes) {
      scan.AddLog(bytes);
      return absl::OkStatus();
    }));
  }
  return scan.Finish(output.files);
}

absl::Status AddMetricsJson(const RunOutput& output, FormatResults& results) {
  const auto file = std::ranges::find(output.files, kMetricsJson, &ReturnedFile::name);
  if (file == output.files.end()) return absl::OkStatus();
  ASSIGN_OR_RETURN(FileMetrics held, ReadMetricsJson(file->bytes));
  if (!held.fault.empty()) results.problems.push_back(held.fault);
  std::ranges::move(held.metrics, std::back_inserter(results.metrics));
  return absl::OkStatus();
}

void AddRises(const std::vector<v1::MetricRule>& rules, const RunOutput& output,
              FormatResults& results) {
  for (const v1::MetricRule& rule : rules) {
    const auto rise = output.rises.find(rule.counter()), per = output.rises.find(rule.per());
    if (rise == output.rises.end()) continue;
    double value = rise->second;
    if (!rule.per().empty()) {
      if (per == output.rises.end() || per->second == 0) continue;
      value *= (rule.unit() == "%" ? 100 : 1) / per->second;
    }
    results.metrics.push_back({.name = rule.name(), .steps = {value}, .place = "the service"});
  }
}

// A load client may name its one result after the load, which the point's labels say already.
void DropLoneName(FormatResults& results) {
  std::set<Labels> names;
  for (const FileMetric& metric : results.metrics) names.insert(metric.labels);
  for (const Mishap& mishap : results.mishaps) names.insert(mishap.labels);
  if (names.size() != 1) return;
  for (FileMetric& metric : results.metrics) metric.labels.clear();
  for (Mishap& mishap : results.mishaps) mishap.labels.clear();
}

// Puts the values of result files in the place of each rule that has no pattern, and then adds
// those that no rule declares. `place` is where a rule that finds none has looked.
void JoinFileValues(const std::vector<v1::MetricRule>& rules, std::vector<FileMetric> values,
                    const char* place, std::vector<Evidence>& all,
                    std::vector<std::string>& problems) {
  std::vector<Evidence> found;
  for (FileMetric& value : values) TakeValue(std::move(value), rules, found, problems);
  std::map<std::string, size_t> ranks;
  for (const Evidence& metric : all) ranks.emplace(metric.rule.name(), ranks.size());
  std::map<std::string, std::set<Labels>> given;
  for (const Evidence& metric : found) {
    ranks.emplace(metric.rule.name(), ranks.size());
    if (given[metric.rule.name()].insert(metric.labels).second) continue;
    problems.push_back(AboutMetric(metric.rule.name(), "the result files give it twice"));
  }
  std::erase_if(all, [&](const Evidence& metric) {
    if (HasPattern(metric.rule)) {
      if (given.contains(metric.rule.name())) {
        problems.push_back(
            AboutMetric(metric.rule.name(), "the log and a result file both give it"));
      }
      return false;
    }
    const auto matches = [&](const auto& key) {
      return MatchesGlob(metric.rule.name(), key.first);
    };
    return given.contains(metric.rule.name()) ||
           (IsGlobRule(metric.rule) && std::ranges::any_of(given, matches));
  });
  for (Evidence& metric : all) {
    if (!HasPattern(metric.rule)) metric.scanned.push_back({place});
  }
  std::ranges::move(found, std::back_inserter(all));
  std::ranges::stable_sort(all, {},
                           [&](const Evidence& metric) { return ranks[metric.rule.name()]; });
}

void ReportValue(const Evidence& metric, const Evaluated& value, MetricSet& reading) {
  const v1::MetricRule& rule = metric.rule;
  MetricValue out{.name = rule.name(),
                  .value = value.value,
                  .unit = metric.unit(),
                  .better = rule.better(),
                  .across = rule.across(),
                  .tick = value.tick,
                  .labels = metric.labels,
                  .across_percentile = rule.across_percentile(),
                  .printed_unit = metric.units ? metric.units->printed() : v1::PrintedUnit(),
                  .skipped = value.skipped,
                  .doubts = value.doubts};
  bool noted = false;
  for (const ScannedValues& scanned : metric.scanned) {
    out.steps.insert(out.steps.end(), scanned.steps.begin(), scanned.steps.end());
    if (noted) continue;
    if (scanned.long_line > 0) {
      reading.notes.push_back(AboutMetric(rule.name(), "line ", scanned.long_line, " of ",
                                          scanned.place, " is over ", FormatBytes(kMaxLineBytes),
                                          ", and a regex takes no value from such a line"));
      noted = true;
    } else if (scanned.crowded_line > 0 && rule.preset().empty()) {
      reading.notes.push_back(AboutMetric(rule.name(), "line ", scanned.crowded_line, " of ",
                                          scanned.place,
                                          " holds several values; only a line's first is read"));
      noted = true;
    }
  }
  reading.metrics.push_back(std::move(out));
}

// `optional` excuses missing values. It excuses an unreadable one only in a preset, whose side
// figures the user did not ask for one by one.
bool FailsRun(const v1::MetricRule& rule, const absl::Status& status) {
  if (!rule.optional() || absl::IsOutOfRange(status)) return true;
  return absl::IsInvalidArgument(status) && rule.preset().empty();
}

// A benchmark's failure is its own, unless no other has a value.
void ReportMishaps(const std::vector<v1::MetricRule>& rules, const FormatResults& results,
                   bool filtered, MetricSet& reading) {
  const bool others_ran = filtered || std::ranges::any_of(reading.metrics, [](const auto& metric) {
                            return !metric.labels.empty();
                          });
  for (const Mishap& mishap : results.mishaps) {
    MetricValue value = ValueOfMishap(rules, mishap);
    const v1::Doubt& doubt = value.doubts[0];
    if (mishap.labels.empty()) return reading.problems.push_back("the benchmark " + doubt.text());
    if (!others_ran) {
      return reading.problems.push_back(absl::StrCat(
          "no benchmark has a result; ", Quoted(BenchmarkOf(mishap.labels)), " ", doubt.text()));
    }
    reading.metrics.push_back(std::move(value));
  }
}

// `presets` has those of the rules, each with whether it gave anything.
void CheckSomethingAnswered(std::map<std::string, bool> presets, const Formats& formats,
                            const FormatResults& results, MetricSet& reading) {
  for (const v1::ResultFormat& format : formats) {
    if (!format.preset().empty()) {
      presets[format.preset()] |= results.answered.contains(format.preset());
    } else if (!results.answered.contains(format.name())) {
      reading.problems.push_back(absl::StrCat("the format ", Quoted(format.name()),
                                              " finds no row with its fields; try it with "
                                              "`benchlane parse FILE --job JOB`"));
    }
  }
  std::vector<std::string> silent;
  for (const auto& [name, answered] : presets) {
    if (answered) return;
    silent.push_back(Quoted(name));
  }
  if (silent.empty()) return;
  reading.problems.push_back(
      absl::StrCat("no metric of the preset ", absl::StrJoin(silent, " or "),
                   " appears; check that it is the one for this output",
                   formats.empty() ? "" : ", and that a result file goes to $BENCHLANE_OUT"));
}

}  // namespace

absl::StatusOr<MetricSet> ReadMetrics(const std::vector<v1::MetricRule>& rules,
                                      const RunOutput& output, const Formats& formats) {
  const bool filtered = !output.benchmarks.empty();
  ASSIGN_OR_RETURN(FormatResults results, ReadFormats(formats, rules, output));
  if (!results.problems.empty()) return MetricSet{.problems = results.problems, .has_format = true};
  if (output.is_point) {
    DropLoneName(results);
    if (!results.mishaps.empty() && results.mishaps[0].labels.empty())
      return MetricSet{.metrics = {ValueOfMishap(rules, results.mishaps[0])}, .has_format = true};
  }
  std::vector<Evidence> all;
  if (filtered) {
    const auto is_unasked = [&](const auto& each) {
      return !output.benchmarks.contains(BenchmarkOf(each.labels));
    };
    std::erase_if(results.metrics, is_unasked);
    std::erase_if(results.mishaps, is_unasked);
  } else {
    ASSIGN_OR_RETURN(all, GatherFromText(rules, output));
    RETURN_IF_ERROR(AddMetricsJson(output, results));
    AddRises(rules, output, results);
  }
  MetricSet reading{
      {}, results.problems, results.notes, results.provenance, !results.answered.empty()};
  JoinFileValues(rules, std::move(results.metrics), formats.empty() ? kMetricsJson : "its output",
                 all, reading.problems);

  std::map<std::string, bool> presets;
  for (const Evidence& metric : all) {
    const v1::MetricRule& rule = metric.rule;
    if (rule.hidden()) continue;
    const absl::StatusOr<Evaluated> value = Evaluate(metric, all, output.devices);
    if (absl::IsNotFound(value.status()) && SuitsMeasuredCpuTime(rule)) continue;
    const bool fails = !value.ok() && FailsRun(rule, value.status());
    if (value.ok()) {
      ReportValue(metric, *value, reading);
    } else if (fails || !absl::IsNotFound(value.status())) {
      std::vector<std::string>& list = fails ? reading.problems : reading.notes;
      // A rule that fails for one benchmark of a suite often fails for all.
      if (metric.labels.empty() || list.size() < kMostOfASuite) {
        list.push_back(AboutMetric(
            rule.name(), metric.labels.empty() ? "" : Quoted(BenchmarkOf(metric.labels)) + ": ",
            value.status().message()));
      }
    }
    if (!rule.preset().empty() && rule.counter().empty())
      presets[rule.preset()] |= value.ok() || fails;
  }
  ReportMishaps(rules, results, filtered, reading);
  if (!filtered) CheckSomethingAnswered(std::move(presets), formats, results, reading);
  return reading;
}

}  // namespace benchlane::metrics
