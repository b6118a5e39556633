#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// Says whether a command receives the parameter of that name.
using Receives = absl::FunctionRef<bool(absl::string_view)>;

// Whether the agent sets it, so that a run sees its lane's devices and no others.
bool IsLaneVariable(absl::string_view name);

// Shell text, as it was written.
absl::StatusOr<std::string> ReadScript(const Node& node);

// Sets `script` or `argv` from a `run`.
absl::Status ReadRun(const Node& run, Scope& scope, v1::Command& command);

// Sets the time limits from the `timeout`, `on_timeout` and `silence` of `owner`.
absl::Status ReadTimeLimits(const Node& owner, Scope& scope, v1::Command& command);

// Sets `setup`, `python`, and the `env` and `links` of `job` that need only parameters that are
// received.
absl::Status ReadSurroundings(const Node& job, Receives receives, Scope& scope,
                              v1::Command& command);

// Adds the parameters that are received, `variant` last. `scope` has a variant.
void AddParams(Receives receives, Scope& scope, v1::Command& command);

// A case's own command, all but its `params`.
absl::StatusOr<v1::Command> ReadCommand(const Node& job, Scope& scope);

// The words after `run --`, as a `run` that stands for exactly them.
absl::StatusOr<Node> LiteralRun(const std::vector<std::string>& argv);

}  // namespace benchlane::spec
