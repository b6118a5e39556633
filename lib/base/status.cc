#include "lib/base/status.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace benchlane {

void AbortOnCheck(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: broken invariant: %s\n", file, line, condition);
  std::abort();
}

absl::Status Annotate(const absl::Status& status, absl::string_view context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

absl::Status WithCause(absl::Status status, Cause cause) {
  status.SetPayload(absl::StrCat("benchlane/", static_cast<int>(cause)), {});
  return status;
}

bool HasCause(const absl::Status& status, Cause cause) {
  return status.GetPayload(absl::StrCat("benchlane/", static_cast<int>(cause))).has_value();
}

absl::Status ErrnoError(absl::string_view what) { return absl::ErrnoToStatus(errno, what); }

}  // namespace benchlane
