#include "lib/metrics/csv_row.h"

#include "absl/strings/ascii.h"

namespace benchlane::metrics {

bool SplitRow(absl::string_view line, char separator, std::vector<std::string>& fields) {
  fields.assign(1, "");
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && quoted && line.substr(i + 1, 1) == "\"") {
      fields.back() += line[++i];
    } else if (line[i] == '"' && (quoted || absl::StripAsciiWhitespace(fields.back()).empty())) {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += line[i];
    }
  }
  for (std::string& field : fields) absl::StripAsciiWhitespace(&field);
  return !quoted;
}

}  // namespace benchlane::metrics
