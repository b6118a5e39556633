#include "lib/metrics/load/counters.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "lib/metrics/labels.h"
#include "re2/re2.h"

namespace benchlane::metrics {
namespace {

struct CounterSeries {
  std::string name;
  Labels labels;
  // What follows them.
  std::string rest;
};

std::optional<CounterSeries> ReadCounterSeries(absl::string_view line) {
  static const LazyRE2 kName = {R"(\s*([a-zA-Z_:][\w:]*)\s*)"};
  static const LazyRE2 kLabel = {R"re(\s*(\w+)\s*=\s*"((?:[^"\\]|\\.)*)"\s*,?\s*)re", RE2::Latin1};
  re2::StringPiece text(line.data(), line.size());
  CounterSeries series;
  if (!RE2::Consume(&text, *kName, &series.name)) return std::nullopt;
  if (text.starts_with("{")) {
    text.remove_prefix(1);
    for (std::string name, value; RE2::Consume(&text, *kLabel, &name, &value);)
      series.labels[name] = value;
    if (!text.starts_with("}")) return std::nullopt;
    text.remove_prefix(1);
  }
  series.rest.assign(text.data(), text.size());
  absl::StripAsciiWhitespace(&series.rest);
  return series;
}

}  // namespace

bool IsCounterName(const std::string& counter) {
  const std::optional<CounterSeries> series = ReadCounterSeries(counter);
  return series && series->rest.empty();
}

std::optional<double> SumOfCounter(absl::string_view page, const std::string& counter) {
  const std::optional<CounterSeries> wanted = ReadCounterSeries(counter);
  if (!wanted) return std::nullopt;
  std::optional<double> sum;
  for (const absl::string_view line : absl::StrSplit(page, '\n')) {
    if (!absl::StrContains(line, wanted->name)) continue;
    const std::optional<CounterSeries> series = ReadCounterSeries(line);
    const auto has_name = [&](const auto& label) { return series->labels.contains(label.first); };
    if (!series || series->name != wanted->name || !std::ranges::all_of(wanted->labels, has_name))
      continue;
    sum = sum.value_or(0);
    if (!std::ranges::includes(series->labels, wanted->labels)) continue;
    // A timestamp may follow the value.
    double value = 0;
    if (!absl::SimpleAtod(series->rest.substr(0, series->rest.find_first_of(" \t")), &value))
      return std::nullopt;
    *sum += value;
  }
  return sum;
}

}  // namespace benchlane::metrics
