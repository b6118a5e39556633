#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// Whether a job's `source` stands for a repository, not a folder.
inline bool IsGitSource(const Node& source) { return source.kind == Node::Kind::kMap; }

// Reads `{git: URL, ref: REF}`. No error repeats a URL that may hold a secret.
absl::StatusOr<v1::GitSource> ReadGitSource(const Node& source, Scope& scope);

// Refuses what git would take for an option, and what no table could show.
absl::Status CheckGitRef(const Where& where, absl::string_view ref);

}  // namespace benchlane::spec
