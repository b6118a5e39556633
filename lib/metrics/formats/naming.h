#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/metrics/formats/row_reader.h"

namespace benchlane::metrics {

// A row, and where it stood.
struct PlacedRow {
  RowContent content;
  // Empty for the log.
  absl::string_view file;
  int part = 0;
};

// What a name calls the setting at this path of `varying`.
inline std::string KeyOfSetting(const std::string& path) {
  return path.substr(path.find_last_of(".^") + 1);
}

// Makes each row's name that of its benchmark, so that only repeats share one. It adds the settings
// that vary and then, where names still meet, " [file]" and " #2". Returns the settings that do not
// vary.
std::map<std::string, std::string> NameBenchmarks(const v1::ResultFormat& format,
                                                  std::vector<PlacedRow>& rows);

}  // namespace benchlane::metrics
