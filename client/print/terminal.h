#pragma once

#include <sys/ioctl.h>

#include <string>

#include "absl/strings/string_view.h"

namespace benchlane::client {

// Whether lines on this descriptor can be drawn again.
bool CanRedraw(int fd);

// 24 by 80 where it does not tell.
winsize TerminalSize(int fd);

// How many rows of a table leave room on standard output's screen for what surrounds them. Where
// that is no terminal, any number do.
size_t RowsThatFit();

// `text` from the top of the screen, in place of all that was there. What does not fit is cut, and
// the last line then says how many more there are.
std::string FillScreen(absl::string_view text, winsize size);

}  // namespace benchlane::client
