#include "client/print/compare/profile_diffs.h"

#include <algorithm>
#include <set>

#include "client/link/console.h"
#include "client/print/failures.h"
#include "client/print/labels.h"
#include "client/print/profile/stored.h"

namespace benchlane::client {
namespace {

constexpr size_t kMostDiffsShown = 3;
constexpr int kChangesShown = 5;

bool IsProfiled(const v1::Pairing& pairing) {
  return pairing.baseline().profiled() && pairing.side().profiled();
}

// A profile is of a whole run, so the rows of a side's metrics and labels share one.
Pairings DistinctSides(const v1::Judgement& judgement) {
  Pairings pairings(judgement.unjudged().begin(), judgement.unjudged().end());
  std::set<std::pair<std::string, std::string>> seen;
  for (const bool worse : {true, false}) {
    for (const v1::VerdictRow& row : judgement.rows()) {
      v1::Pairing pairing = row.pairing();
      if (!row.has_ratio() || (row.verdict() == v1::VERDICT_WORSE) != worse ||
          !seen.emplace(pairing.baseline().SerializeAsString(), pairing.side().SerializeAsString())
               .second)
        continue;
      pairing.mutable_params()->DeleteSubrange(pairing.params_size() - pairing.labels_size(),
                                               pairing.labels_size());
      pairings.push_back(std::move(pairing));
    }
  }
  return pairings;
}

absl::StatusOr<DiffReport> DiffPairing(StoredProfiles& stored, const v1::Pairing& pairing,
                                       const MatchLabels& labels) {
  ProfileSet before, after;
  RETURN_IF_ERROR(stored.Add(pairing.baseline(), before));
  RETURN_IF_ERROR(stored.Add(pairing.side(), after));
  std::string title = MatchLabels::NameOfSide(pairing) + " against " + pairing.baseline().name();
  const std::vector<std::string> headers = labels.Headers(), cells = labels.Cells(pairing);
  for (size_t i = 0; i + 1 < cells.size(); ++i) {
    absl::StrAppend(&title, i == 0 ? " at " : " ", headers[i], "=", cells[i]);
  }
  return MakeDiffReport(title, MatchKey(pairing), before, after);
}

}  // namespace

absl::StatusOr<std::vector<DiffReport>> DiffMatches(Session& session,
                                                    const std::vector<verdict::Match>& matches) {
  Pairings pairings;
  pairings.reserve(matches.size());
  for (const verdict::Match& match : matches) pairings.push_back(verdict::DescribeMatch(match));
  StoredProfiles stored(session);
  const MatchLabels labels(pairings);
  std::vector<DiffReport> reports;
  for (const v1::Pairing& pairing : pairings) {
    if (!IsProfiled(pairing)) continue;
    ASSIGN_OR_RETURN(reports.emplace_back(), DiffPairing(stored, pairing, labels));
  }
  return reports;
}

absl::StatusOr<std::vector<std::string>> BriefProfileDiffs(Session& session,
                                                           const v1::Judgement& judgement,
                                                           Format style) {
  Pairings order = DistinctSides(judgement);
  std::vector<std::string> texts;
  if (std::ranges::none_of(order, IsProfiled)) return texts;
  const bool labelled =
      std::ranges::any_of(order, [](const v1::Pairing& each) { return !each.labels().empty(); });
  const MatchLabels labels(labelled || judgement.rows().empty() ? order
                                                                : PairingsOf(judgement.rows()));
  std::erase_if(order, std::not_fn(IsProfiled));
  StoredProfiles stored(session);
  for (size_t i = 0; i < std::min(order.size(), kMostDiffsShown); ++i) {
    ASSIGN_OR_RETURN(const DiffReport report, DiffPairing(stored, order[i], labels));
    std::string text = RenderDiffTables(report, kChangesShown, /*brief=*/true, style);
    for (const std::string& problem : report.problems) text += RenderLine(problem, style);
    texts.push_back(std::move(text));
  }
  if (order.size() > kMostDiffsShown) {
    texts.back() += RenderLine(absl::StrCat("`benchlane profile diff` has the profiles of ",
                                            order.size() - kMostDiffsShown, " more"),
                               style);
  }
  return texts;
}

absl::Status PrintProfileDiffs(Session& session, const v1::Judgement& judgement, Format format) {
  ASSIGN_OR_RETURN(
      const std::vector<std::string> texts,
      BriefProfileDiffs(session, judgement, format == Format::kMarkdown ? format : Format::kTable));
  for (const std::string& text : texts) RETURN_IF_ERROR(PrintBeside(text, format));
  return absl::OkStatus();
}

}  // namespace benchlane::client
