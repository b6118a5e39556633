#include "lib/spec/node.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::spec {
namespace {

std::string DescribeNode(const Node& node) {
  if (node.kind == Node::Kind::kScalar) return Quoted(node.text);
  return node.kind == Node::Kind::kList ? "a list" : "a map";
}

}  // namespace

std::string Where::ToString() const {
  return line == 0 ? Printable(file) : absl::StrCat(Printable(file), ":", line);
}

absl::Span<const Node> Node::children() const {
  if (shared_children == nullptr) return {};
  return *shared_children;
}

absl::Span<const Node> Node::items() const {
  return kind == Kind::kScalar ? absl::MakeConstSpan(this, 1) : children();
}

const Node* Node::Find(absl::string_view name) const {
  if (kind != Kind::kMap) return nullptr;
  for (const Node& child : children()) {
    if (child.key == name) return &child;
  }
  return nullptr;
}

absl::Span<const Node> Node::ChildrenOf(absl::string_view name) const {
  const Node* child = Find(name);
  return child == nullptr ? absl::Span<const Node>() : child->children();
}

Node Node::WithChildren(Kind new_kind, std::vector<Node> nodes) const {
  return {new_kind, key, "", where, std::make_shared<const std::vector<Node>>(std::move(nodes))};
}

absl::Status ExpectScalar(const Node& node) {
  if (node.kind == Node::Kind::kScalar) return absl::OkStatus();
  if (node.kind == Node::Kind::kEmpty) {
    return node.where.Error(Quoted(node.key), " has no value; ",
                            absl::StrContains(node.key, ':') ? "put a space after the colon"
                                                             : R"(give one, or "" for empty text)");
  }
  return node.where.Error(Quoted(node.key), " takes a single value, not ", DescribeNode(node),
                          node.kind == Node::Kind::kMap
                              ? R"(; put text that holds ": " or starts with "{" in quotes)"
                              : R"(; put text that starts with "[" in quotes)");
}

absl::Status ExpectList(const Node& node) {
  if (node.kind == Node::Kind::kList || node.kind == Node::Kind::kEmpty) return absl::OkStatus();
  return node.where.Error(Quoted(node.key), " takes a list, not ", DescribeNode(node),
                          "; write it like [a, b]");
}

absl::Status ExpectMap(const Node& node) {
  if (node.kind == Node::Kind::kMap || node.kind == Node::Kind::kEmpty) return absl::OkStatus();
  return node.where.Error(Quoted(node.key), " takes a map here, not ", DescribeNode(node),
                          "; write it like {key: value}");
}

absl::Status ExpectScalars(const Node& node) {
  if (node.kind == Node::Kind::kMap) return ExpectList(node);
  for (const Node& item : node.items()) RETURN_IF_ERROR(ExpectScalar(item));
  return absl::OkStatus();
}

absl::Status ExpectKeys(const Node& node, absl::Span<const absl::string_view> known) {
  RETURN_IF_ERROR(ExpectMap(node));
  for (const Node& child : node.children()) {
    if (std::find(known.begin(), known.end(), child.key) != known.end()) continue;
    return child.where.Unknown("key ", Quoted(child.key),
                               absl::StrContains(child.key, ':')
                                   ? "; put a space after the colon"
                                   : Suggest(child.key, {known.begin(), known.end()}));
  }
  return absl::OkStatus();
}

std::string Suggest(absl::string_view word, const std::vector<std::string>& known) {
  std::string closest = DidYouMean(word, known);
  if (!closest.empty()) return closest;
  if (known.empty()) return "; the job has none";
  return absl::StrCat("; use one of ", Printable(Shorten(absl::StrJoin(known, ", "), 300)));
}

}  // namespace benchlane::spec
