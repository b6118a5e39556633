#include "lib/spec/variants.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/git_source.h"
#include "lib/spec/layers.h"
#include "lib/spec/limits.h"
#include "lib/spec/reference.h"

namespace benchlane::spec {
namespace {

constexpr char kWorkingVariant[] = "working";

absl::Status CheckVariantName(const Node& variant) {
  const std::string& name = variant.key;
  if (!name.empty() && name.size() <= kMaxVariantNameBytes && Printable(name) == name &&
      !absl::StrContains(name, ' ')) {
    return absl::OkStatus();
  }
  return variant.where.Error(Quoted(name), " cannot name a variant; use one printable word of at ",
                             "most ", kMaxVariantNameBytes, " bytes");
}

// The index of a parameter that a variant sets. Results are labelled with their case's values, so a
// variant may not replace one that tells cases apart.
absl::StatusOr<int> DeclareVariantParam(const Node& node, Declarations& job) {
  RETURN_IF_ERROR(ExpectScalar(node));
  RETURN_IF_ERROR(CheckParamValue(node.where, node.key, node.text));
  if (job.params.Find(node.key) < 0) {
    RETURN_IF_ERROR(job.params.Add(node, ParamTable::Param::Kind::kVariantOnly));
  }
  const int index = job.params.Find(node.key);
  ParamTable::Param& param = job.params[index];
  if (param.set_by_variant) return index;
  if (param.kind == ParamTable::Param::Kind::kAxis) {
    return node.where.Error("a variant cannot set ", Quoted(node.key), ", which is an axis (",
                            param.where.ToString(), "); keep it in one place");
  }
  for (const CaseEntry& entry : job.entries) {
    if (!entry.values.contains(index)) continue;
    return node.where.Error("a variant cannot set ", Quoted(node.key), ", which a case sets (",
                            entry.node->where.ToString(), "); keep it in one place");
  }
  param.set_by_variant = true;
  return index;
}

// Gives the constant's value to each variant that does not set the parameter.
absl::Status CompleteVariants(const Node& variants, int index, Declarations& job) {
  ParamTable::Param& param = job.params[index];
  for (size_t i = 0; i < job.variants.size(); ++i) {
    Variant& variant = job.variants[i];
    if (param.kind == ParamTable::Param::Kind::kConstant) {
      variant.values.try_emplace(index, param.values.front());
    } else if (!variant.values.contains(index)) {
      return variants.children()[i].where.Error(
          "the variant ", Quoted(variant.name), " lacks ", Quoted(param.name),
          ", which another sets; set it in each, or give a default such as params: {", param.name,
          R"(: ""})");
    }
    if (variant.values.at(index) != job.variants.front().values.at(index)) {
      param.differs_between_variants = true;
    }
  }
  return absl::OkStatus();
}

bool MentionsName(const Node& node, const std::string& name) {
  return absl::c_linear_search(MentionedNames(node.text), name) ||
         absl::c_any_of(node.children(),
                        [&](const Node& child) { return MentionsName(child, name); });
}

// `run: ...` in a variant would be a parameter that nothing reads, and the sides would be the same.
absl::Status CheckNoKeyIsMeant(const Node& job, const ParamTable& params) {
  for (int i = 0; i < params.size(); ++i) {
    const std::string& name = params[i].name;
    if (params[i].kind != ParamTable::Param::Kind::kVariantOnly) continue;
    if (!(IsJobKey(name) || name == "ref" || name == "git") || MentionsName(job, name)) continue;
    return params[i].where.Error("a variant holds only parameters, and the job never uses $", name,
                                 "; use it in a key such as \"run\" or, if the command reads ",
                                 "it, give it a default under \"params\"");
  }
  return absl::OkStatus();
}

absl::Status ReadVariants(const Node& variants, Declarations& job) {
  if (variants.kind != Node::Kind::kMap || variants.children().size() < 2) {
    return variants.where.Error(R"("variants" takes two or more names, the baseline first; )",
                                R"(write it like {eager: {flags: ""}, fast: {flags: --fast}})");
  }
  if (variants.children().size() > kMaxVariants) {
    return variants.where.Error("more variants than the limit of ", kMaxVariants,
                                "; split the job, or use an axis");
  }
  for (const Node& node : variants.children()) {
    RETURN_IF_ERROR(CheckVariantName(node));
    RETURN_IF_ERROR(ExpectMap(node));
    Variant& variant = job.variants.emplace_back();
    variant.name = node.key;
    for (const Node& param : node.children()) {
      if (param.kind == Node::Kind::kMap) {
        return param.where.Error("a variant holds only parameters, and ", Quoted(param.key),
                                 R"( is a map; write {name: value}, and $name in "run" or "env")");
      }
      ASSIGN_OR_RETURN(const int index, DeclareVariantParam(param, job));
      variant.values[index] = param.text;
    }
  }
  for (int i = 0; i < job.params.size(); ++i) {
    if (job.params[i].set_by_variant) RETURN_IF_ERROR(CompleteVariants(variants, i, job));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status DeclareVariants(const Node& job, const std::string& against, Declarations& out) {
  const Node* variants = job.Find("variants");
  if (variants == nullptr && against.empty()) {
    out.variants.emplace_back();
    return absl::OkStatus();
  }
  out.params.set_has_variants();
  if (against.empty()) {
    RETURN_IF_ERROR(ReadVariants(*variants, out));
    return CheckNoKeyIsMeant(job, out.params);
  }
  if (variants != nullptr) {
    return variants->where.Error(
        R"(--against makes two variants of its own; leave out either it or "variants")");
  }
  RETURN_IF_ERROR(CheckGitRef({"--against"}, against));
  out.variants.emplace_back().name = against == kWorkingVariant ? "baseline" : against;
  out.variants.emplace_back().name = kWorkingVariant;
  return absl::OkStatus();
}

}  // namespace benchlane::spec
