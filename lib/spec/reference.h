#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "lib/spec/node.h"

// The `$name` syntax, shared by the job file and the agent.
namespace benchlane::spec {

inline constexpr absl::string_view kRunVariablePrefix = "BENCHLANE_";

struct Reference {
  absl::string_view name;
  // Of the whole `$name` or `${name}`.
  size_t length = 0;
};

// The `$name` or `${name}` that `text` begins with.
std::optional<Reference> LeadingReference(absl::string_view text);

// Whether a shell would take `name` for a variable's.
bool IsVariableName(absl::string_view name);

// Whether `name` is one of the `BENCHLANE_*` variables that every run gets.
bool IsRunVariable(absl::string_view name);

// Refuses a name that looks like a run's variable and is none.
absl::Status CheckRunVariable(const Where& where, absl::string_view name);

// Every `BENCHLANE_*` name that a parameter's value refers to.
std::vector<absl::string_view> RunVariablesIn(absl::string_view value);

// The names that a field or shell text may expand, `${name:-x}` and `$((name + 1))` included.
std::vector<absl::string_view> MentionedNames(absl::string_view text);

// A template that stands for exactly `text`.
std::string EscapeDollars(absl::string_view text);

// A template that stands for a parameter's value, in which only the run's variables are replaced.
std::string ParamTemplate(absl::string_view value);

}  // namespace benchlane::spec
