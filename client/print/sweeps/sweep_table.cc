#include "client/print/sweeps/sweep_table.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/print/compare/answer.h"
#include "client/print/compare/verdict_table.h"
#include "lib/metrics/names.h"
#include "lib/verdict/tally.h"

namespace benchlane::client {
namespace {

class SweepTable {
 public:
  SweepTable(const Sweeps& sweeps, const v1::Judgement& judgement) : judgement_(judgement) {
    std::vector<std::string> judged;
    for (int place = 0; place < judgement.rows_size(); ++place) {
      const v1::VerdictRow& row = judgement.rows(place);
      const v1::Side& side = row.pairing().side();
      unshown_[{side.case_number(), side.variant(), row.metric(),
                metrics::LabelsOf(row.pairing().labels())}] = place;
      if (std::ranges::count(judged, row.metric()) == 0) judged.push_back(row.metric());
    }
    metrics_ = LeadingMetrics(sweeps, judged);
    const SweepCurve& first = sweeps.curves[0];
    table_.headers = {"setting", metrics::LevelAxis(first.load).name(), "variant"};
    for (const v1::Result* metric : metrics_)
      table_.headers.push_back(metric->metric() + (metric->unit().empty() ? "" : " ") +
                               metric->unit());
    table_.headers.insert(table_.headers.end(), {"runs", "SLO", "notes"});
    for (auto begin = sweeps.curves.begin(); begin != sweeps.curves.end();) {
      const auto end = std::find_if(begin, sweeps.curves.end(), [&](const SweepCurve& curve) {
        return curve.case_number != begin->case_number || curve.setting != begin->setting;
      });
      AddVariants({&*begin, static_cast<size_t>(end - begin)});
      begin = end;
    }
  }

  std::string Render(Format format) const {
    return RenderTable(table_, format) + footnotes_.Render(format);
  }

  // The places of the judgement's rows that no cell shows.
  std::vector<int> Unshown() const {
    std::vector<int> places;
    places.reserve(unshown_.size());
    for (const auto& [key, place] : unshown_) places.push_back(place);
    std::ranges::sort(places);
    return places;
  }

 private:
  // By level, so that the sides of a comparison stand together.
  void AddVariants(absl::Span<const SweepCurve> curves) {
    std::multimap<double, std::pair<const SweepCurve*, const SweepPoint*>> rows;
    for (const SweepCurve& curve : curves) {
      for (double place = 0; const SweepPoint& point : curve.points)
        rows.insert({curve.load.search() ? metrics::LevelOf(curve.load, point.labels) : ++place,
                     {&curve, &point}});
    }
    for (const auto& [level, row] : rows) AddRow(*row.first, *row.second);
  }

  void AddRow(const SweepCurve& curve, const SweepPoint& point) {
    std::vector<std::string> cells = {metrics::NameOf(curve.setting),
                                      point.labels.at(metrics::LevelAxis(curve.load).name()),
                                      curve.variant};
    std::set<std::string> notes;
    for (const v1::Result* metric : metrics_) {
      std::string& cell = cells.emplace_back();
      const auto result = point.results.find(metric->metric());
      if (result != point.results.end()) {
        if (point.failure.empty()) cell = FormatFigure(result->second, result->second.value());
        notes.insert(footnotes_.Mark(result->second.doubts()));
      }
      const auto judged =
          unshown_.extract({curve.case_number, curve.variant, metric->metric(), point.labels});
      if (!judged) {
        if (judgement_.rows().empty() && !cell.empty())
          absl::StrAppend(&cell, " ", FormatSpread(result->second));
        absl::StripTrailingAsciiWhitespace(&cell);
        continue;
      }
      const v1::VerdictRow& row = judgement_.rows(judged.mapped());
      const std::string word = absl::StrReplaceAll(verdict::NameOf(row.verdict()), {{"_", " "}});
      if (row.has_ratio()) {
        absl::StrAppendFormat(&cell, " %+.1f%% %s", 100 * (row.ratio() - 1),
                              row.verdict() == v1::VERDICT_INCONCLUSIVE ? "?" : word);
      } else {
        notes.insert(point.failure.empty() ? word + ": " + row.reason() : word);
      }
    }
    notes.erase("");
    const int runs = static_cast<int>(point.runs.size()), met = point.CountMet(curve.load);
    cells.push_back(absl::StrCat(runs));
    cells.push_back(curve.load.slo().empty() ? ""
                    : met == runs            ? "met"
                    : met == 0               ? "missed"
                                             : absl::StrCat("met in ", met));
    cells.push_back(absl::StrJoin(notes, " "));
    table_.rows.push_back(std::move(cells));
  }

  const v1::Judgement& judgement_;
  // By case, variant, metric and labels.
  std::map<std::tuple<int64_t, std::string, std::string, metrics::Labels>, int> unshown_;
  std::vector<const v1::Result*> metrics_;
  TextTable table_;
  Footnotes footnotes_;
};

std::string SayTimesToReady(const Sweeps& sweeps) {
  constexpr size_t kMostSaid = 4;
  std::vector<std::string> times;
  for (const v1::Result& result : sweeps.others) {
    if (result.metric() != metrics::kTimeToReady) continue;
    times.push_back(FormatFigure(result, result.value()) + " s" +
                    (result.variant().empty() ? "" : " for " + result.variant()));
  }
  const bool one_case = sweeps.curves.front().case_number == sweeps.curves.back().case_number;
  return one_case && !times.empty() && times.size() <= kMostSaid
             ? "the service was ready after " + absl::StrJoin(times, " and ")
             : "";
}

}  // namespace

std::string RenderSweeps(const Sweeps& sweeps, const v1::Judgement& judgement, Format format) {
  const SweepTable table(sweeps, judgement);
  const bool judged = !judgement.rows().empty();
  std::string text;
  const auto say = [&](const std::string& line) {
    if (!line.empty()) text += RenderLine(line, format);
  };
  if (judged && !sweeps.curves[0].load.search()) {
    say("changes are against " + judgement.rows(0).pairing().baseline().name() +
        ", with ? where the runs cannot tell; `benchlane compare --all` has their intervals");
  }
  text += table.Render(format);
  if (std::vector<int> places = table.Unshown(); !places.empty()) {
    v1::Judgement rest;
    for (const int place : places) *rest.add_rows() = judgement.rows(place);
    const VerdictView view = ViewVerdicts(rest);
    text += RenderLine(view.caption, format) + RenderTable(view.table, format) +
            view.footnotes.Render(format);
  }
  say(SayTimesToReady(sweeps));
  for (const std::string& line : judged ? OutlookLines(judgement) : std::vector<std::string>())
    say(line);
  for (const std::string& line : SloAnswers(sweeps)) say(line);
  return text;
}

}  // namespace benchlane::client
