#include "lib/trace/formats.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/trace/json_trace.h"
#include "lib/trace/kernel_csv.h"
#include "lib/trace/nsight/export_file.h"
#include "lib/trace/operator_csv.h"

namespace benchlane::trace {
namespace {

struct TraceFormat {
  // Null for a format whose files are found by their place in a profiler's tree.
  const char* suffix;
  bool (*starts)(absl::string_view head);
  std::unique_ptr<TraceReader> (*make)(Recording& recording);
};

template <typename Reader>
std::unique_ptr<TraceReader> MakeReader(Recording& recording) {
  return std::make_unique<Reader>(recording);
}

bool StartsAsJson(absl::string_view head) {
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(head);
  return start.empty() || start[0] == '{' || start[0] == '[';
}

// The first that a file starts as reads it. The last takes any file, and refuses what is no table.
constexpr TraceFormat kTraceFormats[] = {
    {".json", StartsAsJson, MakeReader<JsonTrace>},
    {".sqlite", NsightExport::Starts, MakeReader<NsightExport>},
    {nullptr, OperatorCsv::Starts, MakeReader<OperatorCsv>},
    {nullptr, [](absl::string_view) { return true; }, MakeReader<KernelCsv>},
};

}  // namespace

std::unique_ptr<TraceReader> MakeTraceReader(absl::string_view head, Recording& recording) {
  const auto fits = [&](const TraceFormat& format) { return format.starts(head); };
  return std::ranges::find_if(kTraceFormats, fits)->make(recording);
}

bool HasTraceSuffix(absl::string_view name) {
  return std::ranges::any_of(kTraceFormats, [&](const TraceFormat& format) {
    return format.suffix != nullptr && absl::EndsWith(name, format.suffix);
  });
}

}  // namespace benchlane::trace
