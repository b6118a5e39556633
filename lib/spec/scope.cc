#include "lib/spec/scope.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "lib/base/text.h"
#include "lib/spec/limits.h"
#include "lib/spec/reference.h"

namespace benchlane::spec {
namespace {

// Parameters are lower-case, and of the usual variables only the proxy settings are.
bool LooksLikeAgentVariable(absl::string_view name) {
  return absl::c_any_of(name, absl::ascii_isupper) || absl::EndsWith(name, "_proxy");
}

}  // namespace

const std::string* Scope::Value(int index) {
  if (variant_ != nullptr && params_[index].set_by_variant) return &variant_->values.at(index);
  if (params_[index].varies) ++varying_reads_;
  return values_[index];
}

const std::string* Scope::Override(absl::string_view name) const {
  const auto* const found = absl::c_find_if(overrides_, [&](auto& n) { return n.key == name; });
  return found == overrides_.end() ? nullptr : &found->text;
}

bool Scope::IsLoadAxis(absl::string_view name) const {
  return absl::c_any_of(load_axes_, [&](const Node& axis) { return axis.key == name; });
}

absl::StatusOr<std::string> Scope::Resolve(const Node& node, absl::string_view name,
                                           bool as_template) {
  if (IsLoadAxis(name)) {
    if (as_template) return absl::StrCat("${", name, "}");
    return node.where.Error(Quoted(node.key), " holds for every load, so it cannot use ",
                            Quoted(name), R"(; move that axis to "matrix")");
  }
  const int index = params_.Find(name);
  const bool belongs_to_variant =
      index >= 0 ? params_[index].set_by_variant : name == kVariantParam && params_.has_variants();
  if (belongs_to_variant && variant_ == nullptr) {
    return node.where.Error(Quoted(node.key), " is shared by all variants, so it cannot use ",
                            Quoted(name), ", which each variant has for itself; use a constant ",
                            "that no variant sets, or compare the cases of an axis instead");
  }
  if (name == kVariantParam) {
    if (variant_ == nullptr) return "";
    return as_template ? EscapeDollars(variant_->name) : variant_->name;
  }
  if (const std::string* value = Override(name); value != nullptr || index >= 0) {
    if (value == nullptr) value = Value(index);
    if (value == nullptr) {
      return node.where.Error(Quoted(node.key), " needs ", Quoted(name),
                              R"(, which a case lacks; give it to every case, or under "params")");
    }
    if (as_template) return ParamTemplate(*value);
    if (const auto variables = RunVariablesIn(*value); !variables.empty()) {
      return node.where.Error(Quoted(name), " holds $", variables.front(), ", which ",
                              Quoted(node.key), " cannot use; write the value out");
    }
    return *value;
  }
  if (LooksLikeAgentVariable(name)) {
    RETURN_IF_ERROR(CheckRunVariable(node.where, name));
    if (as_template) return absl::StrCat("${", name, "}");
    return node.where.Error(Quoted(node.key), " cannot use the variable ", Quoted(name),
                            R"(; only "env" and commands can, so write the value out)");
  }
  const std::string closest = DidYouMean(name, params_.Names());
  return node.where.Error(
      "unknown parameter ", Quoted(name),
      closest.empty() ? R"(; add it under "params", or write $$ for a dollar)" : closest);
}

absl::StatusOr<std::string> Scope::Substitute(const Node& node, bool as_template) {
  RETURN_IF_ERROR(ExpectScalar(node));
  absl::string_view text = node.text;
  std::string out;
  while (!text.empty() && out.size() < kMaxArgumentBytes) {
    if (text.front() != '$') {
      const absl::string_view plain = text.substr(0, text.find('$'));
      absl::StrAppend(&out, plain);
      text.remove_prefix(plain.size());
    } else if (absl::ConsumePrefix(&text, "$$")) {
      out += as_template ? "$$" : "$";
    } else if (const std::optional<Reference> reference = LeadingReference(text)) {
      ASSIGN_OR_RETURN(const std::string value, Resolve(node, reference->name, as_template));
      out += value;
      text.remove_prefix(reference->length);
    } else {
      return node.where.Error(Quoted(text), " is not $name or ${name}; write $$ for a dollar");
    }
  }
  if (out.size() >= kMaxArgumentBytes) {
    return node.where.Error("a value of ", Quoted(node.key), " reaches Linux's limit of ",
                            FormatBytes(kMaxArgumentBytes), "; put it in a file");
  }
  // Stops a case that multiplies a long value before it is built and measured.
  work_ += std::max(out.size(), node.text.size());
  if (work_ > 4 * kMaxCaseBytes) {
    return node.where.Error("a case expands to more than the limit of ", FormatBytes(kMaxCaseBytes),
                            "; put long values in files");
  }
  return out;
}

absl::StatusOr<std::string> Scope::Text(const Node& node) { return Substitute(node, false); }

absl::StatusOr<std::string> Scope::Template(const Node& node) { return Substitute(node, true); }

absl::StatusOr<std::string> Scope::Label(const Node& node) {
  ASSIGN_OR_RETURN(std::string text, Text(node));
  if (text.size() > kMaxNameBytes || Printable(text) != text) {
    return node.where.Error(Quoted(node.key), " is ", Quoted(text), "; give one line of at most ",
                            kMaxNameBytes, " bytes");
  }
  return text;
}

absl::StatusOr<int> Scope::Integer(const Node& node, int min, int max) {
  ASSIGN_OR_RETURN(const std::string text, Text(node));
  int value = 0;
  if (absl::SimpleAtoi(text, &value) && value >= min && value <= max) return value;
  return node.where.Error(Quoted(node.key), " is ", Quoted(text), "; give a whole number from ",
                          min, " to ", max);
}

absl::StatusOr<bool> Scope::Boolean(const Node& node) {
  ASSIGN_OR_RETURN(const std::string text, Text(node));
  bool value = false;
  if (absl::SimpleAtob(text, &value)) return value;
  return node.where.Error(Quoted(node.key), " is ", Quoted(text), "; give true or false");
}

absl::StatusOr<int64_t> Scope::Milliseconds(const Node& node) {
  ASSIGN_OR_RETURN(const std::string text, Text(node));
  const absl::StatusOr<absl::Duration> span = ParseSpan(text);
  if (!span.ok()) return node.where.Error(span.status().message());
  return absl::ToInt64Milliseconds(absl::Ceil(*span, absl::Milliseconds(1)));
}

absl::StatusOr<size_t> Scope::Choice(const Node& node, absl::string_view noun,
                                     absl::Span<const absl::string_view> words) {
  ASSIGN_OR_RETURN(const std::string text, Text(node));
  const auto* const found = absl::c_find(words, text);
  if (found != words.end()) return found - words.begin();
  return node.where.Unknown(noun, " ", Quoted(text), Suggest(text, {words.begin(), words.end()}));
}

}  // namespace benchlane::spec
