#include <algorithm>
#include <optional>
#include <set>

#include "absl/strings/numbers.h"
#include "client/commands/command.h"
#include "client/layouts/overhead.h"
#include "client/print/labels.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/name_glob.h"
#include "lib/rpc/names.h"

namespace benchlane::client {
namespace {

struct ParseOptions {
  std::vector<std::string> paths;
  ReadingChoice reading;
  std::string layout;
  std::optional<int> devices;
  std::string skip;
  Format format = Format::kTable;
};

absl::StatusOr<int> ParseOverhead(const std::string& name, const metrics::ByteSource& log) {
  ASSIGN_OR_RETURN(const metrics::OverheadLog sweep, metrics::ReadOverheadLog(log));
  if (!sweep.rows.empty()) RETURN_IF_ERROR(Print(RenderOverhead(sweep.rows)));
  for (const std::string& warning : sweep.warnings) Say("note: ", warning);
  for (const metrics::OverheadRow& row : sweep.rows) {
    if (row.plain_ms && row.dcgm_ms) return 0;
  }
  Say("benchlane: ", name, ": no model has a time both without and with DCGM");
  return 1;
}

void ApplySkip(const std::string& skip, std::vector<v1::MetricRule>& rules) {
  for (v1::MetricRule& rule : rules) {
    const bool averages =
        rule.reduce() <= v1::REDUCE_TRIMMED_MEAN || rule.reduce() == v1::REDUCE_PERCENTILE;
    if (skip.empty() || !averages || !metrics::HasPattern(rule)) continue;
    int count = 0;
    rule.set_auto_skip(!absl::SimpleAtoi(skip, &count));
    rule.set_skip(rule.auto_skip() ? 0 : count);
  }
}

// JSON is {metric: value}, and for a suite {metric: {benchmark: value}}.
std::string RenderReading(const metrics::MetricSet& reading, Format format) {
  std::set<std::string> of_suite;
  for (const metrics::MetricValue& metric : reading.metrics) {
    if (!metric.labels.empty()) of_suite.insert(metric.name);
  }
  Json values = Json::object();
  Listing listing{
      .example = {{"metric", ""}, {"value", 0}, {"unit", ""}, {"records", 0}, {"skipped", 0}},
      .table = {{"benchmark", "metric", "value", "unit", "records", "skipped"}}};
  for (const metrics::MetricValue& metric : reading.metrics) {
    const std::string benchmark = metrics::BenchmarkOf(metric.labels);
    const v1::Doubt* mishap = metrics::MishapAmong(metric.doubts);
    const Json value =
        mishap == nullptr ? JsonNumber(metric.value) : Json(rpc::NameOf(mishap->kind()));
    Json record = {{"metric", metric.name},
                   {"value", value},
                   {"unit", metric.unit},
                   {"records", metric.steps.size()},
                   {"skipped", metric.skipped ? Json(*metric.skipped) : Json()}};
    if (!of_suite.empty()) record["benchmark"] = benchmark;
    listing.records.push_back(std::move(record));
    Json& place = values[metric.name];
    if (of_suite.contains(metric.name)) {
      if (place.is_null()) place = Json::object();
      place.get_ref<Json::object_t&>().emplace_back(benchmark, value);
    } else {
      place = value;
    }
    listing.table.rows.push_back(
        {benchmark, metric.name,
         mishap == nullptr ? FormatNumber(metric.value) : value.get<std::string>(), metric.unit,
         absl::StrCat(metric.steps.size()), metric.skipped ? absl::StrCat(*metric.skipped) : ""});
  }
  return format == Format::kJson ? RenderJson(values) : Render(listing, format);
}

absl::StatusOr<int> ParseCommand(const ParseOptions& options) {
  const std::string& name = options.paths[0];
  if (!options.layout.empty()) {
    if (options.paths.size() > 1) return Invalid("--layout reads one log");
    return ParseOverhead(name, BytesOfPath(name));
  }
  ASSIGN_OR_RETURN(ResultFiles files, ResultFiles::Open(options.paths, options.reading));
  ApplySkip(options.skip, files.rules());
  ASSIGN_OR_RETURN(const metrics::MetricSet reading, files.ReadTogether(options.devices));
  RETURN_IF_ERROR(Print(RenderReading(reading, options.format)));
  SayWhatReadingFound(reading);
  for (const std::string& problem : reading.problems) Say("benchlane: ", name, ": ", problem);
  if (reading.problems.empty() && reading.metrics.empty())
    Say("benchlane: ", name, ": no metric found");
  return reading.problems.empty() && !reading.metrics.empty() ? 0 : 1;
}

}  // namespace

void AddParse(CommandLine& line) {
  auto [command, options] =
      line.Add("parse", "Read the metrics of a log or of result files on disk; needs no server",
               ParseCommand);
  command
      .add_option("FILE", options.paths,
                  "The log, - for standard input, or the result files and folders of one run")
      ->required()
      ->type_name("");
  CLI::Option* preset = AddReadingFlags(command, options.reading);
  command
      .add_option("--layout", options.layout,
                  "Read a log of TorchBench's DCGM sweep, and write filter_overhead.py's CSV file")
      ->check(CLI::IsMember({"overhead"}))
      ->excludes(preset);
  command
      .add_option("--devices", options.devices,
                  "The device count, for per-device metrics (default: 1)")
      ->check(CLI::Range(1, 1'000'000).description(""));
  command.add_option("--skip", options.skip, "How many first values each averaged metric drops")
      ->type_name("N|auto")
      ->check((CLI::Range(0, 1'000'000) | CLI::IsMember({"auto"})).description(""));
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
