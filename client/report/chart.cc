#include "client/report/chart.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/print/history/change_view.h"
#include "client/print/history/series_view.h"
#include "client/print/labels.h"
#include "client/report/captions.h"
#include "lib/base/text.h"
#include "lib/metrics/contention.h"

namespace benchlane::client {
namespace {

constexpr int kChartWidth = 520;
constexpr int kChartHeight = 210;
constexpr int kPlotLeft = 58;
constexpr int kPlotRight = 508;
constexpr int kPlotTop = 22;
constexpr int kPlotBottom = 174;
// With more, the dots would merge into the line.
constexpr size_t kMostDots = 120;

struct Plot {
  const Trend& trend;
  ValueAxis axis;
  double first_ms;
  double last_ms;

  double XAt(int64_t ms) const {
    return std::lerp(kPlotLeft + 14.0, kPlotRight - 14.0,
                     (static_cast<double>(ms) - first_ms) / (last_ms - first_ms));
  }
  double X(size_t night) const { return XAt(trend.nights[night].at_ms); }
  double Y(double value) const {
    return kPlotBottom - (value - axis.low) / (axis.high - axis.low) * (kPlotBottom - kPlotTop);
  }
};

// Larger values would overflow the axis's arithmetic.
bool CanBePlotted(double value) { return std::abs(value) < 1e300; }

void DrawValueAxis(const Plot& plot, std::string& svg) {
  const ValueAxis& axis = plot.axis;
  const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(axis.step) + 1e-9)));
  const bool plain = decimals <= 5 && std::max(-axis.low, axis.high) < 1e7;
  const int steps = static_cast<int>(std::lround((axis.high - axis.low) / axis.step));
  for (int i = 0; i <= steps; ++i) {
    const double value = (std::round(axis.low / axis.step) + i) * axis.step;
    absl::StrAppendFormat(
        &svg,
        R"(<path class="grid" d="M%d %.1fH%d"/><text x="%d" y="%.1f" text-anchor="end">%s</text>)",
        kPlotLeft, plot.Y(value), kPlotRight, kPlotLeft - 6, plot.Y(value) + 4,
        plain ? absl::StrFormat("%.*f", decimals, value) : absl::StrFormat("%.4g", value));
  }
}

// Dates stand under nights, as many as fit. Nights of one day get their times.
void DrawDateAxis(const Plot& plot, std::string& svg) {
  const std::vector<Night>& nights = plot.trend.nights;
  const absl::Duration span = absl::Milliseconds(nights.back().at_ms - nights.front().at_ms);
  const char* form = span > absl::Hours(24 * 300)                   ? "%Y-%m-%d"
                     : nights.size() == 1 || span > absl::Hours(20) ? "%b %d"
                     : span > absl::Minutes(10)                     ? "%H:%M"
                                                                    : "%H:%M:%S";
  double free_up_to = kChartWidth;
  std::string later;
  for (size_t night = nights.size(); night-- > 0;) {
    const std::string date = FormatInZone(plot.trend, nights[night].at_ms, form);
    const double half = 3.6 * static_cast<double>(date.size()) + 5;
    const double x = std::min(plot.X(night), kChartWidth - half);
    if (x + half > free_up_to || date == later) continue;
    absl::StrAppendFormat(
        &svg,
        R"(<path class="grid" d="M%.1f %dv18"/><text x="%.1f" y="%d" text-anchor="middle">%s</text>)",
        plot.X(night), kPlotBottom, x, kPlotBottom + 30, date);
    free_up_to = x - half;
    later = date;
  }
}

void DrawChanges(const Plot& plot, const Line& line, std::string& svg) {
  double free_up_to = kChartWidth;
  for (auto entry = line.changes.rbegin(); entry != line.changes.rend(); ++entry) {
    const auto& [night, change] = *entry;
    const auto after = line.points.find(night);
    const double x = after == line.points.begin()
                         ? plot.X(night) - 8
                         : (plot.X(night) + plot.X(std::prev(after)->first)) / 2;
    const std::string text = SizeOfChange(change) + " " + CommitRange(change);
    absl::StrAppendFormat(&svg,
                          R"(<g class="%s"><title>%s</title><path class="step" d="M%.1f %dV%d"/>)",
                          WordForChange(change), Escaped(text), x, kPlotTop - 5, kPlotBottom);
    const double half = 3.6 * static_cast<double>(text.size());
    const double middle = std::max(half, std::min(x, kChartWidth - half));
    if (middle + half <= free_up_to) {
      absl::StrAppendFormat(&svg, R"(<text x="%.1f" y="12" text-anchor="middle">%s</text>)", middle,
                            Escaped(text));
      free_up_to = middle - half;
    }
    svg += "</g>";
  }
}

std::string DescribePoint(const Trend& trend, const Line& line, size_t night) {
  const v1::Point& point = line.points.at(night);
  std::string text = absl::StrCat(FormatInZone(trend, trend.nights[night].at_ms, "%Y-%m-%d %H:%M"),
                                  ": ", FormatNumber(point.value()), " ", line.series.unit());
  if (point.n() > 1) {
    absl::StrAppend(&text, " (", point.n(), " runs, ", FormatNumber(point.min()), " to ",
                    FormatNumber(point.max()), ")");
  }
  absl::StrAppend(&text, ", job ", point.job_id(), " ", CommitOfPoint(point));
  for (const std::string& mark : point.marks()) absl::StrAppend(&text, "; ", mark);
  if (metrics::ContentionReach(point.doubts()) > 0) text += "; waited for busy CPUs";
  return point.disturbed() ? text + "; met interference" : text;
}

void DrawPoints(const Plot& plot, const Line& line, std::string& svg) {
  std::string path;
  std::string marks;
  const auto cross = [&](size_t night, const std::string& why) {
    absl::StrAppendFormat(
        &marks, R"(<path class="cross" d="M%.1f %dl8 8m0-8l-8 8"><title>%s</title></path>)",
        plot.X(night) - 4, kPlotBottom + 5, Escaped(why));
  };
  bool joined = false;
  for (size_t night = 0; night < plot.trend.nights.size(); ++night) {
    const auto found = line.points.find(night);
    if (found == line.points.end()) {
      if (!FailedThatNight(plot.trend, line, night)) continue;
      const Night& failed = plot.trend.nights[night];
      cross(night, absl::StrCat("job ", failed.jobs.back(), " ", DescribeState(failed)));
      joined = false;
      continue;
    }
    const v1::Point& point = found->second;
    if (!CanBePlotted(point.value())) {
      cross(night, DescribePoint(plot.trend, line, night));
      joined = false;
      continue;
    }
    const double x = plot.X(night);
    const double y = plot.Y(point.value());
    // The "h0" gives a point that stands alone a dot of the line's width.
    absl::StrAppendFormat(&path, "%s%.1f %.1f%s", joined ? "L" : "M", x, y, joined ? "" : "h0");
    joined = true;
    const bool doubtful =
        point.disturbed() || point.dirty() || metrics::ContentionReach(point.doubts()) > 0;
    if (!point.marks().empty()) {
      absl::StrAppendFormat(&marks,
                            R"(<path class="mark" d="M%.1f %dl5 8h-10z"><title>%s</title></path>)",
                            x, kPlotBottom + 5, Escaped(DescribePoint(plot.trend, line, night)));
    }
    if (line.points.size() > kMostDots && !doubtful) continue;
    absl::StrAppendFormat(
        &marks, R"(<circle class="%s" cx="%.1f" cy="%.1f" r="%s"><title>%s</title></circle>)",
        doubtful ? "hollow" : "dot", x, y, line.points.size() > 45 ? "2.2" : "3.2",
        Escaped(DescribePoint(plot.trend, line, night)));
  }
  absl::StrAppend(&svg, R"(<path class="line" d=")", path, R"("/>)", marks);
}

}  // namespace

std::string Escaped(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

ValueAxis ChooseValueAxis(const Line& line) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const auto& [night, point] : line.points) {
    if (!CanBePlotted(point.value())) continue;
    low = std::min(low, point.value());
    high = std::max(high, point.value());
  }
  const double size = std::max(-low, high);
  if (size < 1e-300) return {};
  // At least a twentieth of the level, so that noise does not fill the chart as a step would.
  const double room = std::max(size / 20 - (high - low), 0.0) / 2;
  low = low >= 0 ? std::max(low - room, 0.0) : low - room;
  return RoundAxis(low, high + room);
}

ValueAxis RoundAxis(double low, double high) {
  const double rough = (high - low) / 5;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough <= power       ? 1
                               : rough <= 2 * power ? 2
                               : rough <= 5 * power ? 5
                                                    : 10);
  return {std::floor(low / step) * step, std::ceil(high / step) * step, step};
}

std::string DrawChart(const Trend& trend, const Line& line) {
  const Plot plot{trend, ChooseValueAxis(line), static_cast<double>(trend.nights.front().at_ms) - 1,
                  static_cast<double>(trend.nights.back().at_ms) + 1};
  std::string svg = absl::StrFormat(R"(<svg viewBox="0 0 %d %d" role="img" aria-label="%s">)",
                                    kChartWidth, kChartHeight, Escaped(TitleOf(line)));
  DrawValueAxis(plot, svg);
  DrawDateAxis(plot, svg);
  DrawChanges(plot, line, svg);
  DrawPoints(plot, line, svg);
  return svg + "</svg>";
}

}  // namespace benchlane::client
