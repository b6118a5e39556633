#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/base/text.h"
#include "lib/metrics/csv_row.h"
#include "lib/metrics/formats/line_decoder.h"
#include "lib/metrics/formats/wide_table.h"
#include "lib/metrics/limits.h"
#include "lib/metrics/number.h"

namespace benchlane::metrics {
namespace {

using Cells = std::vector<std::string>;

constexpr char kSpaces[] = R"(\s+)";

// Less the empty ones outside a table's borders.
Cells SplitAt(absl::string_view line, const RE2& separator) {
  Cells cells;
  line = absl::StripAsciiWhitespace(line);
  size_t from = 0;
  for (re2::StringPiece gap;
       cells.size() <= kMaxTableColumns &&
       separator.Match(Piece(line), from, line.size(), RE2::UNANCHORED, &gap, 1) && !gap.empty();) {
    const size_t at = gap.data() - line.data();
    if (at > 0) cells.emplace_back(absl::StripAsciiWhitespace(line.substr(from, at - from)));
    from = at + gap.size();
  }
  if (from < line.size()) cells.emplace_back(absl::StripAsciiWhitespace(line.substr(from)));
  return cells;
}

// Each word, by how far its end is from the line's.
std::map<size_t, absl::string_view, std::greater<>> WordsFromRight(absl::string_view line) {
  line = absl::StripTrailingAsciiWhitespace(line);
  std::map<size_t, absl::string_view, std::greater<>> words;
  for (const absl::string_view word : absl::StrSplit(line, ' ', absl::SkipEmpty()))
    words[line.end() - word.end()] = word;
  return words;
}

// Where spaces part the cells, one that is blank shows only if all the others end under a header.
std::optional<Cells> CellsUnderHeaders(absl::string_view head, absl::string_view line) {
  auto words = WordsFromRight(line);
  Cells cells;
  for (const auto& header : WordsFromRight(head)) {
    const auto word = words.extract(header.first);
    cells.emplace_back(word ? word.mapped() : "");
  }
  return words.empty() && !cells.empty() && !cells[0].empty() ? std::optional(cells) : std::nullopt;
}

bool IsNumberOrFailure(const std::string& cell) {
  static const LazyRE2 kFailure = {
      R"((?i)(?:fail|error|crash|abort|kill|skip|time ?d?_?out|oom|n/a)\w*|-)"};
  return ReadNumber(cell).kind != Number::Kind::kNone || RE2::FullMatch(cell, *kFailure);
}

bool IsRule(const std::string& cell) {
  static const LazyRE2 kRule = {"[-=:+─━═]*"};
  return RE2::FullMatch(cell, *kRule);
}

// Each row is a document, with the headers as its keys. A header that comes again is "time 2".
class TableDecoder final : public LineDecoder {
 public:
  TableDecoder(const v1::ResultFormat& format, Sink sink)
      : LineDecoder(format, std::move(sink)), rows_(format.rows(), RE2::Quiet) {}

 private:
  bool is_csv() const { return format().type() == v1::ResultFormat::TYPE_CSV; }

  void Open(absl::string_view head) override {
    if (is_csv()) {
      comma_ =
          std::ranges::max(kSeparators, {}, [&](char c) { return std::ranges::count(head, c); });
      SplitRow(head, comma_, spelled_);
    } else {
      static const LazyRE2 kBars = {"[|│┃║]"};
      separator_.emplace(!format().separator().empty()            ? format().separator()
                         : RE2::PartialMatch(Piece(head), *kBars) ? kBars->pattern()
                                                                  : kSpaces,
                         RE2::Quiet);
      spelled_ = SplitAt(head, *separator_);
      head_ = std::string(head);
    }
    headers_.clear();
    std::map<std::string, int> counts;
    for (const std::string& header : spelled_) {
      const int count = ++counts[header];
      headers_.push_back(count == 1 ? header : absl::StrCat(header, " ", count));
    }
    has_rows_ = false;
    const auto is_column = [&](const std::string& path) { return counts.contains(path); };
    if (is_csv() && format().start().empty() && !std::ranges::all_of(format().has(), is_column))
      return Stop();
    if (headers_.size() > kMaxTableColumns)
      Stop(absl::StrCat("has more columns than the limit of ", kMaxTableColumns));
  }

  void Take(absl::string_view line, bool after_blank) override {
    const bool marked = !format().rows().empty();
    if (marked && !RE2::PartialMatch(Piece(line), rows_)) return;
    const bool blank = after_blank || absl::StripAsciiWhitespace(line).empty();
    if (!is_csv() && !marked && format().end().empty() && blank && has_rows_) return Leave();
    Cells cells;
    const bool closed = !is_csv() || SplitRow(line, comma_, cells);
    if (!is_csv()) cells = SplitAt(line, *separator_);
    if (!is_csv() && marked && cells.size() < headers_.size() && separator_->pattern() == kSpaces)
      cells = CellsUnderHeaders(head_, line).value_or(cells);
    if (cells == spelled_ || std::ranges::all_of(cells, &std::string::empty)) return;
    const bool fits = closed && cells.size() == headers_.size();
    if (is_csv() && format().start().empty()) {
      // A writer that appends may have learnt of more columns since the earlier rows.
      if (!closed || cells.size() > headers_.size()) {
        return Stop(absl::StrCat("has ", Count(std::ssize(headers_), "column"), ", and line ",
                                 line_number(), closed ? " has more" : " leaves a quote open"));
      }
    } else if (!marked && (!fits || !IsRow(cells))) {
      return;
    }
    has_rows_ = true;
    // A spreadsheet that parts cells with semicolons does so for its decimal commas.
    static const LazyRE2 kWithComma = {R"([-+]?\d+,\d+(?:[eE][-+]?\d+)?)"};
    for (size_t i = 0; is_csv() && comma_ == ';' && i < cells.size(); ++i) {
      if (RE2::FullMatch(cells[i], *kWithComma)) absl::StrReplaceAll({{",", "."}}, &cells[i]);
    }
    if (format().axes() != 0) return Hold(std::move(cells));
    Document row = Document::object();
    for (size_t i = 0; i < std::min(cells.size(), headers_.size()); ++i)
      row[headers_[i]] = std::move(cells[i]);
    if (marked && !fits) row[kBrokenRow] = true;
    Emit(std::move(row));
  }

  // Any line of a log may have as many words as the header.
  bool IsRow(const Cells& cells) const {
    return !std::ranges::all_of(cells, IsRule) &&
           ((!is_csv() && separator_->pattern() != kSpaces) ||
            std::ranges::any_of(cells, IsNumberOrFailure));
  }

  void Hold(Cells cells) {
    cells.resize(headers_.size());
    held_.push_back(std::move(cells));
    if (held_.size() * headers_.size() > kMaxValuesPerRun)
      Stop(absl::StrCat("has more cells than the limit of ", kMaxValuesPerRun));
  }

  void Close() override {
    for (Document& cell : CellsAsRows(headers_, std::exchange(held_, {}), format().axes()))
      Emit(std::move(cell));
  }

  const RE2 rows_;
  std::optional<RE2> separator_;
  char comma_ = ',';
  std::string head_;
  Cells spelled_;
  Cells headers_;
  bool has_rows_ = false;
  std::vector<Cells> held_;
};

}  // namespace

std::unique_ptr<Decoder> MakeTableDecoder(const v1::ResultFormat& format, Decoder::Sink sink) {
  return std::make_unique<TableDecoder>(format, std::move(sink));
}

}  // namespace benchlane::metrics
