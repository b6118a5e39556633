#include "lib/metrics/formats/line_decoder.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "lib/base/text.h"

namespace benchlane::metrics {
namespace {

bool SkipDigits(absl::string_view& text) {
  const size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
  text.remove_prefix(count);
  return count > 0;
}

// The line as it is, if it does not begin like `prefix`.
absl::string_view WithoutPrefix(absl::string_view prefix, absl::string_view line) {
  for (absl::string_view rest = line;;) {
    prefix = absl::StripLeadingAsciiWhitespace(prefix);
    if (prefix.empty()) return rest;
    rest = absl::StripLeadingAsciiWhitespace(rest);
    if (SkipDigits(prefix)) {
      if (!SkipDigits(rest)) return line;
    } else {
      if (!absl::ConsumePrefix(&rest, prefix.substr(0, 1))) return line;
      prefix.remove_prefix(1);
    }
  }
}

}  // namespace

LineDecoder::LineDecoder(const v1::ResultFormat& format, Sink sink)
    : format_(format),
      sink_(std::move(sink)),
      start_(format.start(), RE2::Quiet),
      end_(format.end(), RE2::Quiet),
      splitter_([this](const Line& line) { Read(line); }) {
  for (const std::string& pattern : format.context())
    context_patterns_.emplace_back(pattern, RE2::Quiet);
}

void LineDecoder::Finish() {
  splitter_.Finish();
  if (!done()) Leave();
}

void LineDecoder::Leave() {
  if (std::exchange(open_, false)) Close();
}

bool LineDecoder::Emit(Document document) {
  for (const auto& field : context_of_part_.items()) document.emplace(field.key(), field.value());
  return sink_(document, part_);
}

void LineDecoder::NoteContext(absl::string_view line) {
  for (const RE2& pattern : context_patterns_) {
    if (!RE2::PartialMatch(Piece(line), pattern)) continue;
    std::vector<re2::StringPiece> groups(pattern.NumberOfCapturingGroups() + 1);
    pattern.Match(Piece(line), 0, line.size(), RE2::UNANCHORED, groups.data(), std::ssize(groups));
    for (const auto& [name, group] : pattern.NamedCapturingGroups())
      context_[name] = std::string(groups[group]);
  }
}

void LineDecoder::Read(const Line& line) {
  if (done() || line.continued || line.continues) return;
  const bool after_blank = line.number > std::exchange(line_number_, line.number) + 1;
  const std::string repaired = IsUtf8(line.text) ? "" : ToUtf8(line.text);
  const absl::string_view text =
      absl::StripPrefix(repaired.empty() ? line.text : repaired, "\xef\xbb\xbf");
  NoteContext(text);
  // Without `start`, the first line opens the only stretch.
  if (format_.start().empty() ? part_ == 0 : RE2::PartialMatch(Piece(text), start_)) {
    Leave();
    std::array<re2::StringPiece, 2> groups;
    start_.Match(Piece(text), 0, text.size(), RE2::UNANCHORED, groups.data(), groups.size());
    const size_t at = groups[0].data() - text.data();
    prefix_ = std::string(text.substr(0, at));
    context_of_part_ = context_;
    open_ = true;
    ++part_;
    return Open(groups[1].empty() ? text.substr(at)
                                  : absl::string_view(groups[1].data(), groups[1].size()));
  }
  if (!open_) return;
  const absl::string_view own = absl::StripAsciiWhitespace(WithoutPrefix(prefix_, text));
  if (!format_.end().empty() && RE2::PartialMatch(Piece(own), end_)) return Leave();
  // A cell at either end may be empty, and a tab parts it from the next.
  Take(prefix_.empty() ? text : own, after_blank);
}

}  // namespace benchlane::metrics
