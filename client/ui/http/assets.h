#pragma once

#include <optional>
#include <string>

#include "client/ui/http/message.h"

namespace benchlane::client::ui {

// One of the files of client/ui/web, or Chart.js, which are built into the program.
std::optional<Response> FindAsset(const std::string& path);

}  // namespace benchlane::client::ui
