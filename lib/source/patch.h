#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// One blob written in terms of another.
namespace benchlane::source {

std::string MakePatch(absl::string_view base, absl::string_view target);

// INVALID_ARGUMENT for a patch that is damaged, or whose outcome would be over `limit` bytes.
absl::StatusOr<std::string> ApplyPatch(absl::string_view base, absl::string_view patch,
                                       int64_t limit);

}  // namespace benchlane::source
