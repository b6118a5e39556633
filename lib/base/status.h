#pragma once

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status status_ = (expression); !status_.ok()) return status_; \
  } while (false)

#define BENCHLANE_JOIN_INNER(a, b) a##b
#define BENCHLANE_JOIN(a, b) BENCHLANE_JOIN_INNER(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define BENCHLANE_ASSIGN(holder, target, expression) \
  auto holder = (expression);                        \
  if (!holder.ok()) return holder.status();          \
  target = *std::move(holder)
// NOLINTEND(bugprone-macro-parentheses)
#define ASSIGN_OR_RETURN(target, expression) \
  BENCHLANE_ASSIGN(BENCHLANE_JOIN(status_or_, __COUNTER__), target, expression)

// Aborts on a broken invariant. Never for anything that a user or a peer sent.
#define CHECK(condition) \
  ((condition) ? void() : ::benchlane::AbortOnCheck(#condition, __FILE__, __LINE__))

namespace benchlane {

[[noreturn]] void AbortOnCheck(const char* condition, const char* file, int line);

// `status` with "context: " before its message. OK stays OK.
absl::Status Annotate(const absl::Status& status, absl::string_view context);

// What a caller may have to tell apart within one code. It stays inside the process.
enum class Cause { kUnknownWord, kTokenRefused };
absl::Status WithCause(absl::Status status, Cause cause);
bool HasCause(const absl::Status& status, Cause cause);

// "what: " and the text of `errno`, with the matching code.
absl::Status ErrnoError(absl::string_view what);

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status NotFound(const Parts&... parts) {
  return absl::NotFoundError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status Precondition(const Parts&... parts) {
  return absl::FailedPreconditionError(absl::StrCat(parts...));
}

}  // namespace benchlane
