#include <algorithm>
#include <limits>
#include <set>

#include "absl/strings/str_join.h"
#include "client/commands/command.h"
#include "client/commands/history_flags.h"
#include "client/print/history/fetch.h"
#include "client/print/history/series_view.h"

namespace benchlane::client {
namespace {

constexpr size_t kPointsForPeople = 10;

struct HistoryOptions {
  Selection selection;
  bool dirty = false;
  bool all = false;
  std::optional<size_t> last;
  Format format = Format::kTable;
};

// Leaves out what is measured on the side, unless nothing else is there.
void HideIncidental(std::vector<v1::Series>& all, Format format) {
  if (std::ranges::all_of(all, &v1::Series::incidental)) return;
  std::set<std::string> hidden;
  std::erase_if(all, [&](const v1::Series& series) {
    if (series.incidental()) hidden.insert(series.metric());
    return series.incidental();
  });
  if (!hidden.empty() && IsForPeople(format)) Say("--all also shows ", absl::StrJoin(hidden, ", "));
}

absl::StatusOr<std::string> WhyNoPoints(Session& session, v1::ListSeriesRequest request) {
  request.set_with_dirty(true);
  request.set_last(1);
  ASSIGN_OR_RETURN(const std::vector<v1::Series> dirty, FetchSeries(session, request));
  if (!dirty.empty()) return "all its runs were from a dirty working tree; --dirty shows them";
  v1::ListJobsRequest named;
  named.set_name(request.name());
  ASSIGN_OR_RETURN(const v1::ListJobsResponse newest, session.Call(&Api::ListJobs, named));
  if (newest.jobs().empty() || !std::ranges::all_of(newest.jobs(), &v1::Job::has_baseline))
    return "no points match";
  return absl::StrCat("its jobs compare two commits, as --against does, and those enter no trend; ",
                      "`benchlane compare ", newest.jobs(0).id(),
                      "` has the latest verdict, and a run without --against adds a point");
}

absl::StatusOr<int> HistoryCommand(const HistoryOptions& options) {
  ASSIGN_OR_RETURN(auto request, RequestFor<v1::ListSeriesRequest>(options.selection));
  if (request.name().empty()) return Invalid("NAME is empty; `benchlane jobs` shows the names");
  request.set_with_dirty(options.dirty);
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(std::vector<v1::Series> all, FetchSeries(session, request));
  if (all.empty()) {
    RETURN_IF_ERROR(CheckNameIsKnown(session, request.name()));
    ASSIGN_OR_RETURN(const std::string why, WhyNoPoints(session, request));
    Say(why);
  }
  if (!options.all && request.metrics().empty()) HideIncidental(all, options.format);
  const size_t last = options.last.value_or(
      IsForPeople(options.format) ? kPointsForPeople : std::numeric_limits<size_t>::max());
  return PrintAndSucceed(RenderHistory(all, last, options.format));
}

}  // namespace

void AddHistory(CommandLine& line) {
  auto [command, options] =
      line.Add("history", "Show each series of a job name over time", HistoryCommand);
  command.add_option("NAME", options.selection.name, "The jobs' name")->required()->type_name("");
  AddSelectionFlags(command, options.selection, options.dirty);
  command.add_flag("--all", options.all,
                   "Also wall_time, cpu_time, peak_rss and the devices' figures");
  command
      .add_option("--last", options.last,
                  "How many points of each series to list (default: 10; in JSON and CSV, all)")
      ->check(CLI::Range(0, 100'000'000).description(""))
      ->type_name("N");
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
