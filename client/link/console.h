#pragma once

#include <unistd.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "lib/base/file.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::client {

// Data, to standard output. A write that fails must fail the command: a script would otherwise go
// on with half a file.
inline absl::Status Print(absl::string_view bytes) {
  return Annotate(WriteAll(STDOUT_FILENO, bytes), "standard output");
}

// A line for the person, to standard error. What it quotes cannot drive the terminal.
template <typename... Parts>
void Say(const Parts&... parts) {
  WriteAll(STDERR_FILENO, Printable(absl::StrCat(parts...)) + "\n").IgnoreError();
}

// Set by --quiet, before any thread starts.
inline bool quiet = false;

// As Say, for what only tells how things go along. A warning is never that.
template <typename... Parts>
void Mention(const Parts&... parts) {
  if (!quiet) Say(parts...);
}

}  // namespace benchlane::client
