#include "client/print/compare/profile_diffs.h"

#include <algorithm>

#include "client/link/console.h"
#include "client/print/compare/match_labels.h"
#include "client/print/failures.h"
#include "client/print/labels.h"
#include "client/print/profile/stored.h"
#include "lib/metrics/names.h"

namespace benchlane::client {
namespace {

constexpr size_t kMostDiffsShown = 3;
constexpr int kChangesShown = 5;

bool IsProfiled(const Match& match) {
  return std::ranges::all_of(
      std::array{match.baseline.item, match.side.item},
      [](const auto* item) { return item != nullptr && item->spec().profile_repeat() > 0; });
}

absl::StatusOr<DiffReport> DiffMatch(StoredProfiles& stored, const Match& match,
                                     const MatchLabels& labels) {
  ProfileSet before, after;
  RETURN_IF_ERROR(
      stored.Add(*match.baseline.item, match.baseline.variant, match.baseline_name, before));
  RETURN_IF_ERROR(stored.Add(*match.side.item, match.side.variant, match.side_name, after));
  std::string title = MatchLabels::NameOfSide(match) + " against " + match.baseline_name;
  const std::vector<std::string> headers = labels.Headers(), cells = labels.Cells(match);
  for (size_t i = 0; i + 1 < cells.size(); ++i) {
    absl::StrAppend(&title, i == 0 ? " at " : " ", headers[i], "=", cells[i]);
  }
  return MakeDiffReport(title, MatchKey(match), before, after);
}

}  // namespace

absl::StatusOr<std::vector<DiffReport>> DiffMatches(Session& session,
                                                    const std::vector<Match>& matches) {
  StoredProfiles stored(session);
  const MatchLabels labels(matches);
  std::vector<DiffReport> reports;
  for (const Match& match : matches) {
    if (!IsProfiled(match)) continue;
    ASSIGN_OR_RETURN(reports.emplace_back(), DiffMatch(stored, match, labels));
  }
  return reports;
}

bool HasNoVerdict(const std::vector<Match>& matches, const Judging& judging) {
  return judging.metric.empty() && std::ranges::all_of(matches, [](const Match& match) {
           const v1::CaseSpec& spec = CaseOf(match).spec();
           return spec.repeat() == 0 && !metrics::IsProfileMetric(spec.compare().metric());
         });
}

absl::Status PrintProfileDiffs(Session& session, const std::vector<Match>& matches,
                               const std::vector<VerdictRow>& rows, Format format) {
  std::vector<const Match*> order;
  for (const bool worse : {true, false}) {
    for (const VerdictRow& row : rows) {
      if (row.comparison && (row.word() == "worse") == worse) order.push_back(row.match);
    }
  }
  for (const Match& match : matches) {
    if (rows.empty()) order.push_back(&match);
  }
  std::erase_if(order, [](const Match* match) { return !IsProfiled(*match); });
  const Format style = format == Format::kMarkdown ? format : Format::kTable;
  StoredProfiles stored(session);
  const MatchLabels labels(matches);
  for (size_t i = 0; i < std::min(order.size(), kMostDiffsShown); ++i) {
    ASSIGN_OR_RETURN(const DiffReport report, DiffMatch(stored, *order[i], labels));
    std::string text = RenderDiffTables(report, kChangesShown, /*brief=*/true, style);
    for (const std::string& problem : report.problems) text += RenderLine(problem, style);
    RETURN_IF_ERROR(PrintBeside(text, format));
  }
  if (order.size() > kMostDiffsShown) {
    Say("`benchlane profile diff` has the profiles of ", order.size() - kMostDiffsShown, " more");
  }
  return absl::OkStatus();
}

absl::Status PrintOnlyProfileDiffs(Session& session, const std::vector<Match>& matches, Gate gate,
                                   Format format) {
  RETURN_IF_ERROR(PrintProfileDiffs(session, matches, {}, format));
  if (gate != Gate::kNone) return Invalid("--gate needs measurements, and `repeat` is 0");
  Say("no verdict, since `repeat` is 0");
  return absl::OkStatus();
}

}  // namespace benchlane::client
