#include "lib/trace/json_trace.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/base/status.h"
#include "lib/trace/kineto.h"
#include "re2/re2.h"

namespace benchlane::trace {
namespace {

// What stays of searched text, in case a match lies across the end of a chunk.
constexpr size_t kOverlapBytes = 4096;

bool MayFollowEvent(char byte) {
  return byte == ',' || byte == ']' || byte == '[' || byte == '{' || byte == '}' || byte == '\0';
}

// The first match from `from`, or npos.
size_t Search(const RE2& pattern, const std::string& text, size_t from, re2::StringPiece& match) {
  if (!pattern.Match(text, from, text.size(), RE2::UNANCHORED, &match, 1)) return text.npos;
  return match.data() - text.data();
}

}  // namespace

absl::Status JsonTrace::Add(absl::string_view bytes) {
  // Pieces of this size stay in the processor's cache between their copying and their reading.
  constexpr size_t kPieceBytes = size_t{64} << 10;
  for (; bytes.size() > kPieceBytes; bytes.remove_prefix(kPieceBytes)) {
    RETURN_IF_ERROR(Add(bytes.substr(0, kPieceBytes)));
  }
  text_.append(bytes.data(), bytes.size());
  if (text_.size() < retry_size_) return absl::OkStatus();
  while (Step()) {
  }
  text_.erase(0, std::exchange(at_, 0));
  retry_size_ = 2 * text_.size();
  return absl::OkStatus();
}

absl::Status JsonTrace::Finish() {
  finished_ = true;
  while (Step()) {
  }
  if (recording_.events == 0 && event_lists_ == 0) {
    static const LazyRE2 kCutAtKey = {R"re("(traceEvents|deviceProperties)"[\s:]{0,99}$)re",
                                      RE2::Latin1};
    re2::StringPiece match;
    if (has_properties_ || Search(*kCutAtKey, text_, at_, match) != text_.npos) {
      return Invalid("it begins as a trace, but ends before any event");
    }
    return NotFound("not a trace: it has no trace events");
  }
  recording_.undeclared = event_lists_ == 0 && !has_properties_;
  recording_.cut_short |= !closed_;
  if (event_lists_ > 1) {
    recording_.warnings.push_back(
        absl::StrCat("it holds ", event_lists_, " traces, which are read as one timeline"));
  }
  return absl::OkStatus();
}

bool JsonTrace::Step() {
  if (place_ == Place::kOutside) return ReadOutside();
  if (place_ == Place::kBetweenEvents) return ReadEvents();
  if (place_ == Place::kInDamage) return ReadDamage();
  JsonCursor cursor(text_, at_);
  const char first = cursor.Peek();
  at_ = cursor.offset();
  if (cursor.AtEnd()) return false;
  place_ = first == '[' ? Place::kBetweenEvents : Place::kOutside;
  return true;
}

bool JsonTrace::MayContinue(const JsonCursor& cursor) const {
  return cursor.AtEnd() && !finished_ && text_.size() - at_ <= kMaxEventBytes;
}

size_t JsonTrace::FindEvent(size_t from) const {
  // An object that is a key's value, or the first in a list that is, belongs to an event's "args".
  // One that directly follows a quote is JSON that was written into a name without escapes.
  static const LazyRE2 kOpening = {
      R"re((:\s*(\[\s*)?|"\[?)?\{\s*"(ph|name|cat|pid|tid|ts|dur|args|bp)"\s*:)re", RE2::Latin1};
  re2::StringPiece match;
  for (size_t at; (at = Search(*kOpening, text_, from, match)) != text_.npos;) {
    if (match[0] == '{') return at;
    from = at + match.size();
  }
  return text_.npos;
}

// Metadata is searched, not parsed, so that no damage in it can hide the events. Events are looked
// for even after their list has closed, since the bracket may have been a damaged event's.
bool JsonTrace::ReadOutside() {
  static const LazyRE2 kWanted = {
      R"re("(traceEvents|deviceProperties|computeProperties)"\s*:\s*\[|"distributedInfo"\s*:\s*\{|\}\s*,\s*\{\s*"(ph|name|cat|args)"\s*:)re",
      RE2::Latin1};
  re2::StringPiece match;
  const size_t found = Search(*kWanted, text_, at_, match);
  if (found == text_.npos) {
    if (text_.size() - at_ > kOverlapBytes) at_ = text_.size() - kOverlapBytes;
    return false;
  }
  if (match[0] == '}') {
    at_ = found + 1;
    if (closed_) place_ = Place::kBetweenEvents;
    return true;
  }
  const size_t value = found + match.size() - 1;
  at_ = found;
  if (match.starts_with("\"traceEvents")) {
    ++event_lists_;
    place_ = Place::kBetweenEvents;
  } else {
    has_properties_ |= text_[value] == '[';
    JsonCursor cursor(text_, value);
    const bool sound = text_[value] == '[' ? ReadDeviceProperties(cursor, recording_)
                                           : ReadDistributedInfo(cursor, recording_);
    if (!sound && MayContinue(cursor)) return false;
  }
  at_ = value;
  return true;
}

bool JsonTrace::ReadEvents() {
  while (true) {
    JsonCursor cursor(text_, at_);
    const char next = cursor.Peek();
    at_ = cursor.offset();
    if (cursor.AtEnd()) return false;
    // Lists that were joined, as in "][" or "],[", are read as one.
    if (next == ',' || next == '[' || next == ']') {
      if (next != ',') closed_ = next == ']';
      ++at_;
      continue;
    }
    if (next != '{' && closed_) {
      place_ = Place::kOutside;
      return true;
    }
    const Event* event = reader_.Read(cursor);
    // What follows is checked too: a stray quote before a brace makes an event seem to end early.
    const bool sound = event != nullptr && MayFollowEvent(cursor.Peek());
    if (MayContinue(cursor)) return false;
    if (!sound) {
      place_ = Place::kInDamage;
      closed_ = false;
      return true;
    }
    RecordEvent(*event, recording_);
    at_ = cursor.offset();
    closed_ = false;
  }
}

bool JsonTrace::ReadDamage() {
  size_t end = FindEvent(at_ + 1);
  if (end == text_.npos && !finished_) {
    // An event's own fields stand before or after whatever makes it so long.
    constexpr size_t kKept = kMaxEventBytes / 8;
    const size_t size = text_.size() - at_;
    if (size > kMaxEventBytes) text_.erase(at_ + kKept, size - 2 * kKept);
    return false;
  }
  if (end == text_.npos) {
    static const LazyRE2 kLast = {R"re(\}[\s,]*\]\s*(,\s*"\w+"\s*:|\}?\s*$))re", RE2::Latin1};
    re2::StringPiece match;
    end = Search(*kLast, text_, at_, match);
    end = end == text_.npos ? text_.size() : end + 1;
  }
  absl::string_view damaged = absl::string_view(text_).substr(at_, end - at_);
  damaged = damaged.substr(0, damaged.find_last_not_of("[], \t\r\n") + 1);
  if (const std::optional<Event> event = SalvageEvent(damaged)) {
    ++recording_.repaired;
    RecordEvent(*event, recording_);
  } else if (absl::StrContains(damaged, '"') || absl::StrContains(damaged, '\0')) {
    RecordLostEvent(damaged, recording_);
  }
  at_ = end;
  place_ = Place::kBetweenEvents;
  return true;
}

}  // namespace benchlane::trace
