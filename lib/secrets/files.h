#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"

// Telling files that hold credentials. Paths are relative, with "/" between names.
namespace benchlane::secrets {

// Whether it is where a well-known tool keeps its keys, tokens or passwords.
bool IsCredentialPath(absl::string_view path);

// Whether a name or a pattern for names, such as ".ssh" or "*.pem", speaks of credentials.
bool SpeaksOfCredentials(absl::string_view name);

// A larger file is data or a program, and is not searched.
inline constexpr int64_t kMaxSearchedBytes = int64_t{1} << 20;

// Whether the file has a private key or, if it is small, a token. In configuration, a value that
// is named like a credential counts too.
bool HoldsCredential(absl::string_view path, absl::string_view content);

}  // namespace benchlane::secrets
