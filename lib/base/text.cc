#include "lib/base/text.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "lib/base/status.h"
#include "re2/re2.h"
#include "utf8proc.h"

namespace benchlane {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours.
size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substitute = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, substitute});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(row);
  }
  return previous.back();
}

absl::Duration UnitOfTime(const std::string& unit) {
  if (unit == "ms") return absl::Milliseconds(1);
  const absl::string_view word = unit == "s" ? "s" : absl::StripSuffix(unit, "s");
  if (word == "s" || word == "sec" || word == "second") return absl::Seconds(1);
  if (word == "m" || word == "min" || word == "minute") return absl::Minutes(1);
  if (word == "h" || word == "hr" || word == "hour") return absl::Hours(1);
  if (word == "d" || word == "day") return absl::Hours(24);
  if (word == "w" || word == "week") return absl::Hours(7 * 24);
  return absl::ZeroDuration();
}

// Calls `visit` with each character's offset and code point, or -1 for a byte that is not UTF-8.
template <typename Visit>
void ForEachCharacter(absl::string_view bytes, Visit visit) {
  const auto* data = reinterpret_cast<const utf8proc_uint8_t*>(bytes.data());
  for (utf8proc_ssize_t at = 0, size = std::ssize(bytes); at < size;) {
    utf8proc_int32_t point = -1;
    const utf8proc_ssize_t length = utf8proc_iterate(data + at, size - at, &point);
    visit(at, point);
    at += std::max<utf8proc_ssize_t>(length, 1);
  }
}

}  // namespace

bool IsUtf8(absl::string_view bytes) {
  bool valid = true;
  ForEachCharacter(bytes, [&](size_t, int32_t point) { valid &= point >= 0; });
  return valid;
}

std::string ToUtf8(absl::string_view bytes) {
  std::string text(bytes);
  ForEachCharacter(bytes, [&](size_t at, int32_t point) {
    if (point < 0) text[at] = '?';
  });
  return text;
}

size_t DisplayWidth(absl::string_view text) {
  size_t width = 0;
  ForEachCharacter(
      text, [&](size_t, int32_t point) { width += point < 0 ? 1 : utf8proc_charwidth(point); });
  return width;
}

std::string Printable(absl::string_view bytes) {
  const std::string text = ToUtf8(bytes);
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto at = [&](size_t offset) { return static_cast<unsigned char>(text[i + offset]); };
    if (at(0) == '\n') {
      out += "\\n";
    } else if (at(0) == '\t') {
      out += "\\t";
    } else if (at(0) < 0x20 || at(0) == 0x7f) {
      absl::StrAppendFormat(&out, "\\x%02x", at(0));
    } else if (at(0) == 0xc2 && at(1) < 0xa0) {  // C1 controls, which terminals obey as well.
      absl::StrAppendFormat(&out, "\\u%04x", at(1));
      ++i;
    } else {
      out += text[i];
    }
  }
  return out;
}

std::string Shorten(absl::string_view bytes, size_t limit) {
  if (bytes.size() <= limit) return ToUtf8(bytes);
  if (limit < 3) return std::string("...").substr(0, limit);
  size_t end = limit - 3;
  while (end > 0 && (bytes[end] & 0xc0) == 0x80) --end;
  return ToUtf8(bytes.substr(0, end)) + "...";
}

std::string Quoted(absl::string_view bytes) {
  return absl::StrCat("\"", Printable(Shorten(bytes, 120)), "\"");
}

std::string DidYouMean(absl::string_view word, const std::vector<std::string>& known) {
  if (word.size() > 64) return "";
  const std::string lower = absl::AsciiStrToLower(word);
  const std::string* best = nullptr;
  size_t best_distance = std::max<size_t>(1, word.size() / 3) + 1;
  for (const std::string& candidate : known) {
    const size_t distance = EditDistance(lower, absl::AsciiStrToLower(candidate));
    if (distance < best_distance) {
      best = &candidate;
      best_distance = distance;
    }
  }
  return best == nullptr ? "" : absl::StrCat("; did you mean ", Quoted(*best), "?");
}

std::string Count(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1024) return absl::StrCat(bytes, " B");
  double size = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  while (size >= 1024) {
    size /= 1024;
    ++prefix;
  }
  return size < 100 ? absl::StrFormat("%.3g %ciB", size, *prefix)
                    : absl::StrFormat("%.0f %ciB", size, *prefix);
}

absl::StatusOr<absl::Duration> ParseSpan(absl::string_view text) {
  static const LazyRE2 kPart = {R"(\s*(\d+\.?\d*|\.\d+)\s*([a-z]+)\s*)"};
  if (text == "0") return absl::ZeroDuration();
  static const LazyRE2 kCapitalM = {R"(\d\s*M([^A-Za-z]|$))"};
  if (RE2::PartialMatch({text.data(), text.size()}, *kCapitalM)) {
    return Invalid(Quoted(text), " is not a duration: M could be minutes or months; write m or d");
  }
  const std::string lower = absl::AsciiStrToLower(text);
  re2::StringPiece rest(lower);
  absl::Duration total;
  do {
    double amount = 0;
    std::string unit;
    if (!RE2::Consume(&rest, *kPart, &amount, &unit) || UnitOfTime(unit) == absl::ZeroDuration()) {
      return Invalid(Quoted(text), " is not a duration; give a unit, as in 90s, 30m, 1h30m or 7d");
    }
    total += amount * UnitOfTime(unit);
  } while (!rest.empty());
  if (total > absl::Hours(100 * 366 * 24)) return Invalid(Quoted(text), " is over 100 years");
  return total;
}

std::string FormatSpan(absl::Duration span) {
  const int64_t ms = absl::ToInt64Milliseconds(span);
  if (ms < 1000) return absl::StrCat(ms, "ms");
  if (ms < 59950) return absl::StrFormat("%.3gs", static_cast<double>(ms) / 1000);
  const int64_t s = (ms + 500) / 1000;
  if (s < 3600) return absl::StrFormat("%dm%02ds", s / 60, s % 60);
  if (s < 48 * 3600) return absl::StrFormat("%dh%02dm", s / 3600, s / 60 % 60);
  return absl::StrFormat("%dd%02dh", s / 86400, s / 3600 % 24);
}

}  // namespace benchlane
