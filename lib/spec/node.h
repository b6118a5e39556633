#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "lib/base/status.h"

namespace benchlane::spec {

// A line of a job file or, with line 0, an option such as `--set`. It does not own the name.
struct Where {
  absl::string_view file;
  int line = 0;

  // "job.yaml:7".
  std::string ToString() const;

  template <typename... Parts>
  absl::Status Error(const Parts&... parts) const {
    return absl::InvalidArgumentError(absl::StrCat(ToString(), ": ", parts...));
  }

  // For a key or a choice, which a later release may know.
  template <typename... Parts>
  absl::Status Unknown(const Parts&... parts) const {
    return WithCause(Error("unknown ", parts...), Cause::kUnknownWord);
  }
};

// A value of a job file. Scalars are untyped text, spelled as typed. Copies share their children.
struct Node {
  // kEmpty is a key with nothing after it, which stands for an empty list or map.
  enum class Kind { kEmpty, kScalar, kList, kMap };

  Kind kind = Kind::kEmpty;
  // The key that it stands under; for a list's item, the list's.
  std::string key;
  std::string text;
  // For a map's value, the line of its key.
  Where where;
  std::shared_ptr<const std::vector<Node>> shared_children;

  // A list's items or a map's values, in order.
  absl::Span<const Node> children() const;
  // The children of a list, or a scalar as a list of one.
  absl::Span<const Node> items() const;
  // A map's value, or null.
  const Node* Find(absl::string_view name) const;
  // The children of a map's value; none if it is not there.
  absl::Span<const Node> ChildrenOf(absl::string_view name) const;

  Node WithChildren(Kind new_kind, std::vector<Node> nodes) const;
};

absl::Status ExpectScalar(const Node& node);
absl::Status ExpectList(const Node& node);
absl::Status ExpectMap(const Node& node);
// A list of scalars, or one alone.
absl::Status ExpectScalars(const Node& node);
// A map with no keys but these.
absl::Status ExpectKeys(const Node& node, absl::Span<const absl::string_view> known);

// The end of a message about an unknown word: the closest of `known`, or else all of them.
std::string Suggest(absl::string_view word, const std::vector<std::string>& known);

}  // namespace benchlane::spec
