#pragma once

#include <string>
#include <vector>

#include "client/print/profile/profile_set.h"

namespace benchlane::client {

// Analyses files, and the traces anywhere under folders, on several cores and with a progress bar.
// "-" is standard input. With `by_model`, each subfolder of a folder must hold a trace, unless the
// folder is an Ascend profile.
ProfileSet ReadProfileFiles(const std::vector<std::string>& paths, bool by_model = false);

}  // namespace benchlane::client
