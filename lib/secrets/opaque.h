#pragma once

#include "absl/strings/string_view.h"

namespace benchlane::secrets {

// Whether a value looks drawn at random, as a key does, and unlike words, a number or a name.
bool IsOpaque(absl::string_view value);

// Whether it says where a credential is kept, or is a blank to fill in.
bool IsStandIn(absl::string_view value);

}  // namespace benchlane::secrets
