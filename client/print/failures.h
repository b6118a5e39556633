#pragma once

#include <vector>

#include "absl/status/status.h"
#include "benchlane/v1/model.pb.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// Text for people that follows a command's data. Beside a table it is part of the data; beside JSON
// or CSV it goes to standard error.
absl::Status PrintBeside(const std::string& text, Format format);

// Lists cases that failed, each with the end of its log if `with_logs`, beside the data.
absl::Status PrintFailures(const std::vector<v1::Case>& cases, bool with_logs, Format format);

}  // namespace benchlane::client
