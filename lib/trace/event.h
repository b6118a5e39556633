#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "lib/trace/json_cursor.h"

namespace benchlane::trace {

// What we use of one entry of a Chrome trace, as it is written. A missing field is empty.
struct Event {
  absl::string_view ph, cat, name, pid, tid, ts, dur;

  struct Args {
    // A process's name or labels, in a metadata event.
    absl::string_view text;
    absl::string_view device, block, registers, shared_memory, estimate;
    absl::string_view task_type, connection;
  } args;
};

// Reads the object at the cursor.
bool ReadEvent(JsonCursor& cursor, Event& event);

// Picks the fields out of an event that ReadEvent refused, such as one with a stray quote. Nothing
// if a part of it is missing, since the last number may then have lost digits.
std::optional<Event> SalvageEvent(absl::string_view text);

// A string's text. One that is not valid JSON, such as a Windows path, stays as it is written.
std::string Unescape(absl::string_view written);

}  // namespace benchlane::trace
