#include "client/print/history/series_view.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "lib/base/text.h"
#include "lib/rpc/names.h"

namespace benchlane::client {
namespace {

using PointSpan = absl::Span<const v1::Point* const>;

constexpr size_t kSparklinePoints = 60;

bool IsInTrend(const v1::Point& point) {
  return !point.disturbed() && point.exclusion().empty() && std::isfinite(point.value());
}

// The first is greater than the second if no point is in the trend.
std::pair<double, double> RangeOfPoints(PointSpan points) {
  double least = INFINITY, greatest = -INFINITY;
  for (const v1::Point* point : points) {
    if (!IsInTrend(*point)) continue;
    least = std::min(least, point->value());
    greatest = std::max(greatest, point->value());
  }
  return {least, greatest};
}

std::string HeadingOfSeries(const v1::Series& series) {
  std::vector<std::string> parts = {
      series.metric() + (series.unit().empty() ? "" : " (" + series.unit() + ")"),
      FormatParams(series.params()),
      series.variant().empty() ? "" : "variant " + series.variant(),
      DevicesOfSeries(series).empty() ? "" : "on " + DevicesOfSeries(series),
      series.better() == v1::BETTER_UNSPECIFIED ? "" : rpc::NameOf(series.better()) + " is better",
      series.muted()
          ? absl::StrCat("muted (`benchlane changes --unmute ", series.points(0).id(), "`)")
          : ""};
  std::erase(parts, "");
  return absl::StrJoin(parts, "; ");
}

std::string TrendLine(PointSpan points) {
  const PointSpan drawn = points.last(std::min(points.size(), kSparklinePoints));
  const auto [least, greatest] = RangeOfPoints(drawn);
  return absl::StrCat(
      Sparkline(drawn), "  ",
      drawn.size() < points.size() ? absl::StrCat("the last ", drawn.size(), " of ") : "",
      Count(points.size(), "point"),
      least < greatest
          ? absl::StrCat(", from ", FormatNumber(least), " to ", FormatNumber(greatest))
          : "");
}

TextTable PointTable(PointSpan points, size_t last) {
  TextTable table{{"finished", "commit", "value", "n", "job", "marks"}};
  size_t earlier = 0;
  for (size_t back = 0; back < points.size(); ++back) {
    const v1::Point& point = *points[points.size() - 1 - back];
    std::vector<std::string> marks(point.marks().begin(), point.marks().end());
    if (!point.exclusion().empty()) marks.insert(marks.begin(), point.exclusion());
    for (const std::string& tag : point.job_tags()) marks.push_back("tag " + tag);
    for (const std::string& note : point.job_notes()) marks.push_back("note by " + note);
    if (back >= last && (marks.empty() || ++earlier > last)) continue;
    if (point.disturbed()) marks.insert(marks.begin(), "disturbed, so not in the trend");
    for (const v1::Doubt& doubt : point.doubts()) marks.push_back(doubt.text());
    table.rows.push_back({FormatTime(point.finished_at_ms()), CommitOfPoint(point),
                          FormatNumber(point.value()), point.n() > 1 ? absl::StrCat(point.n()) : "",
                          absl::StrCat(point.job_id()), absl::StrJoin(marks, "; ")});
  }
  std::ranges::reverse(table.rows);
  return table;
}

}  // namespace

std::string DevicesOfSeries(const v1::Series& series) {
  if (series.device_model().empty() && series.devices() <= 1) return "";
  return FormatDevices(series.device_model(), series.devices());
}

std::string CommitOfPoint(const v1::Point& point) {
  if (std::ranges::all_of(point.commit(), absl::ascii_isxdigit) && point.commit().size() >= 12) {
    return FormatCommit(point.commit(), point.dirty());
  }
  return point.commit() + (point.dirty() ? "+dirty" : "");
}

Json BetterJson(v1::Better better) {
  return better == v1::BETTER_UNSPECIFIED ? Json() : Json(rpc::NameOf(better));
}

Json SeriesKeyJson(const v1::Series& series) {
  return {{"name", series.name()},
          {"params", ParamsJson(series.params())},
          {"variant", series.variant()},
          {"metric", series.metric()},
          {"device_model", series.device_model()},
          {"devices", series.devices()},
          {"unit", series.unit()},
          {"better", BetterJson(series.better())}};
}

Json PointJson(const v1::Point& point) {
  return {{"point", point.id()},
          {"job", point.job_id()},
          {"case", IdJson(point.case_number())},
          {"value", JsonNumber(point.value())},
          {"n", point.n()},
          {"min", JsonNumber(point.min())},
          {"max", JsonNumber(point.max())},
          {"stddev", KnownNumber(point.has_stddev(), point.stddev())},
          {"finished_at", TimeJson(point.finished_at_ms())},
          {"commit", TextJson(point.commit())},
          {"dirty", point.dirty()},
          {"disturbed", point.disturbed()},
          {"agent", point.agent()},
          {"marks", TextsJson(point.marks())},
          {"excluded", !point.exclusion().empty()},
          {"exclusion", TextJson(point.exclusion())},
          {"job_tags", TextsJson(point.job_tags())},
          {"job_notes", TextsJson(point.job_notes())},
          {"doubts", DoubtsJson(point.doubts())}};
}

std::string Sparkline(PointSpan points) {
  const auto [least, greatest] = RangeOfPoints(points);
  std::string line;
  for (const v1::Point* point : points) {
    if (!point->marks().empty()) line += "│";
    line += IsInTrend(*point) ? SparkOf(point->value(), least, greatest) : "×";
  }
  return line;
}

std::string RenderHistory(const std::vector<v1::Series>& all, size_t last, Format format) {
  std::string text;
  Listing listing{.example = SeriesKeyJson({})};
  listing.example.update(PointJson({}));
  for (const v1::Series& series : all) {
    const PointSpan points(series.points().data(), series.points_size());
    if (IsForPeople(format)) {
      absl::StrAppend(&text, text.empty() ? "" : "\n", RenderLine(HeadingOfSeries(series), format),
                      RenderLine(TrendLine(points), format),
                      RenderTable(PointTable(points, last), format));
      continue;
    }
    Json record = SeriesKeyJson(series);
    if (format == Format::kJson)
      record.update({{"muted", series.muted()}, {"points", Json::array()}});
    for (const v1::Point* point : points.last(std::min(last, points.size()))) {
      Json own = PointJson(*point);
      if (!point->unit().empty()) own["unit"] = point->unit();
      if (format == Format::kJson) {
        record["points"].push_back(std::move(own));
      } else {
        listing.records.emplace_back(record).update(own);
      }
    }
    if (format == Format::kJson) listing.records.push_back(std::move(record));
  }
  return IsForPeople(format) ? text : Render(listing, format);
}

}  // namespace benchlane::client
