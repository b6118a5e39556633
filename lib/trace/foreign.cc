#include "lib/trace/foreign.h"

#include <string>

#include "re2/re2.h"

namespace benchlane::trace {

const char* ForeignByName(absl::string_view path) {
  static const LazyRE2 kNsight = {R"(\.(nsys-rep|qdrep|qdstrm)$)", RE2::Latin1};
  static const LazyRE2 kRocprof = {R"((\d_results\.db|\.rpd|kernel_trace\.csv)$)", RE2::Latin1};
  const std::string name(path);
  if (RE2::PartialMatch(name, *kNsight)) return kNsightReport;
  if (RE2::PartialMatch(name, *kRocprof)) return kRocprofFile;
  return name.ends_with(".xplane.pb") ? kXlaProfile : nullptr;
}

}  // namespace benchlane::trace
