#pragma once

#include <algorithm>

#include "benchlane/v1/spec.pb.h"

// What a case's spec means for the nodes of its lane.
namespace benchlane::spec {

inline int NodeCount(const v1::Resources& resources) { return std::max(resources.nodes(), 1); }

// The rank of the node whose output the rule reads.
inline int NodeOf(const v1::MetricRule& rule, int nodes) {
  return rule.node() < 0 ? nodes - 1 : rule.node();
}

}  // namespace benchlane::spec
