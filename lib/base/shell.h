#pragma once

#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace benchlane {

// Shell text for one argument that stands for itself. It has quotes only if it needs them.
inline std::string ShellQuoted(absl::string_view text) {
  const auto is_plain = [](char byte) {
    return absl::ascii_isalnum(byte) || absl::StrContains("_@%+=:,./-", byte);
  };
  if (!text.empty() && absl::c_all_of(text, is_plain)) return std::string(text);
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

}  // namespace benchlane
