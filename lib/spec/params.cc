#include "lib/spec/params.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/limits.h"
#include "lib/spec/reference.h"

namespace benchlane::spec {

absl::Status CheckParamName(const Node& node) {
  const std::string& name = node.key;
  if (!IsVariableName(name) || absl::c_any_of(name, absl::ascii_isupper) ||
      name.size() > kMaxNameBytes) {
    return node.where.Error(Quoted(name), " cannot name a parameter; use lower-case letters, ",
                            R"(digits and "_", and put environment variables under "env")");
  }
  if (name == kVariantParam) {
    return node.where.Error("$variant is the variant's name; call this parameter something else");
  }
  return absl::OkStatus();
}

absl::Status ParamTable::Add(const Node& node, Param::Kind kind) {
  RETURN_IF_ERROR(CheckParamName(node));
  if (params_.size() == kMaxParams) {
    return node.where.Error("more parameters than the limit of ", kMaxParams, "; use fewer");
  }
  indexes_[node.key] = size();
  params_.push_back({node.key, kind, node.where});
  return absl::OkStatus();
}

int ParamTable::Find(absl::string_view name) const {
  const auto found = indexes_.find(name);
  return found == indexes_.end() ? -1 : found->second;
}

std::vector<std::string> ParamTable::Names() const {
  std::vector<std::string> names;
  names.reserve(params_.size());
  for (const Param& param : params_) names.push_back(param.name);
  return names;
}

absl::Status CheckParamValue(const Where& where, absl::string_view name, absl::string_view value) {
  if (!IsUtf8(value) || absl::StrContains(value, '\0')) {
    return where.Error("the value of ", Quoted(name), " holds a NUL byte or is not UTF-8; ",
                       "give plain text");
  }
  if (name.size() + 1 + value.size() >= kMaxArgumentBytes) {
    return where.Error("the value of ", Quoted(name), " reaches Linux's limit of ",
                       FormatBytes(kMaxArgumentBytes), "; put it in a file");
  }
  for (const absl::string_view variable : RunVariablesIn(value)) {
    RETURN_IF_ERROR(CheckRunVariable(where, variable));
  }
  return absl::OkStatus();
}

}  // namespace benchlane::spec
