#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/print/history/change_view.h"
#include "client/print/history/series_view.h"
#include "client/print/labels.h"
#include "client/report/captions.h"
#include "client/report/chart.h"
#include "client/report/formats.h"
#include "client/report/sweep_chart.h"
#include "lib/base/text.h"

namespace benchlane::client {
namespace {

constexpr std::pair<const char*, const char*> kStyleSheets[] = {
#include "report_style.inc"
};

constexpr size_t kMostPageCharts = 200;
// The table of nights shows the first metric's values if they fit.
constexpr size_t kMostNightColumns = 6;

// `style` is a class. The arguments of both are markup.
std::string Tag(const char* name, const std::string& inside, const std::string& style = "") {
  return absl::StrCat("<", name, style.empty() ? "" : " class=\"" + style + "\"", ">", inside, "</",
                      name, ">");
}

std::string TableOf(const std::string& headers, const std::string& rows) {
  return Tag("div", Tag("table", Tag("tr", headers) + "\n" + rows), "sheet") + "\n";
}

std::string LinkTo(const std::string& path, const std::string& text) {
  return absl::StrCat("<a href=\"", Escaped(path), "\">", text, "</a>");
}

std::string DateOf(const Trend& trend, size_t night, const char* form = "%Y-%m-%d") {
  return FormatInZone(trend, trend.nights[night].at_ms, form);
}

std::string ValueOf(const Line& line, size_t night) {
  return Escaped(FormatNumber(line.points.at(night).value()) + " " + line.series.unit());
}

std::string PageHeader(const Trend& trend) {
  const auto count = [&](v1::State state) {
    return std::ranges::count(trend.nights, state, &Night::state);
  };
  std::string period =
      absl::StrCat(DateOf(trend, 0), " to ", DateOf(trend, trend.nights.size() - 1), " · ",
                   Count(std::ssize(trend.nights), "night"));
  if (const int64_t failed = count(v1::STATE_FAILED)) {
    period += ", " + Tag("span", absl::StrCat(failed, " failed"), "worse");
  }
  absl::StrAppend(&period, " · ", trend.lines.size(), " series · ",
                  LinkTo(kWorkbookFile, "workbook"), " · ", LinkTo(kDataFile, "data"));
  std::string html = Tag("h1", Escaped(trend.name)) + Tag("p", period);
  if (trend.constants.empty()) return html;
  return html +
         Tag("p",
             Escaped(Shorten(absl::StrJoin(trend.constants, " · ", absl::PairFormatter("=")), 600)),
             "faint");
}

std::string ChangesSection(const Trend& trend) {
  std::multimap<size_t, std::string, std::greater<>> rows;
  for (const Line& line : trend.lines) {
    for (const auto& [night, change] : line.changes) {
      const std::string verdict = WordForChange(change);
      rows.emplace(
          night,
          Tag("tr",
              absl::StrCat(
                  Tag("td", DateOf(trend, night), "tight"),
                  Tag("td",
                      Escaped(TitleOf(line)) + (line.series.muted() ? " <small>muted</small>" : ""),
                      "prose"),
                  Tag("td", SizeOfChange(change), "number " + verdict), Tag("td", verdict, verdict),
                  Tag("td", Tag("code", Escaped(CommitRange(change)))),
                  Tag("td", Escaped(NotesOnChange(change))))));
    }
  }
  if (rows.empty()) return Tag("p", "No lasting change was found in this period.", "faint");
  std::string body;
  for (const auto& [night, row] : rows) body += row + "\n";
  return Tag("h2", "Changes") +
         TableOf(R"(<th>Since<th>Series<th class="number">Size<th><th>Commits<th>Notes)", body);
}

std::string LogLinks(const BestRun& run) {
  if (!run.missing.empty()) return " (no log: " + Escaped(run.missing) + ")";
  if (run.logs.empty()) return "";
  return " (" + LinkTo(run.logs[0], absl::StrCat("log of run ", run.run_id)) + ")";
}

std::string LatestOf(const Trend& trend, const Line& line) {
  return DateOf(trend, line.points.rbegin()->first) + LogLinks(line.latest_run);
}

std::string BestOf(const Trend& trend, const Line& line) {
  const std::optional<size_t> best = BestNight(line);
  if (!best) return "";
  return absl::StrCat(ValueOf(line, *best), " on ", DateOf(trend, *best), LogLinks(line.best_run));
}

std::string CardOf(const Trend& trend, const Line& line) {
  const std::string name = Escaped(line.label.empty() ? line.series.metric() : line.label);
  const std::string devices = DevicesOfSeries(line.series);
  const std::string best = BestOf(trend, line);
  return Tag("figure",
             absl::StrCat(
                 Tag("figcaption",
                     Tag("span",
                         name + " " +
                             Tag("small", line.label.ends_with(devices) ? "" : Escaped(devices))) +
                         Tag("span", ValueOf(line, line.points.rbegin()->first))),
                 DrawChart(trend, line),
                 Tag("p", "Latest on " + LatestOf(trend, line) +
                              (best.empty() ? "" : " · best " + best)))) +
         "\n";
}

std::string MetricSection(const Trend& trend, const std::vector<const Line*>& lines,
                          const std::set<const Line*>& charted) {
  const v1::Series& first = lines[0]->series;
  const bool one_scale = std::ranges::all_of(
      lines, [&](const Line* line) { return DescribeScale(line->series) == DescribeScale(first); });
  std::string cards;
  std::string rows;
  for (const Line* line : lines) {
    if (charted.contains(line)) {
      cards += CardOf(trend, *line);
      continue;
    }
    rows += Tag("tr",
                absl::StrCat(Tag("td", Escaped(line->label), "prose"),
                             Tag("td", ValueOf(*line, line->points.rbegin()->first), "number"),
                             Tag("td", LatestOf(trend, *line)), Tag("td", BestOf(trend, *line)))) +
            "\n";
  }
  std::string html = Tag("h2", Escaped(first.metric()) + " " +
                                   Tag("small", one_scale ? Escaped(DescribeScale(first)) : "")) +
                     Tag("div", cards, "cards");
  if (rows.empty()) return html;
  return html +
         Tag("p",
             absl::StrCat("A page has ", kMostPageCharts,
                          " charts at most; --metric and --where choose others."),
             "faint") +
         TableOf(R"(<th>Case<th class="number">Latest<th>On<th>Best)", rows);
}

std::string MetricSections(const Trend& trend, bool incidental,
                           const std::set<const Line*>& charted) {
  std::vector<std::vector<const Line*>> metrics;
  for (const Line& line : trend.lines) {
    if (line.series.incidental() != incidental) continue;
    if (metrics.empty() || metrics.back()[0]->series.metric() != line.series.metric())
      metrics.emplace_back();
    metrics.back().push_back(&line);
  }
  std::string html;
  for (const std::vector<const Line*>& lines : metrics)
    html += MetricSection(trend, lines, charted);
  return html;
}

std::string LoadSection(const Trend& trend) {
  if (trend.sweep_charts.empty()) return "";
  std::string answers, cards;
  for (const std::string& answer : trend.slo_answers) answers += Tag("p", Escaped(answer));
  for (const SweepChart& chart : trend.sweep_charts) {
    cards += Tag("figure", Tag("figcaption", Tag("div", Escaped(chart.title), "whole")) +
                               DrawSweepChart(chart) + Tag("p", DrawSweepLegend(chart)));
  }
  return Tag("h2", "Under load " + Tag("small", absl::StrCat("job ", trend.swept_job))) + answers +
         Tag("div", cards, "cards spaced");
}

std::string NightsSection(const Trend& trend) {
  std::vector<const Line*> columns;
  for (const Line& line : trend.lines) {
    if (line.series.metric() == trend.lines[0].series.metric()) columns.push_back(&line);
  }
  if (columns.size() > kMostNightColumns) columns.clear();
  std::string headers = "<th>Submitted<th>Job<th>Commit<th>State";
  for (const Line* line : columns) {
    headers += Tag("th", Escaped(Shorten(line->label, 60)), "number");
  }
  std::string rows;
  for (size_t index = trend.nights.size(); index-- > 0;) {
    const Night& night = trend.nights[index];
    std::string row = absl::StrCat(
        Tag("td", DateOf(trend, index, "%Y-%m-%d %H:%M"), "tight"),
        Tag("td", absl::StrJoin(night.jobs, ", ")),
        Tag("td", Tag("code", Escaped(Shorten(absl::StrJoin(night.commits, " "), 30)))),
        Tag("td", DescribeState(night), night.state == v1::STATE_FAILED ? "worse" : ""));
    for (const Line* line : columns) {
      row += Tag("td", line->points.contains(index) ? ValueOf(*line, index) : "", "number");
    }
    std::string remarks;
    for (const std::string& remark : RemarksOn(trend, night)) remarks += Tag("p", Escaped(remark));
    rows += Tag("tr", row + Tag("td", remarks, "prose faint")) + "\n";
  }
  return Tag("h2", "Nights " +
                       Tag("small", columns.empty() ? "" : Escaped(columns[0]->series.metric()))) +
         TableOf(headers + "<th>Notes", rows);
}

}  // namespace

std::string RenderPage(const Trend& trend) {
  const std::vector<const Line*> chosen = LinesToChart(trend, kMostPageCharts);
  const std::set<const Line*> charted(chosen.begin(), chosen.end());
  std::string own = MetricSections(trend, false, charted);
  std::string incidental = MetricSections(trend, true, charted);
  if (own.empty()) own.swap(incidental);
  if (!own.empty()) {
    own += Tag(
        "p",
        R"(<br><span class="worse">✕</span> no value · <span class="mark">▲</span> the driver, host or )"
        "job changed · ○ interference or uncommitted changes · ┆ a lasting change",
        "faint");
  }
  return absl::StrCat(
      "<!doctype html>\n"
      R"(<html lang="en"><head><meta charset="utf-8">)"
      R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
      R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">)",
      Tag("title", Escaped(trend.name)), "\n", Tag("style", kStyleSheets[0].second),
      "</head><body>\n", PageHeader(trend), ChangesSection(trend), LoadSection(trend), own,
      NightsSection(trend),
      incidental.empty()
          ? ""
          : Tag("details", Tag("summary", "What benchlane measured besides") + incidental),
      Tag("p",
          "<br>Written by benchlane on " +
              Escaped(FormatInZone(trend, trend.until_ms, "%Y-%m-%d %H:%M %Z")),
          "faint"),
      "</body></html>\n");
}

}  // namespace benchlane::client
