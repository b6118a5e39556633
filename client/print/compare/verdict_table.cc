#include "client/print/compare/verdict_table.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/print/compare/match_labels.h"
#include "client/print/labels.h"
#include "client/print/result_table.h"
#include "lib/base/text.h"
#include "lib/rpc/names.h"

namespace benchlane::client {
namespace {

int CountOf(const Side& side, const std::string& metric) {
  return side.Find(metric) == nullptr ? 0 : side.Find(metric)->n();
}

std::string UnitOf(const VerdictRow& row) {
  const v1::Result* result = row.match->side.Find(row.metric);
  return result == nullptr ? "" : result->unit();
}

std::string FormatRatio(double ratio) {
  return ratio >= 0.01 && ratio < 1e4 ? absl::StrFormat("%.3f", ratio)
                                      : absl::StrFormat("%.3g", ratio);
}

std::string VerdictCaption(const std::vector<VerdictRow>& rows, const MatchLabels& labels,
                           bool one_metric) {
  const auto judged = std::ranges::find_if(rows, [](const VerdictRow& row) { return !row.none; });
  const VerdictRow& row = judged == rows.end() ? rows.front() : *judged;
  const Match& match = *row.match;
  std::string text = absl::StrCat(labels.one_side() ? MatchLabels::NameOfSide(match) : "each side",
                                  " against ", match.baseline_name);
  if (one_metric) absl::StrAppend(&text, ", by ", row.metric);
  if (one_metric && !row.none) {
    absl::StrAppend(&text, " (", UnitOf(row), UnitOf(row).empty() ? "" : "; ",
                    rpc::NameOf(row.question.better), " is better)");
  }
  if (row.by_default) text += ", since no metric has `better`";
  if (std::ranges::all_of(rows, [&](const VerdictRow& other) {
        return other.question.tolerance == row.question.tolerance;
      })) {
    absl::StrAppendFormat(&text, "; tolerance %g%%", 100 * row.question.tolerance);
  }
  if (row.question.alpha < stats::kAlpha) {
    absl::StrAppend(&text, "; for the gate, all ", rows.size(), " intervals hold together");
  }
  return text;
}

std::vector<std::string> VerdictCells(const VerdictRow& row, bool one_metric) {
  const std::string metric = one_metric ? "" : absl::StrCat(row.metric, " ", UnitOf(row));
  if (row.none) return {metric, "", "", "", "", "", row.word(), row.none->reason};
  const stats::Comparison& found = *row.comparison;
  const Match& match = *row.match;
  const int runs = CountOf(match.side, row.metric);
  return {metric,
          FormatNumber(found.baseline),
          FormatNumber(found.variant),
          FormatRatio(found.ratio),
          found.interval
              ? FormatRatio(found.interval->low) + " to " + FormatRatio(found.interval->high)
          : row.disturbed ? "disturbed"
                          : "too few runs",
          match.paired ? absl::StrCat(runs)
                       : absl::StrCat(CountOf(match.baseline, row.metric), "+", runs),
          row.word(),
          ""};
}

// A mean over fewer cases than there are would hide the others, so then there is none.
void AddGeometricMeans(const std::vector<VerdictRow>& rows, const MatchLabels& labels,
                       TextTable& table) {
  std::vector<std::vector<const VerdictRow*>> sides;
  std::map<std::string, size_t> positions;
  for (const VerdictRow& row : rows) {
    const auto [position, added] =
        positions.try_emplace(MatchLabels::NameOfSide(*row.match), sides.size());
    (added ? sides.emplace_back() : sides[position->second]).push_back(&row);
  }
  for (const std::vector<const VerdictRow*>& side : sides) {
    if (side.size() < 2) continue;
    std::vector<double> ratios;
    bool one_metric = true;
    for (const VerdictRow* row : side) {
      if (row->comparison) ratios.push_back(row->comparison->ratio);
      one_metric &= row->metric == side[0]->metric;
    }
    std::string why;
    if (ratios.size() < side.size()) {
      why =
          absl::StrCat("no ratio for ", side.size() - ratios.size(), " of ", side.size(), " cases");
    } else if (!one_metric) {
      why = "the cases are judged by different metrics";
    }
    table.rows.push_back(
        Joined({labels.Closing("geomean", *side[0]->match),
                {"", "", "", why.empty() ? FormatRatio(stats::GeometricMean(ratios)) : "", "", "",
                 "", why}}));
  }
}

}  // namespace

Json VerdictJson(const VerdictRow& row) {
  const Match& match = *row.match;
  const stats::Comparison found = row.comparison.value_or(stats::Comparison());
  const stats::Interval interval = found.interval.value_or(stats::Interval());
  const bool known = row.comparison.has_value();
  Json record = MatchKey(match);
  record.update(Json{{"metric", row.metric},
                     {"unit", UnitOf(row)},
                     {"baseline_value", KnownNumber(known, found.baseline)},
                     {"value", KnownNumber(known, found.variant)},
                     {"ratio", KnownNumber(known, found.ratio)},
                     {"low", KnownNumber(found.interval.has_value(), interval.low)},
                     {"high", KnownNumber(found.interval.has_value(), interval.high)},
                     {"confidence", 1 - row.question.alpha},
                     {"tolerance", row.question.tolerance},
                     {"paired", match.paired},
                     {"pairs", match.paired && known ? CountOf(match.side, row.metric) : 0},
                     {"baseline_n", CountOf(match.baseline, row.metric)},
                     {"n", CountOf(match.side, row.metric)},
                     {"verdict", row.word()},
                     {"disturbed", row.disturbed},
                     {"reason", row.none ? Json(row.none->reason) : Json()}});
  return record;
}

VerdictView ViewVerdicts(const std::vector<Match>& matches, const std::vector<VerdictRow>& rows) {
  const MatchLabels labels(matches);
  const Match& first = matches.front();
  std::set<std::string> metrics;
  for (const VerdictRow& row : rows) {
    if (!row.none) metrics.insert(row.metric);
  }
  const bool one_metric = metrics.size() <= 1;
  TextTable table{
      Joined({labels.Headers(),
              {"metric", first.baseline_name, labels.one_side() ? first.side_name : "value",
               "ratio", "95% interval", first.paired ? "pairs" : "runs", "verdict", "notes"}})};
  Footnotes footnotes;
  for (const VerdictRow& row : rows) {
    table.rows.push_back(Joined({labels.Cells(*row.match), VerdictCells(row, one_metric)}));
    if (row.none) continue;
    const std::string baseline = footnotes.Mark(*row.match->baseline.Find(row.metric));
    const std::string side = footnotes.Mark(*row.match->side.Find(row.metric));
    table.rows.back().back() = baseline == side ? side : baseline + side;
  }
  AddGeometricMeans(rows, labels, table);
  return {VerdictCaption(rows, labels, one_metric), std::move(table), std::move(footnotes)};
}

std::string RenderVerdicts(const std::vector<Match>& matches, const std::vector<VerdictRow>& rows,
                           Format format) {
  if (!IsForPeople(format)) {
    Listing listing;
    for (const VerdictRow& row : rows) listing.records.push_back(VerdictJson(row));
    return Render(listing, format);
  }
  const VerdictView view = ViewVerdicts(matches, rows);
  return RenderLine(view.caption, format) + RenderTable(view.table, format) +
         view.footnotes.Render(format);
}

std::string RenderHeadline(const std::vector<VerdictRow>& rows, int diverged, Format format) {
  if (format != Format::kMarkdown) return "";
  return absl::StrCat("**", diverged > 0 ? absl::StrCat(diverged, " diverged, ") : "",
                      TallyVerdicts(rows), "**\n");
}

std::string TallyVerdicts(const std::vector<VerdictRow>& rows) {
  std::vector<std::string> parts;
  for (const char* word :
       {"failed", "worse", "inconclusive", "better", "same", "cancelled", "pending", "missing"}) {
    const auto count = std::ranges::count(rows, word, &VerdictRow::word);
    if (count > 0) parts.push_back(absl::StrCat(count, " ", word));
  }
  return absl::StrJoin(parts, ", ");
}

}  // namespace benchlane::client
