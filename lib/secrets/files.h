#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"
#include "lib/secrets/detect.h"

// Telling files that hold credentials. Paths are relative, with "/" between names.
namespace benchlane::secrets {

// Whether it is where a well-known tool keeps its keys, tokens or passwords.
bool IsCredentialPath(absl::string_view path);

// Whether a folder of this name, such as ".ssh", is there to hold credentials.
bool IsCredentialFolder(absl::string_view name);

// Whether a pattern for names, such as "*.pem", is meant for credentials.
bool IsCredentialPattern(absl::string_view pattern);

// A larger file is data or a program, and is not searched.
inline constexpr int64_t kMaxSearchedBytes = int64_t{1} << 20;

// A private key; in Python code and notebooks also a token; in a small file any credential.
std::optional<Sighting> FindCredentialInFile(absl::string_view path, absl::string_view content);

}  // namespace benchlane::secrets
