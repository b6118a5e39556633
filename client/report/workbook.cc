#include <xlsxwriter.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "client/print/history/change_view.h"
#include "client/print/labels.h"
#include "client/report/captions.h"
#include "client/report/chart.h"
#include "client/report/formats.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::client {
namespace {

constexpr char kNightsSheet[] = "Nights";
constexpr size_t kMostSheetCharts = 60;
// Date, job, commit and state come before the series, and the notes after them.
constexpr int kFirstSeriesColumn = 4;
constexpr int kChartRows = 16;
constexpr int kChartColumns = 9;

struct CellStyles {
  lxw_format* header;
  lxw_format* date;
  lxw_format* failed;
  lxw_format* percent;
  lxw_format* decimals;
};

CellStyles AddCellStyles(lxw_workbook* book) {
  const CellStyles styles{workbook_add_format(book), workbook_add_format(book),
                          workbook_add_format(book), workbook_add_format(book),
                          workbook_add_format(book)};
  format_set_bold(styles.header);
  format_set_text_wrap(styles.header);
  format_set_align(styles.header, LXW_ALIGN_VERTICAL_TOP);
  format_set_align(styles.header, LXW_ALIGN_CENTER);
  format_set_bg_color(styles.header, 0xE8ECF2);
  format_set_num_format(styles.date, "yyyy-mm-dd hh:mm");
  format_set_align(styles.date, LXW_ALIGN_CENTER);
  format_set_font_color(styles.failed, 0xC62F2F);
  format_set_num_format(styles.percent, "+0.0%;-0.0%");
  format_set_align(styles.percent, LXW_ALIGN_CENTER);
  format_set_num_format(styles.decimals, "0.000");
  return styles;
}

// A string cell is never read as a formula, whatever it starts with.
void WriteText(lxw_worksheet* sheet, size_t row, size_t column, const std::string& text,
               lxw_format* style = nullptr) {
  worksheet_write_string(sheet, row, column, Shorten(Printable(text), 8000).c_str(), style);
}

// Three decimals line a column up, but would hide a small value.
void WriteValue(lxw_worksheet* sheet, size_t row, size_t column, double value,
                const CellStyles& styles) {
  const bool fits = std::abs(value) >= 0.1 && std::abs(value) < 1e9;
  worksheet_write_number(sheet, row, column, value, fits ? styles.decimals : nullptr);
}

// Spreadsheets count days from the end of 1899, in local time.
double SerialDate(const Trend& trend, int64_t ms) {
  const absl::CivilSecond local = absl::ToCivilSecond(absl::FromUnixMillis(ms), trend.zone);
  return static_cast<double>(local - absl::CivilSecond(1899, 12, 30)) / 86400;
}

lxw_worksheet* AddTableSheet(
    lxw_workbook* book, const char* name, const CellStyles& styles,
    const std::vector<std::pair<std::string, double>>& headers_and_widths) {
  lxw_worksheet* sheet = workbook_add_worksheet(book, name);
  for (size_t column = 0; const auto& [header, width] : headers_and_widths) {
    worksheet_set_column(sheet, column, column, width, nullptr);
    WriteText(sheet, 0, column++, header, styles.header);
  }
  worksheet_freeze_panes(sheet, 1, 1);
  worksheet_set_landscape(sheet);
  return sheet;
}

void AddNightsSheet(lxw_workbook* book, const Trend& trend, const CellStyles& styles) {
  std::vector<std::pair<std::string, double>> columns = {
      {"Date", 17}, {"Job", 8}, {"Commit", 11}, {"State", 18}};
  for (const Line& line : trend.lines) {
    const std::string& unit = line.series.unit();
    columns.emplace_back(TitleOf(line) + (unit.empty() ? "" : " (" + unit + ")"), 19);
  }
  columns.emplace_back("Notes", 80);
  lxw_worksheet* sheet = AddTableSheet(book, kNightsSheet, styles, columns);
  worksheet_set_row(sheet, 0, 48, nullptr);
  for (size_t row = 1; const Night& night : trend.nights) {
    worksheet_write_number(sheet, row, 0, SerialDate(trend, night.at_ms), styles.date);
    WriteText(sheet, row, 1, absl::StrJoin(night.jobs, ", "));
    WriteText(sheet, row, 2, absl::StrJoin(night.commits, " "));
    WriteText(sheet, row, 3, DescribeState(night),
              night.state == v1::STATE_FAILED ? styles.failed : nullptr);
    WriteText(sheet, row++, columns.size() - 1, absl::StrJoin(RemarksOn(trend, night), "; "));
  }
  for (size_t column = kFirstSeriesColumn; const Line& line : trend.lines) {
    for (const auto& [night, point] : line.points) {
      // A chart would draw text as 0. The night's notes tell of such a value.
      if (!std::isfinite(point.value())) continue;
      WriteValue(sheet, night + 1, column, point.value(), styles);
    }
    ++column;
  }
}

// Names are references to cells: as text, one that starts with "=" would be taken for a formula.
lxw_chart* MakeSheetChart(lxw_workbook* book, const Trend& trend, const Line& line) {
  const size_t column = kFirstSeriesColumn + (&line - trend.lines.data());
  lxw_chart* chart = workbook_add_chart(book, LXW_CHART_SCATTER_STRAIGHT_WITH_MARKERS);
  lxw_chart_series* series = chart_add_series(chart, nullptr, nullptr);
  chart_series_set_categories(series, kNightsSheet, 1, 0, trend.nights.size(), 0);
  chart_series_set_values(series, kNightsSheet, 1, column, trend.nights.size(), column);
  chart_series_set_name_range(series, kNightsSheet, 0, column);
  lxw_chart_line stroke{.color = 0x2563C9, .width = 1.5};
  lxw_chart_fill fill{.color = stroke.color};
  chart_series_set_line(series, &stroke);
  chart_series_set_marker_type(series, LXW_CHART_MARKER_CIRCLE);
  chart_series_set_marker_size(series, line.points.size() > 45 ? 2 : 5);
  chart_series_set_marker_line(series, &stroke);
  chart_series_set_marker_fill(series, &fill);
  lxw_chart_font title{.size = 11};
  chart_title_set_name_range(chart, kNightsSheet, 0, column);
  chart_title_set_name_font(chart, &title);
  chart_legend_set_position(chart, LXW_CHART_LEGEND_NONE);

  const double first = std::floor(SerialDate(trend, trend.nights.front().at_ms));
  const double last = std::floor(SerialDate(trend, trend.nights.back().at_ms)) + 1;
  chart_axis_set_min(chart->x_axis, first);
  chart_axis_set_max(chart->x_axis, last);
  chart_axis_set_major_unit(chart->x_axis, std::ceil((last - first) / 7));
  chart_axis_set_num_format(chart->x_axis, last - first > 300 ? "yyyy-mm" : "mmm d");
  chart_axis_set_label_position(chart->x_axis, LXW_CHART_AXIS_LABEL_POSITION_LOW);
  const ValueAxis axis = ChooseValueAxis(line);
  chart_axis_set_num_format(chart->y_axis, "General");
  chart_axis_set_min(chart->y_axis, axis.low);
  chart_axis_set_max(chart->y_axis, axis.high);
  chart_axis_set_major_unit(chart->y_axis, axis.step);
  lxw_chart_line grid{.color = 0xE1E4E9};
  chart_axis_major_gridlines_set_line(chart->y_axis, &grid);
  return chart;
}

void AddChartsSheet(lxw_workbook* book, const Trend& trend) {
  lxw_worksheet* sheet = workbook_add_worksheet(book, "Charts");
  worksheet_gridlines(sheet, LXW_HIDE_ALL_GRIDLINES);
  worksheet_fit_to_pages(sheet, 1, 0);
  const std::vector<const Line*> lines = LinesToChart(trend, kMostSheetCharts);
  if (lines.size() < trend.lines.size()) {
    WriteText(sheet, 0, 0,
              absl::StrCat(lines.size(), " of the ", trend.lines.size(),
                           " series have a chart; --metric and --where choose others."));
  }
  lxw_chart_options size{.x_scale = 1.18, .y_scale = 1.08};
  for (size_t i = 0; i < lines.size(); ++i) {
    worksheet_insert_chart_opt(sheet, 1 + i / 2 * kChartRows, i % 2 * kChartColumns,
                               MakeSheetChart(book, trend, *lines[i]), &size);
  }
}

void AddChangesSheet(lxw_workbook* book, const Trend& trend, const CellStyles& styles) {
  lxw_worksheet* sheet = AddTableSheet(book, "Changes", styles,
                                       {{"Since", 17},
                                        {"Series", 50},
                                        {"Before", 12},
                                        {"After", 12},
                                        {"Size", 9},
                                        {"Verdict", 10},
                                        {"Commits", 22},
                                        {"Notes", 60}});
  worksheet_fit_to_pages(sheet, 1, 0);
  size_t row = 1;
  for (const Line& line : trend.lines) {
    for (const auto& [night, change] : line.changes) {
      worksheet_write_number(sheet, row, 0, SerialDate(trend, trend.nights[night].at_ms),
                             styles.date);
      WriteText(sheet, row, 1, TitleOf(line));
      WriteValue(sheet, row, 2, change.level_before(), styles);
      WriteValue(sheet, row, 3, change.level_after(), styles);
      if (HasRatio(change))
        worksheet_write_number(sheet, row, 4, change.ratio() - 1, styles.percent);
      WriteText(sheet, row, 5, WordForChange(change));
      WriteText(sheet, row, 6, CommitRange(change));
      WriteText(sheet, row++, 7, NotesOnChange(change));
    }
  }
}

}  // namespace

absl::Status WriteWorkbook(const Trend& trend, const fs::path& path) {
  const fs::path draft = path.parent_path() / (".part-" + RandomHex(6));
  lxw_workbook* book = workbook_new(draft.c_str());
  CHECK(book != nullptr);
  const CellStyles styles = AddCellStyles(book);
  AddNightsSheet(book, trend, styles);
  AddChartsSheet(book, trend);
  AddChangesSheet(book, trend, styles);
  absl::Status status;
  if (const lxw_error error = workbook_close(book); error != LXW_NO_ERROR) {  // It also frees.
    status = Invalid(path.native(), ": ", lxw_strerror(error));
  } else if (rename(draft.c_str(), path.c_str()) != 0) {
    status = ErrnoError(path.native());
  }
  if (!status.ok()) RemoveTree(draft).IgnoreError();
  return status;
}

}  // namespace benchlane::client
