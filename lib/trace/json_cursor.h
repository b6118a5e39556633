#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

#include "absl/strings/string_view.h"

namespace benchlane::trace {

// Walks JSON and gives its values as they are written, with no copies.
//
// A JSON library would refuse whole files that profilers write. This holds the structure to the
// grammar, but takes any bytes in a string, any bare word (`inf`, `N/A`, none at all) as a value,
// and spare commas. A step that returns false has met damage or, if AtEnd(), the end of the text.
class JsonCursor {
 public:
  // A short text, in a form that is quick to compare with.
  struct Literal {
    static constexpr size_t kMaxBytes = 96;

    Literal() = default;
    // From 1 to kMaxBytes.
    explicit Literal(absl::string_view text)
        : size(text.size()), last_mask(~uint64_t{0} >> 8 * (7 - (size - 1) % 8)) {
      std::memcpy(words.data(), text.data(), size);
    }
    bool operator==(const Literal&) const = default;

    size_t size = 0;
    uint64_t last_mask = 0;
    std::array<uint64_t, kMaxBytes / 8> words{};
  };

  // The string's final NUL is what stops the loops that have no other bound.
  JsonCursor(const std::string& text, size_t offset)
      : begin_(text.data()), at_(begin_ + offset), end_(begin_ + text.size()) {}

  size_t offset() const { return at_ - begin_; }
  const char* position() const { return at_; }
  bool AtEnd() const { return at_ == end_; }

  // The next byte that is not white space.
  char Peek() {
    while (KindOf(*at_) == kSpace) ++at_;
    return *at_;
  }

  // Steps over `text` if it is next. Near the end of the text it never does.
  bool Take(const Literal& text) {
    if (end_ - at_ < std::ptrdiff_t{Literal::kMaxBytes}) return false;
    size_t i = 0;
    for (; 8 * (i + 1) < text.size; ++i) {
      if (WordAt(at_ + 8 * i) != text.words[i]) return false;
    }
    if ((WordAt(at_ + 8 * i) & text.last_mask) != text.words[i]) return false;
    at_ += text.size;
    return true;
  }

  // A string gives what is between its quotes, with its escapes.
  bool Value(absl::string_view& text, int depth = 0) {
    const char first = Peek();
    if (first == '"') return String(text);
    const char* const start = at_;
    if (first == '{' || first == '[') {
      // On a copy, so that no call takes this one's address and it can stay in registers.
      JsonCursor inner = *this;
      const bool sound = inner.SkipNested(depth + 1);
      at_ = inner.at_;
      if (!sound) return false;
    } else {
      while (KindOf(*at_) == kWord) ++at_;
    }
    text = absl::string_view(start, at_ - start);
    return true;
  }

  // Walks an object. `member` takes a key and must step over its value.
  template <typename Member>
  bool Members(Member member) {
    return Items('{', '}', [&] {
      absl::string_view key;
      return *at_ == '"' && String(key) && Take(':') && member(key);
    });
  }

  // Walks an array. `element` must step over one value.
  template <typename Element>
  bool Elements(Element element) {
    return Items('[', ']', element);
  }

 private:
  static constexpr int kMaxDepth = 100;
  enum Kind : uint8_t { kWord, kSpace, kMark };
  static constexpr std::array<Kind, 256> kKinds = [] {
    std::array<Kind, 256> kinds{};
    for (const char byte : {' ', '\t', '\r', '\n'}) kinds[byte] = kSpace;
    for (const char byte : {'{', '}', '[', ']', ',', ':', '"', '\0'}) kinds[byte] = kMark;
    return kinds;
  }();

  static Kind KindOf(char byte) { return kKinds[static_cast<unsigned char>(byte)]; }

  static uint64_t WordAt(const char* bytes) {
    static_assert(std::endian::native == std::endian::little);
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof(word));
    return word;
  }

  bool Take(char mark) {
    if (*at_ != mark && Peek() != mark) return false;
    ++at_;
    return true;
  }

  template <typename Item>
  bool Items(char open, char close, Item item) {
    if (!Take(open)) return false;
    while (true) {
      const char next = Peek();
      if (next == close) break;
      if (next != ',') {
        if (!item()) return false;
        if (*at_ != ',' && Peek() != ',') return Take(close);
      }
      ++at_;
    }
    ++at_;
    return true;
  }

  [[gnu::noinline, gnu::flatten]] bool SkipNested(int depth) {
    absl::string_view ignored;
    if (depth > kMaxDepth) return false;
    if (*at_ == '[') return Elements([&] { return Value(ignored, depth); });
    return Members([&](absl::string_view) { return Value(ignored, depth); });
  }

  // The first quote or backslash, or the end. It tests eight bytes at a time.
  const char* FindQuoteOrEscape(const char* from) const {
    constexpr uint64_t kOnes = 0x0101010101010101;
    for (; end_ - from >= 8; from += 8) {
      const uint64_t word = WordAt(from);
      const uint64_t quotes = word ^ (kOnes * '"');
      const uint64_t escapes = word ^ (kOnes * '\\');
      const uint64_t zeros = (((quotes - kOnes) | (escapes - kOnes)) & ~word) & (kOnes << 7);
      if (zeros != 0) return from + std::countr_zero(zeros) / 8;
    }
    while (from != end_ && *from != '"' && *from != '\\') ++from;
    return from;
  }

  bool String(absl::string_view& text) {
    const char* const start = at_ + 1;
    const char* stop = FindQuoteOrEscape(start);
    while (*stop != '"') {
      if (end_ - stop < 2) {
        at_ = end_;
        return false;
      }
      stop = FindQuoteOrEscape(stop + 2);
    }
    text = absl::string_view(start, stop - start);
    at_ = stop + 1;
    return true;
  }

  const char* begin_;
  const char* at_;
  const char* end_;
};

}  // namespace benchlane::trace
