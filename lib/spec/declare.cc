#include "lib/spec/declare.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/layers.h"
#include "lib/spec/variants.h"

namespace benchlane::spec {
namespace {

using DeclaredKind = ParamTable::Param::Kind;

absl::Status CheckValueNode(const Node& node) {
  RETURN_IF_ERROR(ExpectScalar(node));
  return CheckParamValue(node.where, node.key, node.text);
}

absl::Status RepeatedValue(const Where& where, absl::string_view name, absl::string_view value) {
  return where.Error(Quoted(name), " has the value ", Quoted(value),
                     R"( twice; keep one, and use "repeat" to run a case again)");
}

absl::Status DeclareAxis(const Node& axis, ParamTable& params) {
  RETURN_IF_ERROR(ExpectList(axis));
  RETURN_IF_ERROR(params.Add(axis, DeclaredKind::kAxis));
  if (axis.children().empty()) {
    return axis.where.Error("the axis ", Quoted(axis.key), " has no values; list at least one");
  }
  absl::flat_hash_set<absl::string_view> seen;
  for (const Node& value : axis.children()) {
    RETURN_IF_ERROR(CheckValueNode(value));
    if (!seen.insert(value.text).second) return RepeatedValue(value.where, axis.key, value.text);
    params[params.size() - 1].values.push_back(value.text);
  }
  return absl::OkStatus();
}

absl::Status DeclareConstant(const Node& constant, ParamTable& params) {
  if (const int axis = params.Find(constant.key); axis >= 0) {
    return constant.where.Error(Quoted(constant.key), " is both a constant and an axis (",
                                params[axis].where.ToString(), "); keep one");
  }
  if (constant.kind == Node::Kind::kList) {
    return constant.where.Error("the constant ", Quoted(constant.key),
                                R"( is a list; move it under "matrix", or put it in quotes)");
  }
  RETURN_IF_ERROR(CheckValueNode(constant));
  RETURN_IF_ERROR(params.Add(constant, DeclaredKind::kConstant));
  params[params.size() - 1].values = {constant.text};
  return absl::OkStatus();
}

absl::StatusOr<CaseEntry> DeclareEntry(const Node& node, ParamTable& params) {
  RETURN_IF_ERROR(CheckCaseEntry(node));
  CaseEntry entry{&node};
  for (const Node& param : node.ChildrenOf("params")) {
    RETURN_IF_ERROR(CheckValueNode(param));
    if (params.Find(param.key) < 0) RETURN_IF_ERROR(params.Add(param, DeclaredKind::kCaseOnly));
    entry.values[params.Find(param.key)] = &param.text;
  }
  return entry;
}

absl::Status ApplySet(absl::string_view set, Declarations& job) {
  const Where where{"--set"};
  if (!absl::StrContains(set, '=')) {
    return where.Error(Quoted(set), " has no value; write name=value");
  }
  const std::pair<std::string, std::string> parts = absl::StrSplit(set, absl::MaxSplits('=', 1));
  const std::string& name = parts.first;
  const std::string& value = parts.second;
  const int index = job.params.Find(name);
  if (index < 0) {
    return where.Error("unknown parameter ", Quoted(name), Suggest(name, job.params.Names()));
  }
  ParamTable::Param& param = job.params[index];
  if (param.set_by_variant) {
    return where.Error("a variant sets ", Quoted(name), ", so one value for all would erase the ",
                       R"(comparison; change "variants", in the file or by --with)");
  }
  if (std::exchange(param.set, true)) {
    return where.Error(Quoted(name), " is set twice; set it once, an axis as name=a,b");
  }

  const auto gives_whole_value = [&](const CaseEntry& entry) {
    const auto own = entry.values.find(index);
    return own != entry.values.end() && *own->second == value;
  };
  if (param.kind == DeclaredKind::kConstant) {
    param.values = {value};
    for (CaseEntry& entry : job.entries) entry.values.erase(index);
  } else if (param.kind == DeclaredKind::kCaseOnly &&
             absl::c_any_of(job.entries, gives_whole_value)) {
    param.values = {value};
  } else {
    param.values = absl::StrSplit(value, ',');
  }
  absl::flat_hash_set<absl::string_view> seen;
  for (const std::string& each : param.values) {
    RETURN_IF_ERROR(CheckParamValue(where, name, each));
    if (!seen.insert(each).second) return RepeatedValue(where, name, each);
  }
  if (param.kind != DeclaredKind::kConstant) {
    std::erase_if(job.entries, [&](const CaseEntry& entry) {
      const auto own = entry.values.find(index);
      return own == entry.values.end() || !seen.contains(*own->second);
    });
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Declarations> DeclareParams(const Node& job, const std::vector<std::string>& sets,
                                           const std::string& against) {
  Declarations out;
  for (const Node& axis : job.ChildrenOf("matrix")) RETURN_IF_ERROR(DeclareAxis(axis, out.params));
  out.axes = out.params.size();
  for (const Node& constant : job.ChildrenOf("params")) {
    RETURN_IF_ERROR(DeclareConstant(constant, out.params));
  }
  if (const Node* cases = job.Find("cases")) {
    RETURN_IF_ERROR(ExpectList(*cases));
    for (const Node& node : cases->children()) {
      ASSIGN_OR_RETURN(out.entries.emplace_back(), DeclareEntry(node, out.params));
    }
  }
  RETURN_IF_ERROR(DeclareVariants(job, against, out));
  for (const std::string& set : sets) RETURN_IF_ERROR(ApplySet(set, out));
  return out;
}

}  // namespace benchlane::spec
