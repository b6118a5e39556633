#include "client/report/trend.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "client/print/history/series_view.h"
#include "client/print/labels.h"
#include "client/report/captions.h"
#include "lib/metrics/contention.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/labels.h"

namespace benchlane::client {
namespace {

// A night, before the nights are in order.
struct Sitting {
  Night night;
  std::map<size_t, const v1::Point*> points;  // By line.
};
using PointsOfLines = std::vector<std::pair<size_t, const v1::Point*>>;

void AddImportedSittings(
    const v1::Job& job, const PointsOfLines& points, const Trend& trend,
    std::map<std::pair<absl::CivilDay, std::string>, std::vector<size_t>>& by_day,
    std::vector<Sitting>& sittings) {
  for (const auto& entry : points) {
    const v1::Point& point = *entry.second;
    if (point.finished_at_ms() < trend.since_ms) continue;
    std::vector<size_t>& same_day =
        by_day[{absl::ToCivilDay(absl::FromUnixMillis(point.finished_at_ms()), trend.zone),
                point.commit()}];
    auto free = std::ranges::partition_point(
        same_day, [&](size_t i) { return sittings[i].points.contains(entry.first); });
    if (free == same_day.end()) {
      free = same_day.insert(free, sittings.size());
      sittings.push_back({{.at_ms = point.finished_at_ms(), .imported = true}});
    }
    Sitting& sitting = sittings[*free];
    sitting.points.insert(entry);
    if (std::ranges::count(sitting.night.jobs, job.id()) == 0)
      sitting.night.jobs.push_back(job.id());
  }
}

std::vector<Sitting> MakeSittings(TrendRecords& records, const Trend& trend) {
  std::map<int64_t, PointsOfLines> of_job;
  for (size_t line = 0; line < records.series.size(); ++line) {
    for (const v1::Point& point : records.series[line].points()) {
      of_job[point.job_id()].emplace_back(line, &point);
    }
  }
  std::vector<Sitting> sittings;
  std::map<int64_t, size_t> sitting_of_job;
  std::map<std::pair<absl::CivilDay, std::string>, std::vector<size_t>> imported;
  for (const v1::Job& job : records.jobs) {
    const PointsOfLines& points = of_job[job.id()];
    if (job.origin_kind() == v1::ORIGIN_IMPORT) {
      AddImportedSittings(job, points, trend, imported, sittings);
      continue;
    }
    const auto parent =
        sitting_of_job.find(job.origin_kind() == v1::ORIGIN_RETRY ? job.parent_id() : 0);
    const bool fills_gaps = parent != sitting_of_job.end() &&
                            sittings[parent->second].night.state != v1::STATE_SUCCEEDED &&
                            std::ranges::none_of(points, [&](const auto& entry) {
                              return sittings[parent->second].points.contains(entry.first);
                            });
    if (!fills_gaps) {
      if (points.empty() && records.unsuccessful[job.id()].empty()) continue;
      sittings.push_back({{.at_ms = job.created_at_ms()}});
    }
    Sitting& sitting =
        sittings[sitting_of_job[job.id()] = fills_gaps ? parent->second : sittings.size() - 1];
    sitting.points.insert(points.begin(), points.end());
    sitting.night.jobs.push_back(job.id());
    sitting.night.state = job.state();
    sitting.night.unsuccessful = std::move(records.unsuccessful[job.id()]);
    if (points.empty() && sitting.night.commits.empty() && !job.source().commit().empty()) {
      sitting.night.commits = {FormatCommit(job.source().commit(), job.source().dirty())};
    }
  }
  std::ranges::stable_sort(sittings, {}, [](const Sitting& each) { return each.night.at_ms; });
  return sittings;
}

// A series has one unit and meaning, its latest, and earlier values must not be shown under it.
void DropOtherUnits(v1::Series& series) {
  for (int i = series.points_size() - 1; i > 0; --i) {
    if (!series.points(i).exclusion().empty()) continue;
    for (std::string& mark : *series.mutable_points(i)->mutable_marks()) {
      if (!mark.starts_with("unit ") && !mark.starts_with("meaning ")) continue;
      absl::StrAppend(&mark, ", so earlier values of ", series.metric(), " are left out");
      series.mutable_points()->DeleteSubrange(0, i);
      return;
    }
  }
}

void AddOnce(std::vector<std::string>& texts, const std::string& text) {
  if (!text.empty() && std::ranges::count(texts, text) == 0) texts.push_back(text);
}

void SortLines(std::vector<Line>& lines) {
  std::map<std::string, int64_t> first_series;
  for (const Line& line : lines) {
    int64_t& id = first_series.try_emplace(line.series.metric(), line.series.id()).first->second;
    id = std::min(id, line.series.id());
  }
  std::map<std::string, int64_t> case_number;
  for (const Line& line : lines) {
    int64_t& number = case_number[CaseKey(line.series)];
    number = std::max(number, line.points.rbegin()->second.case_number());
  }
  std::map<int64_t, std::tuple<bool, int64_t, int64_t, int64_t>> rank;
  for (const Line& line : lines) {
    const v1::Series& series = line.series;
    rank[series.id()] = {series.incidental(), first_series[series.metric()],
                         case_number[CaseKey(series)], series.id()};
  }
  std::ranges::sort(lines, {}, [&](const Line& line) { return rank[line.series.id()]; });
}

void AnnotateNights(Trend& trend) {
  for (const Line& line : trend.lines) {
    // What befalls a run is said once, and not for each benchmark of a suite.
    const bool of_suite = metrics::LabelsOf(line.series.params()).contains(metrics::kBenchmark);
    const std::string whose = line.label.empty() || of_suite ? "" : line.label + ": ";
    for (const auto& [index, point] : line.points) {
      Night& night = trend.nights[index];
      AddOnce(night.commits, CommitOfPoint(point));
      for (const std::string& mark : point.marks()) AddOnce(night.notes, mark);
      if (point.disturbed()) AddOnce(night.notes, whose + "met interference");
      if (metrics::ContentionReach(point.doubts()) > 0)
        AddOnce(night.notes, whose + "waited for busy CPUs");
      if (const v1::Doubt* mishap = metrics::MishapAmong(point.doubts())) {
        if (mishap->kind() == v1::Doubt::KIND_FAILED)
          AddOnce(night.notes, TitleOf(line) + " failed");
      } else if (!std::isfinite(point.value())) {
        AddOnce(night.notes, TitleOf(line) + " is " + FormatNumber(point.value()));
      }
    }
  }
}

}  // namespace

void ArrangeTrend(TrendRecords records, Trend& trend) {
  for (v1::Series& series : records.series) DropOtherUnits(series);
  std::vector<Line> lines(records.series.size());
  for (Sitting& sitting : MakeSittings(records, trend)) {
    for (const auto& [line, point] : sitting.points) {
      if (point->exclusion().empty()) {
        lines[line].points[trend.nights.size()] = *point;
        continue;
      }
      // It can be neither the latest nor the best, so only the night's notes have it.
      const std::string params = FormatParams(records.series[line].params());
      AddOnce(sitting.night.commits, CommitOfPoint(*point));
      AddOnce(sitting.night.notes, params + (params.empty() ? "" : ": ") + point->exclusion());
    }
    trend.nights.push_back(std::move(sitting.night));
  }
  std::map<int64_t, const v1::Change*> change_at_point;
  for (const v1::Change& change : records.changes) change_at_point[change.after().id()] = &change;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].points.empty()) continue;
    Line& line = trend.lines.emplace_back(std::move(lines[i]));
    line.series = std::move(records.series[i]);
    line.series.clear_points();
    for (const auto& [night, point] : line.points) {
      const auto change = change_at_point.find(point.id());
      if (change != change_at_point.end()) line.changes[night] = *change->second;
    }
  }
  SortLines(trend.lines);
  LabelLines(trend);
  AnnotateNights(trend);
}

bool FailedThatNight(const Trend& trend, const Line& line, size_t night) {
  if (line.points.contains(night)) return false;
  return std::ranges::any_of(trend.nights[night].unsuccessful, [&](const v1::Case& item) {
    return std::ranges::is_permutation(item.params(), line.series.params(),
                                       [](const v1::Param& a, const v1::Param& b) {
                                         return a.name() == b.name() && a.value() == b.value();
                                       });
  });
}

std::optional<size_t> BestNight(const Line& line) {
  if (line.series.better() == v1::BETTER_UNSPECIFIED) return std::nullopt;
  const double sign = line.series.better() == v1::BETTER_HIGHER ? 1 : -1;
  std::optional<size_t> best;
  for (const auto& [night, point] : line.points) {
    if (!std::isfinite(point.value())) continue;
    if (!best || sign * point.value() >= sign * line.points.at(*best).value()) best = night;
  }
  return best;
}

std::vector<const Line*> LinesToChart(const Trend& trend, size_t limit) {
  std::vector<const Line*> lines;
  lines.reserve(trend.lines.size());
  for (const Line& line : trend.lines) lines.push_back(&line);
  std::stable_partition(lines.begin(), lines.end(),
                        [](const Line* line) { return !line->changes.empty(); });
  lines.resize(std::min(lines.size(), limit));
  std::ranges::sort(lines);
  return lines;
}

}  // namespace benchlane::client
