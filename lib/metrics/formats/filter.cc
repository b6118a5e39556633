#include "lib/metrics/formats/filter.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/metrics/formats/naming.h"
#include "lib/metrics/limits.h"
#include "re2/re2.h"

namespace benchlane::metrics {
namespace {

// Whether NameBenchmarks may have added to the harness's own name, or changed it.
bool HasOurAdditions(const v1::CaseSpec& spec, const std::string& name) {
  static const LazyRE2 kAdded = {R"( #\d+$| \[.*\]$|\\)"};
  for (const v1::ResultFormat& format : spec.formats()) {
    for (const std::string& path : format.varying()) {
      const std::string key = absl::StrCat(" ", KeyOfSetting(path), "=");
      if (path[0] == '@' || absl::StrContains(name, key)) return true;
    }
  }
  return RE2::PartialMatch(name, *kAdded);
}

// What stands for the benchmark in the filter, or "" if nothing can.
std::string TermFor(v1::ResultFormat::Filter form, std::string name) {
  // POSIX's extended syntax, which Google Benchmark takes, has no escape for `]` and `}`.
  static const LazyRE2 kSpecial = {R"([.^$|?*+()[{])"};
  // pytest's -k looks for a word within a test's name, and a word has only these characters.
  static const LazyRE2 kTest = {R"(^(?:[^[]*::)?([\w:+\-.[\]/]+))"};
  // A shell splits the filter into words, and NVBench's -b takes a number for an index.
  static const LazyRE2 kKernel = {R"(^([A-Za-z_][\w:./<>,-]*) Device=)"};
  std::string term;
  switch (form) {
    case v1::ResultFormat::FILTER_REGEX:
      RE2::GlobalReplace(&name, *kSpecial, R"(\\\0)");
      return name;
    case v1::ResultFormat::FILTER_PYTEST:
      return RE2::PartialMatch(name, *kTest, &term) ? term : "";
    case v1::ResultFormat::FILTER_NVBENCH:
      return RE2::PartialMatch(name, *kKernel, &term) ? "-b " + term : "";
    default:
      return form == v1::ResultFormat::FILTER_LINES ? name : "";
  }
}

}  // namespace

std::string FilterFor(const v1::CaseSpec& spec,
                      const google::protobuf::RepeatedPtrField<std::string>& benchmarks) {
  if (benchmarks.empty() || spec.formats().empty()) return "";
  const v1::ResultFormat::Filter form = spec.formats(0).filter();
  if (std::ranges::count(spec.formats(), form, &v1::ResultFormat::filter) != spec.formats_size())
    return "";
  std::set<std::string> terms;
  for (const std::string& name : benchmarks) {
    if (HasOurAdditions(spec, name)) return "";
    terms.insert(TermFor(form, name));
  }
  if (terms.contains("")) return "";
  const std::string filter =
      form == v1::ResultFormat::FILTER_REGEX
          ? absl::StrCat("^(", absl::StrJoin(terms, "|"), ")$")
          : absl::StrJoin(terms, form == v1::ResultFormat::FILTER_PYTEST    ? " or "
                                 : form == v1::ResultFormat::FILTER_NVBENCH ? " "
                                                                            : "\n");
  return filter.size() <= kMaxFilterBytes ? filter : "";
}

}  // namespace benchlane::metrics
