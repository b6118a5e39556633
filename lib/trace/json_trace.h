#pragma once

#include <string>

#include "absl/status/status.h"
#include "lib/trace/event_reader.h"
#include "lib/trace/formats.h"
#include "lib/trace/recording.h"

namespace benchlane::trace {

// Finds the events in a stream of JSON: a bare array of them, or an object's "traceEvents". After
// damage it goes on at the next event. Where the chunks end makes no difference.
class JsonTrace : public TraceReader {
 public:
  explicit JsonTrace(Recording& recording) : recording_(recording) {}

  absl::Status Add(absl::string_view bytes) override;
  // NOT_FOUND if this was no trace; INVALID_ARGUMENT if it was only the start of one.
  absl::Status Finish() override;

 private:
  enum class Place { kStart, kOutside, kBetweenEvents, kInDamage };

  // Each takes a step, or returns false if that needs more text.
  bool Step();
  bool ReadOutside();
  bool ReadEvents();
  bool ReadDamage();

  // Where the next event seems to begin, or npos.
  size_t FindEvent(size_t from) const;
  // Whether the item at `at_` reaches the end of the text, and more may still be waited for.
  bool MayContinue(const JsonCursor& cursor) const;

  Recording& recording_;
  EventReader reader_;
  std::string text_;
  size_t at_ = 0;
  // An unfinished item is read again only when the text has doubled, which keeps the work linear.
  size_t retry_size_ = 0;
  Place place_ = Place::kStart;
  int event_lists_ = 0;
  bool has_properties_ = false;
  // The last thing in the list of events was its closing bracket.
  bool closed_ = false;
  bool finished_ = false;
};

}  // namespace benchlane::trace
