#include "lib/spec/reference.h"

#include <array>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/base/text.h"

namespace benchlane::spec {
namespace {

constexpr auto kRunVariables = std::to_array<absl::string_view>(
    {"BENCHLANE_OUT", "BENCHLANE_BUILD", "BENCHLANE_JOB", "BENCHLANE_RUN", "BENCHLANE_KIND",
     "BENCHLANE_REPEAT", "BENCHLANE_DEVICES", "BENCHLANE_DEVICE_IDS", "BENCHLANE_PORT",
     "BENCHLANE_NODES", "BENCHLANE_NODE_RANK", "BENCHLANE_NODE_ADDRESSES", "BENCHLANE_FILTER",
     "BENCHLANE_SEED"});

absl::string_view LeadingName(absl::string_view text) {
  if (text.empty() || absl::ascii_isdigit(text.front())) return {};
  size_t length = 0;
  while (length < text.size() && (absl::ascii_isalnum(text[length]) || text[length] == '_')) {
    ++length;
  }
  return text.substr(0, length);
}

}  // namespace

std::optional<Reference> LeadingReference(absl::string_view text) {
  if (!absl::ConsumePrefix(&text, "$")) return std::nullopt;
  const bool braced = absl::ConsumePrefix(&text, "{");
  const absl::string_view name = LeadingName(text);
  if (name.empty() || (braced && text.substr(name.size(), 1) != "}")) return std::nullopt;
  return Reference{name, name.size() + (braced ? 3 : 1)};
}

bool IsVariableName(absl::string_view name) { return !name.empty() && LeadingName(name) == name; }

bool IsRunVariable(absl::string_view name) { return absl::c_linear_search(kRunVariables, name); }

absl::Status CheckRunVariable(const Where& where, absl::string_view name) {
  if (!absl::StartsWith(name, kRunVariablePrefix) || IsRunVariable(name)) return absl::OkStatus();
  return where.Error("unknown variable ", Quoted(name),
                     Suggest(name, {kRunVariables.begin(), kRunVariables.end()}));
}

std::vector<absl::string_view> RunVariablesIn(absl::string_view value) {
  std::vector<absl::string_view> names;
  for (size_t at = value.find('$'); at != absl::string_view::npos; at = value.find('$', at + 1)) {
    const std::optional<Reference> reference = LeadingReference(value.substr(at));
    if (reference && absl::StartsWith(reference->name, kRunVariablePrefix)) {
      names.push_back(reference->name);
    }
  }
  return names;
}

std::vector<absl::string_view> MentionedNames(absl::string_view text) {
  std::vector<absl::string_view> names;
  // Inside `$((...))` a name needs no dollar.
  int open_parentheses = 0;
  while (!text.empty()) {
    if (absl::ConsumePrefix(&text, "$$")) continue;
    if (absl::ConsumePrefix(&text, "$((")) {
      open_parentheses += 2;
      continue;
    }
    const bool dollar = absl::ConsumePrefix(&text, "${#") || absl::ConsumePrefix(&text, "${!") ||
                        absl::ConsumePrefix(&text, "${") || absl::ConsumePrefix(&text, "$");
    const absl::string_view name = LeadingName(text);
    if (!name.empty()) {
      if (dollar || open_parentheses > 0) names.push_back(name);
      text.remove_prefix(name.size());
    } else if (!dollar) {
      if (open_parentheses > 0 && text.front() == '(') ++open_parentheses;
      if (open_parentheses > 0 && text.front() == ')') --open_parentheses;
      text.remove_prefix(1);
    }
  }
  return names;
}

std::string EscapeDollars(absl::string_view text) {
  return absl::StrReplaceAll(text, {{"$", "$$"}});
}

std::string ParamTemplate(absl::string_view value) {
  std::string out;
  for (size_t at = value.find('$'); at != absl::string_view::npos; at = value.find('$')) {
    absl::StrAppend(&out, value.substr(0, at));
    const std::optional<Reference> reference = LeadingReference(value.substr(at));
    if (reference && IsRunVariable(reference->name)) {
      absl::StrAppend(&out, "${", reference->name, "}");
      value.remove_prefix(at + reference->length);
    } else {
      out += "$$";
      value.remove_prefix(at + 1);
    }
  }
  absl::StrAppend(&out, value);
  return out;
}

}  // namespace benchlane::spec
