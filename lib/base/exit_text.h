#pragma once

#include <csignal>
#include <cstring>
#include <string>

#include "absl/strings/str_cat.h"

namespace benchlane {

// "exit code 3", or "killed by SIGKILL, ...". A signal's code is 128 plus its number. Only for
// Linux.
inline std::string DescribeExit(int exit_code, bool by_signal) {
  // A shell reports a child's signal as an exit code above 128.
  const int signal = exit_code - 128;
  const char* name = signal > 0 ? sigabbrev_np(signal) : nullptr;
  const char* hint = signal == SIGKILL ? ", often for lack of memory" : "";
  if (by_signal && name != nullptr) return absl::StrCat("killed by SIG", name, hint);
  std::string text = absl::StrCat("exit code ", exit_code);
  if (name != nullptr) absl::StrAppend(&text, " (SIG", name, hint, ")");
  if (exit_code == 127) text += " (command not found)";
  return text;
}

}  // namespace benchlane
