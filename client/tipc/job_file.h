#pragma once

#include <string>

#include "client/tipc/translation.h"

namespace benchlane::tipc {

// What the job file is called in messages. It stands in the current folder.
inline constexpr char kJobFileName[] = "the config's job";

// One job file with the user's keys in it. It is both what --emit prints and what is submitted.
absl::StatusOr<std::string> WriteJobFile(const Translation& job, const Request& request);

}  // namespace benchlane::tipc
