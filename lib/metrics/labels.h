#pragma once

#include <map>
#include <string>

#include "benchlane/v1/spec.pb.h"

namespace benchlane::metrics {

// What tells apart the values that one run gives for one metric, such as a suite's benchmark or
// a load. None has the name of a parameter.
using Labels = std::map<std::string, std::string>;

// The label that a format gives.
inline constexpr char kBenchmark[] = "benchmark";

// Its value, or "".
inline std::string BenchmarkOf(const Labels& labels) {
  return labels.contains(kBenchmark) ? labels.at(kBenchmark) : "";
}

// "BM_sort/8", "concurrency=4", or both.
inline std::string NameOf(const Labels& labels) {
  std::string text;
  for (const auto& [name, value] : labels)
    text.append(text.empty() ? "" : " ").append(name == kBenchmark ? "" : name + "=").append(value);
  return text;
}

inline Labels LabelsOf(const google::protobuf::RepeatedPtrField<v1::Param>& params) {
  Labels labels;
  for (const v1::Param& param : params) labels[param.name()] = param.value();
  return labels;
}

inline void AppendLabels(const Labels& labels, google::protobuf::RepeatedPtrField<v1::Param>& to) {
  for (const auto& [name, value] : labels) {
    v1::Param& param = *to.Add();
    param.set_name(name);
    param.set_value(value);
  }
}

}  // namespace benchlane::metrics
