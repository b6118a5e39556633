#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// Reads all of a case but its metrics, for any number of cases that have the same keys.
class CaseReader {
 public:
  // `job` has the case's overrides laid over it. `default_workdir` counts if it has no `workdir`.
  CaseReader(Node job, std::string default_workdir)
      : job_(std::move(job)), default_workdir_(std::move(default_workdir)) {}

  // Fills `spec`, which is empty.
  absl::Status Read(Scope& scope, v1::CaseSpec& spec);

 private:
  absl::Status ReadCounts(Scope& scope, v1::CaseSpec& spec) const;
  absl::Status ReadVariant(Scope& scope, v1::VariantSpec& variant);

  Node job_;
  std::string default_workdir_;
  Reused<v1::Resources> resources_;
  Reused<v1::Command> command_;
  Reused<std::vector<v1::Stage>> stages_;
};

}  // namespace benchlane::spec
