#include "lib/metrics/lines.h"

#include <algorithm>
#include <cstring>

#include "lib/metrics/limits.h"

namespace benchlane::metrics {
namespace {

// The length of the prefix that holds no control character, and whether that is all ASCII.
std::pair<size_t, bool> PlainPrefix(absl::string_view bytes) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  size_t length = 0;
  uint64_t seen = 0;
  for (uint64_t word = 0; length + sizeof word <= bytes.size(); length += sizeof word) {
    std::memcpy(&word, bytes.data() + length, sizeof word);
    const bool has_control = ((word - kEachByte * ' ') & ~word & kEachByte * 0x80) != 0;
    if (has_control) break;
    seen |= word;
  }
  while (length < bytes.size() && static_cast<unsigned char>(bytes[length]) >= ' ')
    seen |= static_cast<unsigned char>(bytes[length++]);
  return {length, (seen & kEachByte * 0x80) == 0};
}

}  // namespace

void LineSplitter::Add(absl::string_view bytes) {
  while (!bytes.empty()) {
    if (escape_ != Escape::kNone && ContinueEscape(bytes.front())) {
      bytes.remove_prefix(1);
      continue;
    }
    const auto [plain, ascii] = PlainPrefix(bytes);
    // Most lines need no copy.
    if (pending_.empty() && plain > 0 && plain < std::min(bytes.size(), kMaxLineBytes) &&
        bytes[plain] == '\n') {
      sink_({.text = bytes.substr(0, plain), .number = number_++, .ascii = ascii});
      bytes.remove_prefix(plain + 1);
      continue;
    }
    Append(bytes.substr(0, plain));
    if (plain == bytes.size()) return;
    const char control = bytes[plain];
    bytes.remove_prefix(plain + 1);
    if (control == '\n' || control == '\r') {
      EndLine();
      if (control == '\n') ++number_;
    } else if (control == '\x1b') {
      escape_ = Escape::kStarted;
    } else if (control == '\t') {
      Append("\t");
    } else if (!pending_.empty() && pending_.back() != ' ') {
      Append(" ");
    }
  }
}

// The grammar is ECMA-48's. A control character ends any sequence, so that a stray escape never
// swallows a line's end.
bool LineSplitter::ContinueEscape(unsigned char byte) {
  const Escape state = std::exchange(escape_, Escape::kNone);
  if (state == Escape::kString) {
    if (byte >= ' ') escape_ = state;
    return byte >= ' ' || byte == '\a';
  }
  if (byte < ' ' || byte > '~') return false;
  if (state == Escape::kControlSequence) {
    if (byte < '@') escape_ = state;
  } else if (state == Escape::kStarted && byte == '[') {
    escape_ = Escape::kControlSequence;
  } else if (state == Escape::kStarted && byte == ']') {
    escape_ = Escape::kString;
  } else if (byte == ' ') {
    return false;
  } else if (byte < '0') {
    escape_ = Escape::kIntermediate;
  }
  return true;
}

void LineSplitter::Append(absl::string_view text) {
  while (!text.empty()) {
    if (pending_.size() == kMaxLineBytes) {
      sink_({pending_, number_, continued_, /*continues=*/true});
      pending_.erase(0, kMaxLineBytes - kLineOverlapBytes);
      continued_ = true;
    }
    const size_t taken = std::min(text.size(), kMaxLineBytes - pending_.size());
    pending_.append(text.data(), taken);
    text.remove_prefix(taken);
  }
}

void LineSplitter::EndLine() {
  if (!pending_.empty()) sink_({pending_, number_, continued_, /*continues=*/false});
  pending_.clear();
  continued_ = false;
}

}  // namespace benchlane::metrics
