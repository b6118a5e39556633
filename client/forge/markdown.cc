#include "client/forge/markdown.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/base/text.h"
#include "re2/re2.h"

namespace benchlane::client {
namespace {

constexpr size_t kMostCellBytes = 300;

// Longer than any run of backticks in `text`.
std::string FenceFor(const std::string& text, size_t least) {
  size_t run = 0;
  for (const char byte : text) {
    run = byte == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  return std::string(least, '`');
}

}  // namespace

std::string AsWords(const std::string& text) {
  static const LazyRE2 kPlain = {
      R"(\(*[-+±]?(?:[\pL\pN]+(?:(?:[-+=_/,'.]|\)\()[\pL\pN]+)*%?)[).,;:]*)"};
  static const LazyRE2 kLinked = {R"((?i)www\.|\bGH-\d)"};
  std::vector<std::string> words = absl::StrSplit(Printable(text), ' ', absl::SkipEmpty());
  for (std::string& word : words) {
    if (RE2::FullMatch(word, *kPlain) && !RE2::PartialMatch(word, *kLinked)) continue;
    const std::string fence = FenceFor(word, 1);
    const char* pad = fence.size() > 1 ? " " : "";
    word = absl::StrCat(fence, pad, word, pad, fence);
  }
  return absl::StrJoin(words, " ");
}

std::string AsMarkdownTable(const TextTable& table) {
  std::vector<std::string> lines(table.rows.size() + 2, "|");
  const auto cell = [](const std::string& text) {
    return " " + absl::StrReplaceAll(AsWords(Shorten(text, kMostCellBytes)), {{"|", "\\|"}}) + " |";
  };
  for (size_t i = 0; i < table.headers.size(); ++i) {
    if (std::ranges::all_of(table.rows, [&](const auto& row) { return row[i].empty(); })) continue;
    lines[0] += cell(table.headers[i]);
    lines[1] += "---|";
    for (size_t row = 0; row < table.rows.size(); ++row) lines[row + 2] += cell(table.rows[row][i]);
  }
  return table.rows.empty() ? "" : absl::StrJoin(lines, "\n") + "\n\n";
}

std::string AsCodeBlock(const std::string& lines) {
  const std::string fence = FenceFor(lines, 3);
  return absl::StrCat(fence, "text\n", lines, fence, "\n\n");
}

}  // namespace benchlane::client
