#include "client/print/compare/verdict_table.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/print/compare/answer.h"
#include "client/print/compare/match_labels.h"
#include "client/print/model_json.h"
#include "lib/base/text.h"
#include "lib/metrics/labels.h"
#include "lib/rpc/names.h"
#include "lib/stats/compare.h"
#include "lib/verdict/order.h"
#include "lib/verdict/tally.h"

namespace benchlane::client {
namespace {

using Row = v1::VerdictRow;

// With a digit more than the tolerance has, so that the verdict can be seen in it.
std::string FormatRatio(double ratio, double tolerance) {
  if (!(ratio >= 0.01 && ratio < 1e4)) return absl::StrFormat("%.3g", ratio);
  const double decimals = std::clamp(std::ceil(-std::log10(tolerance)) + 1, 3.0, 15.0);
  return absl::StrFormat("%.*f", static_cast<int>(decimals), ratio);
}

std::string VerdictCaption(const v1::Judgement& judgement, const MatchLabels& labels,
                           bool one_metric, bool one_tolerance) {
  const auto& rows = judgement.rows();
  const auto judged = std::ranges::find_if(rows, &Row::has_ratio);
  const Row& row = judged == rows.end() ? rows[0] : *judged;
  std::string text =
      absl::StrCat(labels.one_side() ? MatchLabels::NameOfSide(row.pairing()) : "each side",
                   " against ", row.pairing().baseline().name());
  if (one_metric) absl::StrAppend(&text, ", by ", row.metric());
  if (one_metric && row.has_ratio()) {
    absl::StrAppend(&text, " (", row.unit(), row.unit().empty() ? "" : "; ",
                    rpc::NameOf(row.better()), " is better)");
  }
  if (std::ranges::any_of(rows, &Row::less_waits)) text += ", with wall_time less waits for CPUs";
  if (row.by_default()) text += ", since no metric has `better`";
  if (one_tolerance) absl::StrAppendFormat(&text, "; tolerance %g%%", 100 * row.tolerance());
  double error_rate = 0;
  for (const Row& each : rows) error_rate += 1 - each.confidence();
  if (rows.size() > 1 && error_rate <= stats::kAlpha * (1 + 1e-6)) {
    absl::StrAppend(&text, verdict::IsSuite(judgement) ? "; all " : "; for the gate, all ",
                    rows.size(), " intervals hold together");
  }
  return text;
}

// From the baseline's value to the notes.
std::vector<std::string> VerdictCells(const Row& row, Footnotes& footnotes) {
  const std::string word = absl::StrReplaceAll(verdict::NameOf(row.verdict()), {{"_", " "}});
  if (!row.has_ratio()) return {"", "", "", "", "", word, "", row.reason()};
  const auto ratio = [&](double value) { return FormatRatio(value, row.tolerance()); };
  const int runs = row.side().samples_size();
  const std::string baseline_marks = footnotes.Mark(row.baseline().doubts());
  const std::string marks = footnotes.Mark(row.side().doubts());
  return {FormatMeasured(row.baseline().mean(), row.baseline().stddev()),
          FormatMeasured(row.side().mean(), row.side().stddev()),
          ratio(row.ratio()),
          row.exact()       ? "exact"
          : row.has_low()   ? ratio(row.low()) + " to " + ratio(row.high())
          : row.disturbed() ? "disturbed"
                            : "too few runs",
          row.pairing().paired() ? absl::StrCat(runs)
                                 : absl::StrCat(row.baseline().samples_size(), "+", runs),
          word,
          row.verdict() == v1::VERDICT_WORSE ? "" : RuledOut(row),
          baseline_marks == marks ? marks : baseline_marks + marks};
}

}  // namespace

Json VerdictJson(const Row& row, const v1::GateResult& gate) {
  const bool known = row.has_ratio();
  Json record = MatchKey(row.pairing());
  record.update(
      Json{{"metric", row.metric()},
           {"unit", row.unit()},
           {"baseline_value", KnownNumber(known, row.baseline().mean())},
           {"value", KnownNumber(known, row.side().mean())},
           {"ratio", KnownNumber(known, row.ratio())},
           {"low", KnownNumber(row.has_low(), row.low())},
           {"high", KnownNumber(row.has_high(), row.high())},
           {"confidence", row.confidence()},
           {"tolerance", row.tolerance()},
           {"paired", row.pairing().paired()},
           {"pairs", row.pairing().paired() && known ? row.side().samples_size() : 0},
           {"baseline_n", row.baseline().samples_size()},
           {"n", row.side().samples_size()},
           {"verdict", verdict::NameOf(row.verdict())},
           {"disturbed", row.disturbed()},
           {"reason", TextJson(row.reason())},
           {"baseline_doubts", DoubtsJson(row.baseline().doubts())},
           {"doubts", DoubtsJson(row.side().doubts())},
           {"gate", TextJson(NameOutcome(gate))},
           {"exact", row.exact()},
           {"assure", row.assure()},
           {"most_slowdown", KnownNumber(row.has_most_slowdown(), row.most_slowdown())},
           {"assured", row.assured()},
           {"method", row.pairing().paired() ? Json(row.duet() ? "duet" : "pairs") : Json()},
           {"less_waits", row.less_waits()}});
  const v1::Outlook& outlook = row.outlook();
  const std::string cause = rpc::WordOf(v1::Outlook::Cause_Name(outlook.cause()), "CAUSE_");
  record.update(Json{{"cause", row.has_outlook() ? Json(cause) : Json()},
                     {"more_pairs", outlook.has_more_pairs() ? Json(outlook.more_pairs()) : Json()},
                     {"more_seconds", KnownNumber(outlook.has_more_ms(),
                                                  static_cast<double>(outlook.more_ms()) / 1000)},
                     {"outlook", TextJson(outlook.text())}});
  return record;
}

VerdictView ViewRows(const v1::Judgement& judgement, std::vector<int> places) {
  const auto& rows = judgement.rows();
  const MatchLabels labels(PairingsOf(rows));
  const v1::Pairing& first = rows[0].pairing();
  std::set<std::string> metrics;
  std::set<double> tolerances;
  for (const Row& row : rows) {
    metrics.insert(row.metric());
    tolerances.insert(row.tolerance());
  }
  const bool one_metric = metrics.size() <= 1, one_tolerance = tolerances.size() == 1;
  VerdictView view{
      VerdictCaption(judgement, labels, one_metric, one_tolerance),
      {Joined({labels.Headers(),
               {"metric", "tolerance", first.baseline().name(),
                labels.one_side() ? first.side().name() : "value", "ratio", "95% interval",
                first.paired() ? "pairs" : "runs", "verdict", "rules out", "notes"}})}};
  view.places = std::move(places);
  for (const int place : view.places) {
    const Row& row = rows[place];
    view.table.rows.push_back(Joined(
        {labels.Cells(row.pairing()),
         {one_metric ? "" : absl::StrCat(row.metric(), row.unit().empty() ? "" : " ", row.unit()),
          one_tolerance ? "" : absl::StrFormat("%g%%", 100 * row.tolerance())},
         VerdictCells(row, view.footnotes)}));
  }
  for (const v1::OverallRatio& overall : judgement.overall()) {
    view.table.rows.push_back(
        Joined({labels.Closing("geomean", overall.pairing()),
                {overall.metric(), "", "", "",
                 overall.has_ratio() ? FormatRatio(overall.ratio(), *tolerances.begin()) : "", "",
                 "", "", "", overall.reason()}}));
  }
  return view;
}

std::vector<int> RowsToLookAt(const v1::Judgement& judgement) {
  constexpr int kMostOfAKind = 10;
  std::vector<int> places;
  std::map<v1::Verdict, int> counts;
  for (const int place : verdict::WorstFirst(judgement)) {
    const Row& row = judgement.rows(place);
    const bool moved = row.verdict() == v1::VERDICT_WORSE || row.verdict() == v1::VERDICT_BETTER ||
                       row.verdict() == v1::VERDICT_NEWLY_FAILED;
    if (moved || (!row.assured() && ++counts[row.verdict()] <= kMostOfAKind))
      places.push_back(place);
  }
  return places;
}

VerdictView ViewVerdicts(const v1::Judgement& judgement) {
  return ViewRows(judgement, verdict::WorstFirst(judgement));
}

std::string RenderVerdicts(const v1::Judgement& judgement, Format format, bool all,
                           size_t most_rows) {
  if (!IsForPeople(format)) {
    Listing listing;
    for (const Row& row : judgement.rows())
      listing.records.push_back(VerdictJson(row, judgement.gate()));
    return Render(listing, format);
  }
  const bool suite = verdict::IsSuite(judgement);
  std::vector<int> places =
      suite && !all ? RowsToLookAt(judgement) : verdict::WorstFirst(judgement);
  places.resize(std::min(places.size(), most_rows));
  const VerdictView view = ViewRows(judgement, std::move(places));
  std::string text = RenderLine(verdict::Tally(judgement), format);
  if (format == Format::kMarkdown) {
    text = absl::StrCat("**", absl::StripAsciiWhitespace(text), "**\n");
  } else if (!suite) {
    text.clear();
  }
  text += RenderLine(view.caption, format) + RenderTable(view.table, format) +
          view.footnotes.Render(format);
  if (const int64_t hidden = judgement.rows_size() - std::ssize(view.places); hidden > 0) {
    text += RenderLine(absl::StrCat("compare --all also lists the other ", Count(hidden, "row")),
                       format);
  }
  for (const std::string& line : OutlookLines(judgement)) text += RenderLine(line, format);
  return text;
}

std::string NameOutcome(const v1::GateResult& gate) {
  if (gate.outcome() == v1::GateResult::OUTCOME_UNSPECIFIED) return "";
  return rpc::WordOf(v1::GateResult::Outcome_Name(gate.outcome()), "OUTCOME_");
}

std::string DescribeGate(const v1::GateResult& gate) {
  if (gate.outcome() == v1::GateResult::OUTCOME_UNABLE) return gate.reason();
  if (gate.outcome() == v1::GateResult::OUTCOME_UNSURE)
    return "the gate could not tell: " + gate.reason();
  return absl::StrCat("the gate ",
                      gate.outcome() == v1::GateResult::OUTCOME_FAILED ? "has " : "is ",
                      NameOutcome(gate), ": ", gate.reason());
}

void TakeJudgedValues(const v1::Judgement& judgement, std::vector<v1::Result>& results) {
  std::map<std::tuple<int64_t, int64_t, std::string, std::string, metrics::Labels>, double> means;
  for (const Row& row : judgement.rows()) {
    if (!row.has_ratio()) continue;
    const auto add = [&](const v1::Side& side, double mean) {
      means[{side.job_id(), side.case_number(), side.variant(), row.metric(),
             metrics::LabelsOf(row.pairing().labels())}] = mean;
    };
    add(row.pairing().baseline(), row.baseline().mean());
    add(row.pairing().side(), row.side().mean());
  }
  for (v1::Result& result : results) {
    const auto mean = means.find({result.job_id(), result.case_number(), result.variant(),
                                  result.metric(), metrics::LabelsOf(result.labels())});
    if (mean != means.end()) result.set_value(mean->second);
  }
}

}  // namespace benchlane::client
