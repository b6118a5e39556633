#include "client/print/compare/differences.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "lib/base/text.h"
#include "lib/facts/facts.h"

namespace benchlane::client {
namespace {

// "env HOME" for "spec.env.HOME", and "driver" for "device.driver".
std::string WordsForFact(absl::string_view name) {
  static constexpr std::pair<absl::string_view, absl::string_view> kWords[] = {
      {"spec.params.", "param "},
      {"spec.env.", "env "},
      {"spec.links.", "link "},
      {"spec.metrics.", "metric "},
      {"spec.prepare.", "prepare "},
      {"spec.", ""},
      {"host.name", "host"},
      {"host.", ""},
      {"device.model", "device"},
      {"device.count", "devices"},
      {"device.", ""},
      {"source.files", "source"},
      {"source.", ""}};
  for (const auto& [prefix, words] : kWords) {
    if (absl::ConsumePrefix(&name, prefix)) return absl::StrCat(words, name);
  }
  return std::string(name);
}

// Two long texts from just before where they part.
std::vector<std::string> ContrastRow(const std::string& what, const std::string& a,
                                     const std::string& b) {
  const size_t common = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  size_t from = 0;
  if (std::max(a.size(), b.size()) > 60 && common > 30) {
    from = common - 30;
    const size_t edge = a.find_first_of(" \n/", from);
    if (edge < common) from = edge + 1;
    // Not inside a character.
    while (from < common && (a[from] & 0xC0) == 0x80) ++from;
  }
  const auto cell = [&](const std::string& text) -> std::string {
    if (text.empty()) return "(none)";
    return (from == 0 ? "" : "...") + Shorten(absl::StripAsciiWhitespace(text.substr(from)), 60);
  };
  // They differ only in white space at an end.
  if (cell(a) == cell(b)) return {what, Quoted(a.substr(from)), Quoted(b.substr(from))};
  return {what, cell(a), cell(b)};
}

}  // namespace

std::string ChangedSoftware(const v1::Judgement& judgement) {
  const auto& changes = judgement.differences();
  return absl::StrJoin(facts::DescribeSoftware({changes.begin(), changes.end()}), "; ");
}

TextTable TableOfDifferences(const v1::Judgement& judgement, bool with_software) {
  const v1::Pairing& first = judgement.rows(0).pairing();
  const bool one_side = std::ranges::all_of(judgement.rows(), [&](const v1::VerdictRow& row) {
    return row.pairing().side().name() == first.side().name();
  });
  TextTable table{
      {"differs", first.baseline().name(), one_side ? first.side().name() : "other side"}};
  for (const v1::FactChange& change : judgement.differences()) {
    if (!with_software && facts::IsSoftware(change.name())) continue;
    table.rows.push_back(ContrastRow(WordsForFact(change.name()), change.before(), change.after()));
  }
  std::ranges::sort(table.rows);
  return table;
}

std::vector<std::string> CautionsOnDifferences(const v1::Judgement& judgement) {
  std::vector<std::string> lines = {
      "These runs are unpaired: they did not alternate on one lane, so drift can pass for a "
      "change, and the intervals do not allow for it."};
  const bool looked = std::ranges::any_of(judgement.rows(), [](const v1::VerdictRow& row) {
    return !row.baseline().samples().empty() && !row.side().samples().empty();
  });
  if (std::ranges::any_of(judgement.differences(), [](const v1::FactChange& change) {
        return change.name() == facts::kPython &&
               (change.before().empty() || change.after().empty());
      })) {
    lines.emplace_back("One side's agent did not record its Python and packages.");
  } else if (looked && judgement.differences().empty()) {
    lines.emplace_back("Nothing that was recorded differs between the sides.");
  }
  return lines;
}

std::string RenderDifferences(const v1::Judgement& judgement, Format format) {
  constexpr size_t kMostRows = 40;
  std::string text;
  for (const std::string& line : CautionsOnDifferences(judgement)) text += RenderLine(line, format);
  const std::string software = ChangedSoftware(judgement);
  if (!software.empty()) text += RenderLine("The software differs: " + software + ".", format);
  TextTable table = TableOfDifferences(judgement, /*with_software=*/false);
  const size_t total = table.rows.size();
  table.rows.resize(std::min(total, kMostRows));
  text += RenderTable(table, format);
  if (total > kMostRows)
    text += RenderLine(absl::StrCat("and ", total - kMostRows, " more"), format);
  return text;
}

}  // namespace benchlane::client
