#pragma once

#include <map>
#include <string>

namespace benchlane::metrics {

// What a result file says of its own making, as it spells that.
struct Provenance {
  std::string date;
  std::string commit;
  bool dirty = false;
  // Those of its format's `varying` that all its rows share, and that are therefore in no name.
  std::map<std::string, std::string> settings;
};

}  // namespace benchlane::metrics
