#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/evidence.pb.h"
#include "benchlane/v1/format.pb.h"
#include "lib/metrics/formats/paths.h"
#include "lib/metrics/provenance.h"
#include "re2/re2.h"

namespace benchlane::metrics {

// All that is kept of a row.
struct RowContent {
  struct Value {
    std::string metric;
    double number = 0;
    std::string unit;
    // The row says its unit, which another run's may say otherwise.
    bool unit_varies = false;
  };
  std::string name;
  // For each of the format's `varying`; empty where the row lacks it. A broken line has none.
  std::vector<std::string> settings;
  // The values of the format's `same`.
  std::string identity;
  std::vector<Value> values;
  // KIND_FAILED or KIND_SKIPPED, and then it has no values.
  std::optional<v1::Doubt> mishap;
  // Why some of its requests seem to have failed.
  std::string loss;
  bool is_fallback = false;
};

// Applies a format's names, fields and conditions to rows.
class RowReader {
 public:
  // `format` outlives it.
  explicit RowReader(const v1::ResultFormat& format) : format_(format) {}

  bool Recognises(const Document& document) const;
  // Absent for a row that is to be ignored. An error's message follows the file's name.
  absl::StatusOr<std::optional<RowContent>> Read(const Row& row);
  Provenance ProvenanceOf(const Row& row);

 private:
  using Conditions = google::protobuf::RepeatedPtrField<v1::ResultFormat::Condition>;

  // Each says in words what holds, if it does.
  std::optional<std::string> Check(const Row& row, const v1::ResultFormat::Test& test);
  std::optional<std::string> CheckAny(const Row& row, const Conditions& conditions);

  const v1::ResultFormat& format_;
  std::map<std::string, RE2> patterns_;
};

}  // namespace benchlane::metrics
