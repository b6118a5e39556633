#pragma once

#include <deque>
#include <string>

#include "lib/metrics/formats/decoder.h"
#include "lib/metrics/lines.h"
#include "re2/re2.h"

namespace benchlane::metrics {

// Finds the stretches of lines from a format's `start` to its `end`. Whatever stands before the
// match of `start` is a launcher's or a logger's, and is taken off the lines that follow, whose
// digits may differ.
class LineDecoder : public Decoder {
 public:
  LineDecoder(const v1::ResultFormat& format, Sink sink);

  void Add(absl::string_view bytes) final { splitter_.Add(bytes); }
  void Finish() final;

 protected:
  // `head` is what the first group of `start` matched, or else the line from the match on.
  virtual void Open(absl::string_view head) = 0;
  virtual void Take(absl::string_view line, bool after_blank) = 0;
  virtual void Close() = 0;

  // Closes the stretch before its `end`.
  void Leave();
  // Adds the fields of `context` as they were when the stretch began.
  bool Emit(Document document);
  const v1::ResultFormat& format() const { return format_; }
  int64_t line_number() const { return line_number_; }

 private:
  void Read(const Line& line);
  void NoteContext(absl::string_view line);

  const v1::ResultFormat& format_;
  Sink sink_;
  const RE2 start_;
  const RE2 end_;
  std::deque<RE2> context_patterns_;
  Document context_ = Document::object();
  Document context_of_part_;
  LineSplitter splitter_;
  std::string prefix_;
  int64_t line_number_ = 0;
  int part_ = 0;
  bool open_ = false;
};

inline re2::StringPiece Piece(absl::string_view text) { return {text.data(), text.size()}; }

}  // namespace benchlane::metrics
