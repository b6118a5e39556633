#pragma once

#include <string>

#include "absl/strings/str_cat.h"

// The server's and the agent's own log, on standard error.
namespace benchlane {

void WriteLog(bool warning, const std::string& line);

template <typename... Parts>
void LogInfo(const Parts&... parts) {
  WriteLog(false, absl::StrCat(parts...));
}

template <typename... Parts>
void LogWarning(const Parts&... parts) {
  WriteLog(true, absl::StrCat(parts...));
}

}  // namespace benchlane
