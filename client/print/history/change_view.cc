#include "client/print/history/change_view.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/print/history/series_view.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "lib/base/text.h"
#include "lib/verdict/changes.h"
#include "lib/verdict/tally.h"

namespace benchlane::client {
namespace {

std::string RatioAsPercent(double ratio) {
  return absl::StrFormat("%+.*f%%", std::abs(ratio - 1) < 0.01 ? 2 : 1, 100 * (ratio - 1));
}

std::string CommitsOfChange(const v1::Change& change) {
  const v1::Point& last = verdict::LastPointOf(change);
  const std::string before = CommitOfPoint(change.before()), after = CommitOfPoint(last);
  if (before == after && change.before().commit() == last.commit())
    return before.empty() ? "" : before + " (both)";
  return absl::StrCat(before.empty() ? "?" : before, "..", after.empty() ? "?" : after);
}

std::string DescribeFinding(const v1::NightFinding& finding) {
  const std::string inquiry = absl::StrCat("inquiry ", finding.inquiry_id());
  if (!finding.has_confirmed()) return inquiry + " has not decided it";
  return absl::StrCat(finding.confirmed() ? "confirmed" : "not confirmed", " by a paired run",
                      finding.has_ratio() ? " at " + RatioAsPercent(finding.ratio()) : "",
                      finding.culprit().empty() ? "" : ", culprit ",
                      FormatCommit(finding.culprit(), false), " (", inquiry, ")");
}

}  // namespace

bool HasRatio(const v1::Change& change) {
  return change.level_before() > 0 && change.level_after() > 0;
}

std::string VerdictOnChange(const v1::Change& change) {
  return change.verdict() == v1::VERDICT_UNSPECIFIED ? "" : verdict::NameOf(change.verdict());
}

std::string SizeOfChange(const v1::Change& change) {
  if (HasRatio(change)) return RatioAsPercent(change.ratio());
  const double difference = change.level_after() - change.level_before();
  return (difference > 0 ? "+" : "") + FormatNumber(difference);
}

std::string NotesOnChange(const v1::Change& change) {
  std::vector<std::string> notes(change.after().marks().begin(), change.after().marks().end());
  if (change.has_drift_end()) {
    notes.insert(notes.begin(), "a drift over " + Count(change.drift_points(), "point"));
  }
  if (change.has_finding()) notes.push_back(DescribeFinding(change.finding()));
  if (!change.detected()) notes.emplace_back("sized by one night on each side");
  if (change.has_acknowledgement()) {
    const v1::Acknowledgement& seen = change.acknowledgement();
    notes.push_back(absl::StrCat("acknowledged by ", seen.user(), seen.note().empty() ? "" : ": ",
                                 seen.note()));
  }
  if (change.series().muted()) notes.emplace_back("muted");
  return absl::StrJoin(notes, "; ");
}

Json ChangeJson(const v1::Change& change, bool from_file) {
  const v1::Series& series = change.series();
  Json record = {{from_file ? "line" : "id", change.after().id()}};
  record.update(from_file ? Json{{"metric", series.metric()}, {"unit", series.unit()}}
                          : SeriesKeyJson(series));
  record.update(
      Json{{"index", change.index()},
           {"ratio", JsonNumber(change.ratio())},
           {"before", JsonNumber(change.level_before())},
           {"after", JsonNumber(change.level_after())},
           {"verdict", TextJson(VerdictOnChange(change))},
           {"finished_at", TimeJson(change.after().finished_at_ms())},
           {"commit_before", TextJson(change.before().commit())},
           {"commit_after", TextJson(verdict::LastPointOf(change).commit())},
           {"drift_points", change.has_drift_end() ? Json(change.drift_points()) : Json()},
           {"marks", TextsJson(change.after().marks())}});
  if (from_file) return record;
  const v1::NightFinding& finding = change.finding();
  const v1::Acknowledgement& seen = change.acknowledgement();
  record.update(Json{{"job_before", change.before().job_id()},
                     {"job_after", verdict::LastPointOf(change).job_id()},
                     {"detected", change.detected()},
                     {"inquiry", change.has_finding() ? Json(finding.inquiry_id()) : Json()},
                     {"confirmed", finding.has_confirmed() ? Json(finding.confirmed()) : Json()},
                     {"paired_ratio", KnownNumber(finding.has_ratio(), finding.ratio())},
                     {"culprit", TextJson(finding.culprit())},
                     {"acknowledged", change.has_acknowledgement()},
                     {"acknowledged_by", TextJson(seen.user())},
                     {"acknowledged_at", TimeJson(seen.at_ms())},
                     {"note", TextJson(seen.note())},
                     {"muted", series.muted()}});
  return record;
}

std::string RenderChanges(const std::vector<v1::Change>& changes, bool from_file, Format format) {
  Listing listing{.example = ChangeJson({}, from_file),
                  .table = {{from_file ? "line" : "id", "index", "name", "params", "variant",
                             "device", "metric", "change", "verdict", "before", "after", "unit",
                             "commits", "since", "notes"}}};
  for (const v1::Change& change : changes) {
    const v1::Series& series = change.series();
    listing.records.push_back(ChangeJson(change, from_file));
    listing.table.rows.push_back(
        {absl::StrCat(change.after().id()), from_file ? absl::StrCat(change.index()) : "",
         series.name(), FormatParams(series.params()), series.variant(), DevicesOfSeries(series),
         series.metric(), SizeOfChange(change), VerdictOnChange(change),
         FormatNumber(change.level_before()), FormatNumber(change.level_after()), series.unit(),
         CommitsOfChange(change), FormatTime(change.after().finished_at_ms()).substr(0, 16),
         NotesOnChange(change)});
  }
  return Render(listing, format);
}

}  // namespace benchlane::client
