#include "lib/metrics/formats/formats.h"

#include "lib/metrics/formats/metrics_json.h"

namespace benchlane::metrics {

absl::Span<const ResultFormat> ResultFormats() {
  static constexpr ResultFormat kFormats[] = {
      {[](const std::string& name) { return name == kMetricsJson; }, ReadMetricsJson},
  };
  return kFormats;
}

const ResultFormat* FormatOf(const std::string& file_name, absl::Span<const ResultFormat> formats) {
  for (const ResultFormat& format : formats) {
    if (format.takes(file_name)) return &format;
  }
  return nullptr;
}

}  // namespace benchlane::metrics
