#pragma once

#include <string>
#include <vector>

#include "client/link/session.h"

// What both commands need to turn a finished job into files.
namespace benchlane::tipc {

// The last run of that kind and variant in the case's latest lane, or null.
const v1::Run* LastRunOf(const std::vector<v1::Run>& runs, const v1::Case& item, v1::RunKind kind,
                         const std::string& variant);

// Saves the run's log, or an artifact, as `root / name`, and shows its bytes to `watch`. With no
// run the file is removed, so that an earlier job's cannot pass for this one's.
absl::Status SaveOutput(client::Session& session, const v1::Run* run, const std::string& artifact,
                        const fs::path& root, const std::string& name,
                        const ByteSink& watch = nullptr);

absl::Status SaveText(const fs::path& root, const std::string& name, const std::string& text);

absl::Status AppendText(const fs::path& root, const std::string& name, const std::string& text);

// A status line has the command that trained as it ran: with its devices, and "." for its folder.
std::string CommandAsRun(const std::vector<std::string>& argv, const std::string& here,
                         const v1::Run* run);

}  // namespace benchlane::tipc
