#include "lib/spec/load.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_split.h"
#include "lib/base/text.h"
#include "lib/metrics/labels.h"
#include "lib/spec/layers.h"
#include "lib/spec/limits.h"
#include "re2/re2.h"

namespace benchlane::spec {
namespace {

absl::Status ReadSearch(const Node& node, Scope& scope, v1::Load::Axis& axis) {
  RETURN_IF_ERROR(ExpectKeys(node, {"search"}));
  const absl::Span<const Node> ends = node.ChildrenOf("search");
  if (ends.size() != 2 || node.Find("search")->kind != Node::Kind::kList)
    return node.where.Error(R"("search" takes its lowest and highest load, as in [1, 512])");
  ASSIGN_OR_RETURN(const int low, scope.Integer(ends[0], 1, kMaxSearchedLoad - 1));
  ASSIGN_OR_RETURN(const int high, scope.Integer(ends[1], low + 1, kMaxSearchedLoad));
  axis.add_values(absl::StrCat(low));
  axis.add_values(absl::StrCat(high));
  return absl::OkStatus();
}

absl::Status ReadLoadValues(const Node& node, Scope& scope, v1::Load::Axis& axis) {
  RETURN_IF_ERROR(ExpectList(node));
  std::set<std::string> seen;
  for (const Node& item : node.children()) {
    ASSIGN_OR_RETURN(const std::string value, scope.Label(item));
    if (value.empty() || !seen.insert(value).second) {
      return item.where.Error(Quoted(node.key), " has an empty value, or one twice; ",
                              R"(use "repeat" to measure again)");
    }
    axis.add_values(value);
  }
  if (!seen.empty()) return absl::OkStatus();
  return node.where.Error("the axis ", Quoted(node.key), " has no values; list at least one");
}

// The axis that says how much load there is has the highest, and of equals the last.
int RankAsLevel(const Node* axis) {
  static const LazyRE2 kLevel = {"(.*_)?(concurrency|rate|clients|users|streams|qps|rps)"};
  if (axis->kind == Node::Kind::kMap) return 4;
  return (RE2::FullMatch(axis->key, *kLevel) ? 2 : 0) + (axis->children().size() > 1 ? 1 : 0);
}

}  // namespace

Node TakeSetsOfLoad(const Node& job, std::vector<std::string>& sets) {
  const Node* load = job.Find("load");
  if (load == nullptr) return job;
  std::vector<Node> axes;
  std::erase_if(sets, [&](const std::string& set) {
    const size_t equals = set.find('=');
    const Node axis{.key = set.substr(0, equals), .where = {"--set"}};
    if (equals == std::string::npos || load->Find(axis.key) == nullptr) return false;
    std::vector<Node> values;
    for (const absl::string_view value :
         absl::StrSplit(absl::string_view(set).substr(equals + 1), ','))
      values.push_back({Node::Kind::kScalar, axis.key, std::string(value), axis.where});
    axes.push_back(axis.WithChildren(Node::Kind::kList, std::move(values)));
    return true;
  });
  return OverlayJob(
      job, job.WithChildren(Node::Kind::kMap, {load->WithChildren(Node::Kind::kMap, axes)}));
}

absl::Status ReadLoadAxes(const Node& job, Scope& scope, v1::Command& command) {
  std::vector<const Node*> nodes;
  for (const Node& node : job.ChildrenOf("load")) nodes.push_back(&node);
  std::ranges::stable_sort(nodes, {}, RankAsLevel);
  // A search may take this many.
  constexpr int kPointsOfASearch = 40;
  size_t points = 1;
  for (const Node* node : nodes) {
    RETURN_IF_ERROR(CheckParamName(*node));
    if (scope.params().Find(node->key) >= 0 || scope.Override(node->key) != nullptr ||
        node->key == metrics::kBenchmark) {
      return node->where.Error(Quoted(node->key),
                               R"( is both a parameter and an axis of "load"; keep one)");
    }
    v1::Load& load = *command.mutable_load();
    if (load.search())
      return node->where.Error("only one axis can be searched; list this one's values");
    v1::Load::Axis& axis = *load.add_axes();
    axis.set_name(node->key);
    load.set_search(node->kind == Node::Kind::kMap);
    RETURN_IF_ERROR((load.search() ? ReadSearch : ReadLoadValues)(*node, scope, axis));
    if ((points *= load.search() ? kPointsOfASearch : axis.values_size()) > kMaxLoadPoints) {
      return node->where.Error(R"("load" has more points than the limit of )", kMaxLoadPoints,
                               R"(; move an axis to "matrix")");
    }
  }
  return absl::OkStatus();
}

}  // namespace benchlane::spec
