#pragma once

#include <string>

#include "absl/strings/ascii.h"
#include "benchlane/v1/model.pb.h"

// The words that users see for the API's enums: STATE_TIMED_OUT is "timed_out".
namespace benchlane::rpc {

inline std::string WordOf(const std::string& enumerator, absl::string_view prefix) {
  return enumerator.empty() ? "unknown" : absl::AsciiStrToLower(enumerator.substr(prefix.size()));
}

inline std::string NameOf(v1::State state) { return WordOf(v1::State_Name(state), "STATE_"); }
inline std::string NameOf(v1::RunKind kind) { return WordOf(v1::RunKind_Name(kind), "RUN_KIND_"); }
inline std::string NameOf(v1::Origin origin) { return WordOf(v1::Origin_Name(origin), "ORIGIN_"); }
inline std::string NameOf(v1::Doubt::Kind kind) {
  return WordOf(v1::Doubt::Kind_Name(kind), "KIND_");
}
inline std::string NameOf(v1::Role role) { return WordOf(v1::Role_Name(role), "ROLE_"); }
inline std::string NameOf(v1::Better better) { return WordOf(v1::Better_Name(better), "BETTER_"); }

}  // namespace benchlane::rpc
