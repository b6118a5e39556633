#include "client/forge/comment.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/forge/markdown.h"
#include "client/print/compare/answer.h"
#include "client/print/compare/parity_table.h"
#include "client/print/compare/verdict_table.h"
#include "client/print/labels.h"
#include "lib/base/text.h"
#include "lib/verdict/order.h"

namespace benchlane::client {
namespace {

// GitHub's limit is the lowest, at 65,536 characters.
constexpr size_t kMostCommentBytes = 60'000;
constexpr size_t kMostRowsInView = 25;
constexpr size_t kMostRowsFolded = 800;

std::string Paragraph(const std::string& text) { return AsWords(Shorten(text, 1000)) + "\n\n"; }

std::string LeftOut(size_t total, size_t shown, const char* noun) {
  if (total <= shown) return "";
  return Paragraph(
      absl::StrCat("Left out: ", Count(static_cast<int64_t>(total - shown), noun), "."));
}

// The first lines of a table as the terminal has it.
std::string Excerpt(const std::string& text, size_t most_lines) {
  const std::vector<std::string> lines = absl::StrSplit(text, '\n', absl::SkipEmpty());
  std::string kept;
  for (size_t i = 0; i < std::min(lines.size(), most_lines); ++i)
    kept += Shorten(lines[i], 400) + "\n";
  return AsCodeBlock(kept) + LeftOut(lines.size(), most_lines, "line");
}

std::string Folded(const std::string& title, const std::string& markdown) {
  return absl::StrCat("<details><summary>", title, "</summary>\n\n", markdown, "</details>\n\n");
}

std::string RowsWithDoubts(const v1::Judgement& judgement, std::vector<int> places, size_t most) {
  const size_t total = places.size();
  places.resize(std::min(total, most));
  VerdictView view = ViewRows(judgement, places);
  view.table.rows.resize(places.size());
  std::string text = AsMarkdownTable(view.table) + LeftOut(total, most, "row");
  for (const absl::string_view doubt :
       absl::StrSplit(view.footnotes.Render(Format::kTable), '\n', absl::SkipEmpty()))
    text += Paragraph(std::string(doubt));
  return text;
}

std::string VerdictSections(const JobAccount& account, size_t most) {
  const v1::Judgement& judgement = account.judgement;
  const std::vector<int> moved = RowsToLookAt(judgement);
  std::vector<bool> shown(judgement.rows_size());
  for (size_t i = 0; i < std::min({moved.size(), most, kMostRowsInView}); ++i)
    shown[moved[i]] = true;
  std::vector<int> rest = verdict::WorstFirst(judgement);
  std::erase_if(rest, [&](int place) { return shown[place]; });

  std::string text = Paragraph("Compared: " + ViewRows(judgement, {}).caption + ".");
  text += RowsWithDoubts(judgement, moved, std::min(most, kMostRowsInView));
  for (const std::string& line : OutlookLines(judgement)) text += Paragraph("Note: " + line);
  const bool agrees = ExitCodeOfParity(judgement) == 0;
  const std::string parity =
      judgement.parity().empty()
          ? ""
          : Excerpt(RenderParity(judgement, Format::kTable), std::min(most, kMostRowsInView));
  if (!agrees) text += parity;
  for (const std::string& diff : account.profile_diffs) text += Excerpt(diff, most);
  if (!rest.empty()) {
    text += Folded(Count(std::ssize(rest), rest.size() == shown.size() ? "row" : "other row"),
                   RowsWithDoubts(judgement, rest, most));
  }
  if (agrees && !parity.empty()) text += Folded("Parity", parity);
  return text;
}

// Their logs stay out, since more people can read a pull request than a server.
std::string FailureSection(const JobAccount& account, size_t most) {
  std::string text;
  size_t failed = 0;
  for (const v1::Case& item : account.unsuccessful) {
    if (item.state() == v1::STATE_FAILED && ++failed <= most)
      text += Paragraph(NameCase(item.number(), item.params()) + " failed: " + item.reason());
  }
  return text + LeftOut(failed, most, "failed case");
}

std::string CommitsOf(const v1::Job& job, const std::string& head_commit) {
  const auto name = [](const v1::Source& source) {
    return source.commit() + (source.dirty() ? " with edits" : "");
  };
  std::string text = absl::StrCat("benchlane ran ", Shorten(job.name(), 200), " as job ", job.id());
  if (!job.source().commit().empty()) text += ", and measured " + name(job.source());
  if (!head_commit.empty() && head_commit != job.source().commit())
    text += " (the merge of " + head_commit + ")";
  if (!job.baseline().commit().empty()) text += " against " + name(job.baseline());
  return text + ".";
}

}  // namespace

std::string HeadlineOf(const JobAccount& account) {
  return account.judgement.rows().empty() ? SummariseJob(account.job) : AnswerOf(account.judgement);
}

std::string RenderComment(const JobAccount& account, const std::string& head_commit) {
  const v1::Judgement& judgement = account.judgement;
  std::string lead =
      "### " + Paragraph(HeadlineOf(account)) + Paragraph(CommitsOf(account.job, head_commit));
  if (judgement.has_gate()) lead += Paragraph("Outcome: " + DescribeGate(judgement.gate()));
  for (int i = 0; i < std::min(judgement.remarks_size(), 3); ++i)
    lead += Paragraph("Note: " + judgement.remarks(i));
  const std::string results = RenderResults(account.results, Format::kTable);
  for (size_t most = kMostRowsFolded; most > 0; most = most * 3 / 4) {
    std::string text = lead + FailureSection(account, std::min<size_t>(most, 10));
    if (!judgement.rows().empty()) text += VerdictSections(account, most);
    if (!account.results.empty()) text += Excerpt(results, std::min(most, 2 * kMostRowsInView));
    if (text.size() <= kMostCommentBytes) return text;
  }
  return lead;
}

}  // namespace benchlane::client
