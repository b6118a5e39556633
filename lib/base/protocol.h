#pragma once

#include <cstdint>

// Limits that more than one program must agree on. docs/limits.md lists them for users.
namespace benchlane {

// Raised only for a change that an older peer cannot ignore.
inline constexpr int kProtocol = 1;

inline constexpr int64_t kMaxSourceBytes = int64_t{2} << 30;
inline constexpr int kMaxSourceEntries = 500'000;
inline constexpr int64_t kMaxManifestBytes = int64_t{128} << 20;
inline constexpr int kMaxArtifacts = 10'000;
// All the names of one run's artifacts together, so that their list fits in one message.
inline constexpr int kMaxArtifactNameBytes = 1 << 20;
// An output up to this size travels with its result and is stored in the database.
inline constexpr int64_t kSmallOutputBytes = 16 << 10;
// The artifact that is a service's log. It can be read while the run goes on.
inline constexpr char kServiceLog[] = "benchlane-service.log";
// How many hashes one call may name.
inline constexpr int kHashesPerCall = 20'000;

}  // namespace benchlane
