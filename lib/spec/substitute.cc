#include "lib/spec/substitute.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/reference.h"

namespace benchlane::spec {

absl::StatusOr<std::string> CompleteTemplate(absl::string_view text, const Environment& variables) {
  std::string out;
  for (size_t at = text.find('$'); at != absl::string_view::npos; at = text.find('$')) {
    absl::StrAppend(&out, text.substr(0, at));
    text.remove_prefix(at);
    if (absl::ConsumePrefix(&text, "$$")) {
      out += '$';
      continue;
    }
    const std::optional<Reference> reference = LeadingReference(text);
    if (!reference) return Invalid("a stray \"$\" at ", Quoted(text), "; write $$ for a dollar");
    const auto found = variables.find(std::string{reference->name});
    if (found == variables.end()) {
      return Invalid("the variable ", Quoted(reference->name),
                     " is not set on the agent; set it there, or write $$ for a dollar");
    }
    out += found->second;
    text.remove_prefix(reference->length);
  }
  absl::StrAppend(&out, text);
  return out;
}

std::string CompleteParam(absl::string_view value, const Environment& variables) {
  std::string out;
  while (!value.empty()) {
    const std::optional<Reference> reference = LeadingReference(value);
    if (reference && IsRunVariable(reference->name)) {
      if (const auto found = variables.find(std::string{reference->name});
          found != variables.end()) {
        out += found->second;
        value.remove_prefix(reference->length);
        continue;
      }
    }
    out += value.front();
    value.remove_prefix(1);
  }
  return out;
}

}  // namespace benchlane::spec
