#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/spec/node.h"
#include "lib/spec/params.h"

namespace benchlane::spec {

// An entry of `cases`.
struct CaseEntry {
  const Node* node = nullptr;
  // Its own values, by the parameter's index.
  std::map<int, const std::string*> values;
};

// A job's parameters as its file and `--set` give them. It points into the job's nodes.
struct Declarations {
  // Axes first, then constants, then those that only entries give, then only variants.
  ParamTable params;
  int axes = 0;
  std::vector<CaseEntry> entries;
  // At least one. The first is the baseline.
  std::vector<Variant> variants;
};

// Reads `matrix`, `params`, `cases` and `variants`, and applies `sets`, each a `name=value`.
absl::StatusOr<Declarations> DeclareParams(const Node& job, const std::vector<std::string>& sets,
                                           const std::string& against);

}  // namespace benchlane::spec
