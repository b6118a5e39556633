#include "lib/spec/command.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/image.h"
#include "lib/spec/limits.h"
#include "lib/spec/load.h"
#include "lib/spec/python.h"
#include "lib/spec/reference.h"
#include "lib/spec/service.h"
#include "lib/vendors/vendors.h"

namespace benchlane::spec {
namespace {

constexpr int64_t kDefaultTimeoutMs = int64_t{12} * 60 * 60 * 1000;

// A path below the working folder, without "./" or needless slashes.
absl::StatusOr<std::string> ReadInsidePath(const Node& node, absl::string_view noun, Scope& scope) {
  ASSIGN_OR_RETURN(const std::string text, scope.Text(node));
  std::vector<absl::string_view> names = absl::StrSplit(text, '/', absl::SkipEmpty());
  std::erase(names, ".");
  if (names.empty() || text.front() == '/' || absl::c_linear_search(names, "..")) {
    return node.where.Error("the ", noun, " ", Quoted(text), " is not inside the working folder; ",
                            R"(give a relative path with no "..")");
  }
  return absl::StrJoin(names, "/");
}

absl::Status CheckEnvName(const Node& entry, const Scope& scope) {
  const std::string& name = entry.key;
  if (!IsVariableName(name)) {
    return entry.where.Error(Quoted(name), " cannot name a variable; write NAME: value, with ",
                             R"(letters, digits and "_" in the name)");
  }
  if (absl::StartsWith(name, kRunVariablePrefix)) {
    return entry.where.Error("BENCHLANE_* variables are benchlane's own; rename ", Quoted(name));
  }
  if (IsLaneVariable(name)) {
    return entry.where.Error("benchlane sets ", name, " for the run's devices; remove it, and ask ",
                             "for devices with resources: {devices: N}");
  }
  if (name == kVariantParam || scope.params().Find(name) >= 0 || scope.Override(name) ||
      scope.IsLoadAxis(name)) {
    return entry.where.Error(Quoted(name), " is a parameter, which reaches the command as a ",
                             R"(variable already; remove it from "env")");
  }
  return absl::OkStatus();
}

absl::Status AddEnv(const Node& entry, Scope& scope, v1::Command& command) {
  RETURN_IF_ERROR(ExpectScalar(entry));
  RETURN_IF_ERROR(CheckEnvName(entry, scope));
  v1::Binding& binding = *command.add_env();
  binding.set_name(entry.key);
  ASSIGN_OR_RETURN(*binding.mutable_value(), scope.Template(entry));
  if (binding.name().size() + 1 + binding.value().size() >= kMaxArgumentBytes) {
    return entry.where.Error(Quoted(entry.key), " reaches Linux's limit of ",
                             FormatBytes(kMaxArgumentBytes), "; put it in a file");
  }
  return absl::OkStatus();
}

// `taken` holds the earlier links' names, each with a slash at its end.
absl::Status AddLink(const Node& entry, Scope& scope, std::set<std::string>& taken,
                     v1::Command& command) {
  v1::Binding& link = *command.add_links();
  const Node name{Node::Kind::kScalar, "links", entry.key, entry.where};
  ASSIGN_OR_RETURN(*link.mutable_name(), ReadInsidePath(name, "link", scope));
  ASSIGN_OR_RETURN(*link.mutable_value(), scope.Text(entry));
  if (!absl::StartsWith(link.value(), "/")) {
    return entry.where.Error("the link ", Quoted(link.name()), " leads to ", Quoted(link.value()),
                             "; give an absolute path on the agent");
  }
  const auto [added, is_new] = taken.insert(link.name() + "/");
  if (!is_new || (added != taken.begin() && absl::StartsWith(*added, *std::prev(added))) ||
      (std::next(added) != taken.end() && absl::StartsWith(*std::next(added), *added))) {
    return entry.where.Error("the link ", Quoted(link.name()),
                             " is the same as another, inside it or around it; rename one");
  }
  return absl::OkStatus();
}

}  // namespace

bool IsLaneVariable(absl::string_view name) {
  return std::ranges::any_of(vendors::All(), [&](const vendors::Vendor& vendor) {
    return name == vendor.visibility_variable ||
           std::ranges::count(vendor.reserved_variables, name) != 0;
  });
}

absl::StatusOr<std::string> ReadScript(const Node& node) {
  RETURN_IF_ERROR(ExpectScalar(node));
  if (node.text.size() >= kMaxArgumentBytes) {
    return node.where.Error(Quoted(node.key), " reaches Linux's limit of ",
                            FormatBytes(kMaxArgumentBytes), "; move it into a script file");
  }
  return node.text;
}

absl::Status ReadRun(const Node& run, Scope& scope, v1::Command& command) {
  if (run.kind == Node::Kind::kList) {
    for (const Node& word : run.children()) {
      ASSIGN_OR_RETURN(*command.add_argv(), scope.Template(word));
    }
  } else if (run.kind != Node::Kind::kEmpty) {
    ASSIGN_OR_RETURN(*command.mutable_script(), ReadScript(run));
  }
  const std::string& start = command.argv().empty() ? command.script() : command.argv(0);
  if (absl::StripAsciiWhitespace(start).empty()) {
    return run.where.Error(Quoted(run.key), " has no command; give shell text or a list of words");
  }
  return absl::OkStatus();
}

absl::Status ReadTimeLimits(const Node& owner, Scope& scope, v1::Command& command) {
  command.set_timeout_ms(kDefaultTimeoutMs);
  if (const Node* timeout = owner.Find("timeout")) {
    ASSIGN_OR_RETURN(const int64_t ms, scope.Milliseconds(*timeout));
    if (ms == 0) return timeout->where.Error(R"("timeout" is 0; give a time such as 30m or 7d)");
    command.set_timeout_ms(ms);
  }
  if (const Node* on_timeout = owner.Find("on_timeout")) {
    ASSIGN_OR_RETURN(const size_t choice,
                     scope.Choice(*on_timeout, "on_timeout", {"fail", "succeed"}));
    command.set_timeout_succeeds(choice == 1);
  }
  if (const Node* silence = owner.Find("silence")) {
    ASSIGN_OR_RETURN(const int64_t ms, scope.Milliseconds(*silence));
    command.set_silence_ms(ms);
  }
  return absl::OkStatus();
}

absl::Status ReadSurroundings(const Node& job, Receives receives, Scope& scope,
                              v1::Command& command) {
  if (const Node* setup = job.Find("setup")) {
    ASSIGN_OR_RETURN(*command.mutable_setup(), ReadScript(*setup));
  }
  RETURN_IF_ERROR(ReadImage(job, scope, command));
  RETURN_IF_ERROR(ReadPython(job, scope, command));
  const auto available = [&](absl::string_view text) {
    return absl::c_all_of(MentionedNames(text), [&](absl::string_view name) {
      return scope.IsLoadAxis(name) ? command.has_load() : receives(name);
    });
  };
  for (const Node& entry : job.ChildrenOf("env")) {
    const Node* secrets = job.Find("secrets");
    if (secrets != nullptr && std::ranges::count(secrets->items(), entry.key, &Node::text) != 0) {
      return entry.where.Error(entry.key, " is a secret, which reaches the command as a variable ",
                               R"(already; remove it from "env")");
    }
    if (available(entry.text)) RETURN_IF_ERROR(AddEnv(entry, scope, command));
  }
  std::set<std::string> taken;
  for (const Node& entry : job.ChildrenOf("links")) {
    if (available(entry.key) && available(entry.text)) {
      RETURN_IF_ERROR(AddLink(entry, scope, taken, command));
    }
  }
  return absl::OkStatus();
}

void AddParams(Receives receives, Scope& scope, v1::Command& command) {
  const auto add = [&](absl::string_view name, const std::string& value) {
    v1::Param& param = *command.add_params();
    param.set_name(name.data(), name.size());
    param.set_value(value);
  };
  for (int i = 0; i < scope.params().size(); ++i) {
    const std::string& name = scope.params()[i].name;
    if (!receives(name) || scope.Override(name) != nullptr) continue;
    if (const std::string* value = scope.Value(i)) add(name, *value);
  }
  for (const Node& param : scope.overrides()) add(param.key, param.text);
  if (receives(kVariantParam)) add(kVariantParam, scope.variant()->name);
}

absl::StatusOr<v1::Command> ReadCommand(const Node& job, Scope& scope) {
  const Node* run = job.Find("run");
  if (run == nullptr) return job.where.Error(R"(nothing to run; add "run: COMMAND")");
  v1::Command command;
  RETURN_IF_ERROR(ReadRun(*run, scope, command));
  RETURN_IF_ERROR(ReadTimeLimits(job, scope, command));
  RETURN_IF_ERROR(ReadLoadAxes(job, scope, command));
  const auto everything = [](absl::string_view) { return true; };
  RETURN_IF_ERROR(ReadSurroundings(job, everything, scope, command));
  RETURN_IF_ERROR(ReadService(job, scope, command));
  if (const Node* collect = job.Find("collect")) {
    RETURN_IF_ERROR(ExpectScalars(*collect));
    for (const Node& glob : collect->items()) {
      ASSIGN_OR_RETURN(*command.add_collect(), ReadInsidePath(glob, "glob", scope));
    }
  }
  return command;
}

absl::StatusOr<Node> LiteralRun(const std::vector<std::string>& argv) {
  const Node run{.key = "run", .where = {"the command line"}};
  std::vector<Node> words;
  for (const std::string& word : argv) {
    if (absl::StrContains(word, '\0')) return run.where.Error("a NUL byte in a word; remove it");
    words.push_back({Node::Kind::kScalar, run.key, EscapeDollars(word), run.where});
  }
  return run.WithChildren(Node::Kind::kList, std::move(words));
}

}  // namespace benchlane::spec
