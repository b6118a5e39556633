#include "client/report/sweep_chart.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/chart.h"
#include "lib/format/listing.h"

namespace benchlane::client {
namespace {

constexpr size_t kCurveColours = 6;

struct SweepFrame {
  static constexpr int kLeft = 66, kRight = 496, kTop = 20, kBottom = 236;
  ValueAxis x, y;

  double X(double value) const { return kLeft + value / x.high * (kRight - kLeft); }
  double Y(double value) const { return kBottom - value / y.high * (kBottom - kTop); }

  std::string PathThrough(const std::vector<SweepChart::Dot>& dots) const {
    std::string path;
    for (const SweepChart::Dot& dot : dots)
      absl::StrAppendFormat(&path, "%s%.1f %.1fh0", path.empty() ? "M" : "L", X(dot.x), Y(dot.y));
    return path;
  }
};

SweepFrame FrameOf(const SweepChart& chart) {
  double x = chart.limit.value_or(0), y = 0;
  for (const SweepChart::Curve& curve : chart.curves) {
    for (const SweepChart::Dot& dot : curve.dots) {
      x = std::max(x, dot.x);
      y = std::max(y, dot.y);
    }
  }
  return {RoundAxis(0, x), RoundAxis(0, y)};
}

void DrawSweepAxes(const SweepChart& chart, const SweepFrame& frame, std::string& svg) {
  for (int i = 0; i <= std::lround(frame.x.high / frame.x.step); ++i) {
    const double at = frame.X(i * frame.x.step);
    absl::StrAppendFormat(
        &svg,
        R"(<path class="grid" d="M%.1f %dV%d"/><text x="%.1f" y="%d" text-anchor="middle">%g</text>)",
        at, SweepFrame::kTop, SweepFrame::kBottom, at, SweepFrame::kBottom + 16, i * frame.x.step);
  }
  for (int i = 0; i <= std::lround(frame.y.high / frame.y.step); ++i) {
    const double at = frame.Y(i * frame.y.step);
    absl::StrAppendFormat(
        &svg,
        R"(<path class="grid" d="M%d %.1fH%d"/><text x="%d" y="%.1f" text-anchor="end">%g</text>)",
        SweepFrame::kLeft, at, SweepFrame::kRight, SweepFrame::kLeft - 6, at + 4, i * frame.y.step);
  }
  absl::StrAppendFormat(&svg, R"(<text x="281" y="272" text-anchor="middle">%s</text>)",
                        Escaped(chart.x_title));
  absl::StrAppendFormat(
      &svg,
      R"svg(<text transform="translate(12 128)rotate(-90)" text-anchor="middle">%s</text>)svg",
      Escaped(chart.y_title));
}

}  // namespace

std::string DrawSweepChart(const SweepChart& chart) {
  const SweepFrame frame = FrameOf(chart);
  std::string svg = absl::StrFormat(R"(<svg viewBox="0 0 520 280" role="img" aria-label="%s">)",
                                    Escaped(chart.title));
  DrawSweepAxes(chart, frame, svg);
  absl::StrAppend(&svg, R"(<path class="frontier" d=")", frame.PathThrough(chart.frontier),
                  R"("/>)");
  if (chart.limit) {
    const double at = frame.X(*chart.limit);
    absl::StrAppendFormat(
        &svg,
        R"(<g class="worse"><path class="step" d="M%.1f %dV%d"/><text x="%.1f" y="13" text-anchor="middle">SLO</text></g>)",
        at, SweepFrame::kTop, SweepFrame::kBottom, at);
  }
  std::vector<std::pair<double, double>> labelled;
  for (size_t i = 0; i < chart.curves.size(); ++i) {
    absl::StrAppendFormat(&svg, R"(<g class="c%d"><path class="curve" d="%s"/>)", i % kCurveColours,
                          frame.PathThrough(chart.curves[i].dots));
    const bool leans_left = chart.curves[i].dots.back().x < chart.curves[i].dots[0].x;
    for (const SweepChart::Dot& dot : chart.curves[i].dots) {
      const double x = frame.X(dot.x), y = frame.Y(dot.y);
      absl::StrAppendFormat(
          &svg,
          R"(<circle class="%s" cx="%.1f" cy="%.1f" r="3.4"><title>%s: %s, %s</title></circle>)",
          dot.missed ? "missed" : "met", x, y, Escaped(dot.name), FormatNumber(dot.x),
          FormatNumber(dot.y));
      if (std::ranges::any_of(labelled, [&](const auto& other) {
            return std::abs(other.first - x) < 24 && std::abs(other.second - y) < 12;
          })) {
        continue;
      }
      labelled.emplace_back(x, y);
      absl::StrAppendFormat(&svg, R"(<text x="%.1f" y="%.1f">%s</text>)", x + 5,
                            y + (leans_left ? -5 : 13), Escaped(dot.level));
    }
    svg += "</g>";
  }
  return svg + "</svg>";
}

std::string DrawSweepLegend(const SweepChart& chart) {
  std::string html;
  for (size_t i = 0; i < chart.curves.size(); ++i) {
    absl::StrAppendFormat(&html, R"(<span class="c%d">● %s</span> · )", i % kCurveColours,
                          Escaped(chart.curves[i].name));
  }
  return html + Escaped(chart.note);
}

}  // namespace benchlane::client
