#pragma once

#include "absl/strings/match.h"
#include "lib/base/status.h"

namespace benchlane {

// Refuses the text that `head` begins if it has UTF-16's byte order mark.
inline absl::Status RefuseUtf16(absl::string_view what, absl::string_view head) {
  if (!absl::StartsWith(head, "\xff\xfe") && !absl::StartsWith(head, "\xfe\xff"))
    return absl::OkStatus();
  return Invalid(what, " is UTF-16 text, as PowerShell writes it; save it as UTF-8");
}

}  // namespace benchlane
