#pragma once

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"

namespace benchlane::spec {

struct MergedJob {
  // A map of known keys. Those that merge by key hold maps.
  Node root;
  // The file that gave `source`, or -1.
  int source_file = -1;
};

// Reads a definition's files, each laid over those before it. `definition` outlives the result.
absl::StatusOr<MergedJob> MergeFiles(const v1::JobDefinition& definition);

bool IsJobKey(absl::string_view key);

// Whether it is `profile: none`.
bool IsNoProfile(const Node& profile);

// Checks the keys of an entry of `cases`.
absl::Status CheckCaseEntry(const Node& entry);

// A job with the keys of a later file, or of an entry of `cases`, laid over it.
Node OverlayJob(const Node& job, const Node& over);

// A metric with the keys of `over` laid over it.
Node OverlayMetric(const Node& metric, const Node& over);

// `over` changes only the keys that it gives, and the fields that it names.
Node OverlayFormat(const Node& format, const Node& over);

}  // namespace benchlane::spec
