#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <string>

#include "absl/strings/numbers.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/base/hash.h"
#include "lib/metrics/labels.h"

// The points of a job's `load`.
namespace benchlane::metrics {

// Whether its run is a series of points, if only one.
inline bool IsSwept(const v1::Command& command) {
  return command.has_service() || command.has_load();
}

// All variants have the same. It has no axes in a case without one.
inline const v1::Load& LoadOf(const v1::CaseSpec& spec) {
  return spec.variants().empty() ? v1::Load::default_instance() : spec.variants(0).command().load();
}

// Whether the next point depends on the results of those before it.
inline bool IsAdaptive(const v1::Load& load) { return load.search() || load.saturation() > 0; }

// These three are for a load that has axes.
inline const v1::Load::Axis& LevelAxis(const v1::Load& load) { return *load.axes().rbegin(); }

// NaN if it is no number.
inline double LevelOf(const v1::Load& load, const Labels& labels) {
  double level = 0;
  return absl::SimpleAtod(labels.at(LevelAxis(load).name()), &level) ? level : NAN;
}

// What the points of one curve have in common.
inline Labels CurveOf(const v1::Load& load, Labels labels) {
  labels.erase(LevelAxis(load).name());
  return labels;
}

// Below 2^31, which every library takes.
inline uint32_t SeedOf(const std::string& text) {
  return std::stoul(Sha256Hex(text).substr(0, 8), nullptr, 16) >> 1;
}

// What one visit to a point found.
struct LoadPoint {
  struct Figure {
    double value = 0;
    std::string unit;
  };
  Labels labels;
  std::map<std::string, Figure> figures;
  // Why it has no result.
  std::string failure;
};

}  // namespace benchlane::metrics
