#include "client/print/terminal.h"

#include <unistd.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/format/listing.h"

namespace benchlane::client {

bool CanRedraw(int fd) { return isatty(fd) != 0 && GetEnv("TERM") != "dumb"; }

winsize TerminalSize(int fd) {
  winsize size = {};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col < 10 || size.ws_row < 3) size = {24, 80};
  return size;
}

size_t RowsThatFit() {
  if (isatty(STDOUT_FILENO) == 0) return SIZE_MAX;
  return std::max(TerminalSize(STDOUT_FILENO).ws_row - 12, 10);
}

std::string FillScreen(absl::string_view text, winsize size) {
  std::vector<std::string> lines = absl::StrSplit(absl::StripSuffix(text, "\n"), '\n');
  if (const int64_t over = std::ssize(lines) - (size.ws_row - 1); over > 0) {
    lines.resize(size.ws_row - 1);
    lines.back() = Count(over + 1, "more line") + " below";
  }
  std::string screen = "\x1b[H";
  for (const std::string& line : lines) {
    absl::StrAppend(&screen,
                    DisplayWidth(line) < size.ws_col ? line : Shorten(line, size.ws_col - 1),
                    "\x1b[K\n");
  }
  return screen + "\x1b[J";
}

}  // namespace benchlane::client
