#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace benchlane::metrics {

// A line of a log, or one window of a line that is longer than `kMaxLineBytes`.
struct Line {
  absl::string_view text;
  // From 1, counting line feeds as an editor does.
  int64_t number = 1;
  // The window begins with the last `kLineOverlapBytes` of the one before.
  bool continued = false;
  // Another window follows.
  bool continues = false;
  // It is known to have no byte over 127.
  bool ascii = false;
};

// Cuts a stream at LF, CRLF and bare CR, in bounded memory. Terminal escape sequences are removed,
// other control characters but the tab part words as a space does, and empty lines are left out.
// Where the chunks end makes no difference.
class LineSplitter {
 public:
  explicit LineSplitter(std::function<void(const Line&)> sink) : sink_(std::move(sink)) {}

  void Add(absl::string_view bytes);
  // Gives the last line, if nothing ended it.
  void Finish() { EndLine(); }

 private:
  enum class Escape { kNone, kStarted, kIntermediate, kControlSequence, kString };

  // Whether `byte` belongs to the escape sequence in progress.
  bool ContinueEscape(unsigned char byte);
  void Append(absl::string_view text);
  void EndLine();

  std::function<void(const Line&)> sink_;
  std::string pending_;
  int64_t number_ = 1;
  bool continued_ = false;
  Escape escape_ = Escape::kNone;
};

}  // namespace benchlane::metrics
