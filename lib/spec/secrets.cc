#include "lib/spec/secrets.h"

#include <algorithm>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/secrets/detect.h"
#include "lib/secrets/mask.h"
#include "lib/spec/command.h"
#include "lib/spec/limits.h"
#include "lib/spec/reference.h"

namespace benchlane::spec {
namespace {

using Finder = absl::FunctionRef<std::optional<secrets::Sighting>(absl::string_view)>;

// Searches all that is stored of a definition, comments and overridden values too.
absl::Status RefuseIfFound(const v1::JobDefinition& definition, Finder find,
                           absl::string_view advice) {
  const auto refuse = [&](const Where& where, const secrets::Sighting& seen) {
    return where.Error("this holds ", seen.what, ", and jobs are stored for all to read; ", advice);
  };
  for (const v1::JobDefinition::File& file : definition.files()) {
    const std::optional<secrets::Sighting> seen = find(file.text());
    if (!seen) continue;
    return refuse({file.name(), static_cast<int>(seen->LineIn(file.text()))}, *seen);
  }
  for (const auto& [where, text] :
       {std::pair("the command line", absl::StrJoin(definition.argv(), " ")),
        std::pair("--set", absl::StrJoin(definition.sets(), "\n")),
        std::pair("--against", definition.against()),
        std::pair("the job's name", definition.default_name())}) {
    if (const std::optional<secrets::Sighting> seen = find(text)) return refuse({where}, *seen);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SecretNames> ReadSecretNames(const Node& job, const ParamTable& params) {
  SecretNames names;
  const Node* list = job.Find("secrets");
  if (list == nullptr) return names;
  for (const Node& item : list->items()) {
    const std::string& name = item.text;
    if (!IsVariableName(name) || name.size() > kMaxNameBytes) {
      return item.where.Error(
          R"("secrets" takes the names of variables of your shell, with no "$" )",
          "and no value, as in [HF_TOKEN]");
    }
    if (absl::StartsWith(name, kRunVariablePrefix) || IsLaneVariable(name)) {
      return item.where.Error("benchlane sets ", name, " itself, so it cannot be a secret");
    }
    if (name == kVariantParam || params.Find(name) >= 0) {
      return item.where.Error(name, " is both a secret and a parameter; rename one");
    }
    if (std::ranges::count(names, name) == 0) *names.Add() = name;
    if (names.size() > kMaxSecrets) {
      return item.where.Error("more secrets than the limit of ", kMaxSecrets);
    }
  }
  return names;
}

absl::Status CheckHoldsNoCredential(const v1::JobDefinition& definition) {
  return RefuseIfFound(
      definition, secrets::FindCredential,
      "take it out, export it in your shell, and name that variable with `secrets: [NAME]` or "
      "--secret NAME. The command then has it as $NAME");
}

absl::Status CheckSecretValues(const SecretNames& names, const SecretValues& values,
                               const v1::JobDefinition& definition) {
  for (const std::string& name : names) {
    const auto given = std::ranges::find(values, name, &v1::Binding::name);
    if (given == values.end() || given->value().empty()) {
      return Invalid("the job needs the secret ", name,
                     ", which is not set; export it in your shell");
    }
    const absl::string_view value = absl::StripAsciiWhitespace(given->value());
    if (value.size() < secrets::kMinSecretBytes) {
      return Invalid("the secret ", name, " has under ", secrets::kMinSecretBytes, " bytes, and ",
                     R"(masking it would garble the log; if it is no secret, put it in "env")");
    }
    if (given->value().size() > kMaxSecretBytes || absl::StrContains(value, '\0')) {
      return Invalid("the secret ", name, " has a NUL byte, or is over the limit of ",
                     FormatBytes(kMaxSecretBytes));
    }
    const auto find = [&](absl::string_view text) -> std::optional<secrets::Sighting> {
      const size_t at = text.find(value);
      if (at == absl::string_view::npos) return std::nullopt;
      return secrets::Sighting{at, "the value of the secret " + name};
    };
    RETURN_IF_ERROR(RefuseIfFound(
        definition, find,
        absl::StrCat("let the command read it, as in: sh -c 'COMMAND \"$", name, "\"'")));
  }
  if (values.size() == names.size()) return absl::OkStatus();
  return Invalid(R"(a value was sent for a secret that the job's "secrets" does not name)");
}

}  // namespace benchlane::spec
