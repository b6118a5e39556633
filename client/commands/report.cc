#include <algorithm>

#include "absl/time/clock.h"
#include "client/commands/command.h"
#include "client/link/saved_file.h"
#include "client/print/history/selection.h"
#include "client/report/best_logs.h"
#include "client/report/formats.h"
#include "client/report/gather.h"

namespace benchlane::client {
namespace {

struct ReportOptions {
  Selection selection;
  int days = 7;
  std::string out;
  bool dirty = false;
  bool no_logs = false;
};

absl::StatusOr<Trend> FetchTrend(Session& session, const ReportOptions& options,
                                 v1::ListSeriesRequest query) {
  const absl::Time now = absl::Now();
  Trend trend{
      .name = query.name(), .until_ms = absl::ToUnixMillis(now), .zone = absl::LocalTimeZone()};
  if (options.days > 0) {
    const absl::CivilDay first = absl::ToCivilDay(now, trend.zone) - (options.days - 1);
    trend.since_ms = std::max<int64_t>(absl::ToUnixMillis(absl::FromCivil(first, trend.zone)), 0);
  }
  query.set_since_ms(trend.since_ms);
  ASSIGN_OR_RETURN(TrendRecords records, GatherTrend(session, query));
  ArrangeTrend(std::move(records), trend);
  if (trend.lines.size() <= kMostReportSeries) return trend;
  return Invalid(Quoted(trend.name), " has ", trend.lines.size(), " series, and a workbook holds ",
                 kMostReportSeries, "; choose some with --metric or --where");
}

absl::Status AddLatestSweep(Session& session, Trend& trend) {
  for (size_t night = trend.nights.size(); night-- > 0;) {
    for (const Line& line : trend.lines) {
      const auto point = line.points.find(night);
      if (point == line.points.end() || point->second.case_number() == 0) continue;
      trend.swept_job = point->second.job_id();
      ASSIGN_OR_RETURN(const Sweeps sweeps, FetchSweeps(session, trend.swept_job));
      trend.sweep_charts = ChartSweeps(sweeps);
      trend.slo_answers = SloAnswers(sweeps);
      return absl::OkStatus();
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<int> ReportCommand(const ReportOptions& options) {
  if (options.selection.name.empty())
    return Invalid("give the name of a job; `benchlane jobs` shows them");
  ASSIGN_OR_RETURN(v1::ListSeriesRequest query,
                   RequestFor<v1::ListSeriesRequest>(options.selection));
  query.set_with_dirty(options.dirty);
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(Trend trend, FetchTrend(session, options, query));
  const bool chooses = !options.selection.where.empty() || !options.selection.metrics.empty();
  if (trend.nights.empty() || (chooses && trend.lines.empty())) {
    Say("benchlane: ", Quoted(trend.name), " has no results",
        chooses ? " that match --metric and --where" : "",
        options.days == 0 ? ""
                          : " in the last " + Count(options.days, "day") + "; --days 0 takes all",
        options.dirty ? "" : "; those of a working tree with uncommitted changes need --dirty");
    return 1;
  }

  RETURN_IF_ERROR(AddLatestSweep(session, trend));
  const fs::path out = options.out.empty() ? "report-" + SafeName(trend.name) : options.out;
  RETURN_IF_ERROR(MakeFolders(out));
  // Else it would travel with the next job from this folder.
  if (options.out.empty()) RETURN_IF_ERROR(ReplaceFile(out / ".benchlaneignore", "*\n"));
  if (!options.no_logs) RETURN_IF_ERROR(SaveBestLogs(session, out, trend));
  RETURN_IF_ERROR(WriteWorkbook(trend, out / kWorkbookFile));
  RETURN_IF_ERROR(SaveInside(
      out, kDataFile, [&](const ByteSink& sink) { return sink(RenderJson(TrendJson(trend))); }));
  RETURN_IF_ERROR(
      SaveInside(out, kPageFile, [&](const ByteSink& sink) { return sink(RenderPage(trend)); }));
  Say("reported ", Count(std::ssize(trend.nights), "night"), " of ", trend.lines.size(),
      " series in ", out.native());
  return PrintAndSucceed((out / kPageFile).native() + "\n");
}

}  // namespace

void AddReport(CommandLine& line) {
  auto [command, options] =
      line.Add("report", "Write a name's trend as a page, a workbook and JSON, with its best logs",
               ReportCommand);
  command.add_option("NAME", options.selection.name, "The jobs' name")->required()->type_name("");
  command
      .add_option("--days", options.days, "Today and the days before it; 0 for all (default: 7)")
      ->check(CLI::Range(0, 100'000).description(""));
  command.add_option("-o,--out", options.out, "The folder (default: report-NAME)")
      ->type_name("DIR");
  command
      .add_option("--where", options.selection.where,
                  "Only cases with this parameter; repeat a name for either value")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command.add_option("--metric", options.selection.metrics, "Only this metric; may be repeated")
      ->allow_extra_args(false);
  command.add_flag("--dirty", options.dirty,
                   "Also results of working trees with uncommitted changes");
  command.add_flag("--no-logs", options.no_logs, "Save no logs");
}

}  // namespace benchlane::client
