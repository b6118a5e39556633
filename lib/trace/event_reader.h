#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lib/trace/event.h"
#include "lib/trace/json_cursor.h"

namespace benchlane::trace {

// Reads one event after another.
//
// A profiler prints all its events from a few templates, so the text between two values, keys and
// all, has nearly always been seen before. The reader keeps a tree of such texts, and compares
// with it instead of parsing. An event that leaves the tree is parsed, and added to it. The result
// is the same either way.
class EventReader {
 public:
  EventReader() = default;
  EventReader(const EventReader&) = delete;
  EventReader& operator=(const EventReader&) = delete;

  // Reads the object at the cursor. Null if the cursor fails; else good until the next call.
  const Event* Read(JsonCursor& cursor);

 private:
  static constexpr size_t kMaxJoints = 4096;
  static constexpr int kMaxAlternatives = 12;

  // The text before a value, or after the last.
  struct Joint {
    JsonCursor::Literal text;
    // Where the value goes. Null at the end of the event.
    absl::string_view* field = nullptr;
    // The joint that may follow, and the one to try if this one is not there. 0: none.
    uint32_t next = 0;
    uint32_t alternative = 0;
  };

  // A value of an event that was parsed.
  struct Placed {
    const char* begin;
    const char* end;
    absl::string_view* field;
  };

  bool Follow(JsonCursor& cursor);
  bool Parse(JsonCursor& cursor);
  void Learn(const char* begin, const char* end);

  Event event_;
  absl::string_view ignored_;
  // The first is the root, and has no text.
  std::vector<Joint> joints_{1};
  std::vector<Placed> values_;
};

}  // namespace benchlane::trace
