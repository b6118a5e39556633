#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lib/metrics/formats/formats.h"
#include "lib/metrics/formats/naming.h"
#include "lib/metrics/units.h"

namespace benchlane::metrics {

// The format's preset, or else its own name.
inline const std::string& OwnerOf(const v1::ResultFormat& format) {
  return format.preset().empty() ? format.name() : format.preset();
}

// A file's name in quotes, or "the log" for none.
std::string PlaceOf(absl::string_view file);

// Joins the rows of all formats into a value for each benchmark and metric.
class Gathering {
 public:
  // Both outlive it.
  Gathering(const std::vector<v1::MetricRule>& rules, FormatResults& results)
      : rules_(rules), results_(results) {}

  // The rows have their final names. `format` outlives it.
  void Add(const v1::ResultFormat& format, std::vector<PlacedRow> rows);
  // Only the first counts, and then there are no values.
  void Refuse(std::string problem);
  void Finish(double allow_failures);

 private:
  struct Entry {
    FileMetric metric;
    const v1::ResultFormat* format;
    bool has_units = false;
  };
  struct Benchmark {
    std::string name;
    const v1::ResultFormat* format;
    std::optional<v1::Doubt> mishap;
    std::vector<Entry> metrics;
    std::string loss;
  };

  static double LastValueOf(const Benchmark& benchmark, absl::string_view metric);
  void TakeValues(Benchmark& benchmark, const Labels& labels);
  void AddValue(const v1::ResultFormat& format, const PlacedRow& row,
                const RowContent::Value& value, Benchmark& benchmark);

  const std::vector<v1::MetricRule>& rules_;
  FormatResults& results_;
  std::vector<Benchmark> benchmarks_;
  // By owner and name.
  absl::flat_hash_map<std::pair<std::string, std::string>, size_t> places_;
  std::map<std::pair<std::string, std::string>, std::optional<Conversion>> conversions_;
  size_t values_ = 0;
};

}  // namespace benchlane::metrics
