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

// Whether a run has no result without this node's output.
inline bool GivesMetrics(const v1::CaseSpec& spec, int rank) {
  return rank == 0 || std::ranges::any_of(spec.metrics(), [&](const v1::MetricRule& rule) {
           return NodeOf(rule, NodeCount(spec.resources())) == rank;
         });
}

}  // namespace benchlane::spec
