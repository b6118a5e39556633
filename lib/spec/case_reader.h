#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// Reads all of a case but its metrics and their rules, for any number of cases that have the same
// keys.
class CaseReader {
 public:
  // `job` has the case's overrides laid over it. `default_workdir` counts if it has no `workdir`.
  // `variants` outlives the reader.
  CaseReader(Node job, const std::vector<Variant>& variants, std::string default_workdir);

  // Fills `spec`, which is empty.
  absl::Status Read(Scope& scope, v1::CaseSpec& spec);

 private:
  struct VariantParts {
    const Variant* variant = nullptr;
    Reused<v1::Command> command;
    Reused<v1::Command> profile;
    Reused<std::vector<v1::Stage>> stages;
    Reused<v1::GitSource> git;
  };

  absl::Status ReadCounts(Scope& scope, v1::CaseSpec& spec) const;
  absl::Status ReadVariant(Scope& scope, VariantParts& parts, v1::VariantSpec& variant) const;

  Node job_;
  std::string default_workdir_;
  Reused<v1::Resources> resources_;
  std::vector<VariantParts> variants_;
};

}  // namespace benchlane::spec
