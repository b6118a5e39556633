#pragma once

#include <string>
#include <vector>

#include "client/print/profile/profile_set.h"
#include "lib/trace/read_options.h"

namespace benchlane::client {

// Analyses files, and the traces anywhere under folders, on several cores and with a progress bar.
// "-" is standard input. With `by_model`, each subfolder of a folder must hold a trace, unless the
// folder is an Ascend profile.
ProfileSet ReadProfileFiles(const std::vector<std::string>& paths,
                            const trace::ReadOptions& reading, bool by_model = false);

// The server has already analysed a job's traces, so patterns from a flag cannot apply to them.
absl::Status RefuseReadOptions(const trace::ReadOptions& reading);

}  // namespace benchlane::client
