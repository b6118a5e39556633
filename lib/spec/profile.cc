#include "lib/spec/profile.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "lib/base/text.h"
#include "lib/spec/command.h"
#include "lib/spec/layers.h"
#include "lib/spec/limits.h"
#include "re2/re2.h"

namespace benchlane::spec {
namespace {

// A trace of gigabytes takes about this long to write.
constexpr int64_t kWindUpMs = int64_t{2} * 60 * 1000;
constexpr size_t kMaxKernelPatterns = 32;

absl::Status CheckProfileParam(const Node& param, const ParamTable& params) {
  RETURN_IF_ERROR(CheckParamName(param));
  RETURN_IF_ERROR(ExpectScalar(param));
  if (const int index = params.Find(param.key); index >= 0 && params[index].set_by_variant) {
    return param.where.Error(
        "a variant sets ", Quoted(param.key), ", so one value for all would ",
        "profile the same thing twice; give the profile a parameter of its own");
  }
  return CheckParamValue(param.where, param.key, param.text);
}

absl::Status CheckKernelPattern(const Node& pattern) {
  if (pattern.text.size() > kMaxPatternBytes) {
    return pattern.where.Error("a pattern has at most ", kMaxPatternBytes, " bytes");
  }
  const RE2 regex(pattern.text, RE2::Quiet);
  if (!regex.ok()) {
    return pattern.where.Error("bad regex (", Printable(Shorten(regex.error(), 120)),
                               "); use RE2's syntax, which has no lookaround or backreferences");
  }
  if (RE2::PartialMatch("", regex)) {
    return pattern.where.Error(Quoted(pattern.text),
                               " matches every kernel; give a part of a kernel's name");
  }
  return absl::OkStatus();
}

absl::Status ReadCommunicationKernels(const Node& job, v1::CaseSpec& spec) {
  const Node* patterns = job.Find("profile")->Find("communication");
  if (patterns == nullptr) return absl::OkStatus();
  RETURN_IF_ERROR(ExpectScalars(*patterns));
  const absl::Span<const Node> items = patterns->kind == Node::Kind::kScalar
                                           ? absl::MakeConstSpan(patterns, 1)
                                           : patterns->children();
  if (items.size() > kMaxKernelPatterns) {
    return patterns->where.Error(R"("communication" takes at most )", kMaxKernelPatterns,
                                 " patterns; join some with |");
  }
  for (const Node& pattern : items) {
    RETURN_IF_ERROR(CheckKernelPattern(pattern));
    spec.add_communication_kernels(pattern.text);
  }
  return absl::OkStatus();
}

// The options that the job gives go in place of ours of the same name.
absl::Status ReadTool(const Node& tool, Scope& scope, v1::Command& command) {
  // By default the report holds every variable, tokens included.
  static constexpr const char* kFixed[] = {"--discard-environment=true", "--export=sqlite",
                                           "--force-overwrite=true",
                                           "--output=${BENCHLANE_OUT}/nsys"};
  // By default no kernel inside a CUDA graph is recorded, and the CPU is sampled.
  static constexpr const char* kUsual[] = {"--trace=cuda,nvtx", "--cuda-graph-trace=node",
                                           "--sample=none", "--cpuctxsw=none"};
  static const LazyRE2 kOption = {R"(--[a-z][a-z0-9-]*=.*)"};
  RETURN_IF_ERROR(ExpectScalar(tool));
  ASSIGN_OR_RETURN(const std::string text, scope.Template(tool));
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
  if (words.empty()) return absl::OkStatus();
  if (words[0] != "nsys" && !absl::EndsWith(words[0], "/nsys"))
    return tool.where.Error(R"("tool" takes nsys or its path, not )", Quoted(words[0]));
  if (command.has_service() || command.has_load()) {
    return tool.where.Error(R"("tool" wraps one command; in a job with a service or a load, )",
                            "put nsys into the command that does the work");
  }
  const auto is_given = [&](absl::string_view option) {
    return std::ranges::any_of(words, [&](const std::string& word) {
      return absl::StartsWith(word, option.substr(0, option.find('=') + 1));
    });
  };
  command.add_tool(words[0]);
  command.add_tool("profile");
  for (const char* option : kFixed) {
    if (is_given(option))
      return tool.where.Error("benchlane gives nsys ", option, "; leave it out");
    command.add_tool(option);
  }
  for (const char* option : kUsual) {
    if (!is_given(option)) command.add_tool(option);
  }
  for (size_t i = 1; i < words.size(); ++i) {
    if (!RE2::FullMatch(words[i], *kOption)) {
      return tool.where.Error("write each option of nsys as --name=value, not ", Quoted(words[i]));
    }
    command.add_tool(words[i]);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<int> ReadProfileRepeat(const Node& job, Scope& scope) {
  const Node* profile = job.Find("profile");
  if (profile == nullptr || IsNoProfile(*profile)) return 0;
  const Node* repeat = profile->Find("repeat");
  return repeat == nullptr ? 1 : scope.Integer(*repeat, 0, kMaxProfileRepeat);
}

absl::Status ReadTraceOptions(const Node& job, Scope& scope, v1::CaseSpec& spec) {
  if (const Node* step = job.Find("profile")->Find("step")) {
    ASSIGN_OR_RETURN(*spec.mutable_profile_step(), scope.Label(*step));
  }
  return ReadCommunicationKernels(job, spec);
}

absl::StatusOr<v1::Command> ReadProfileCommand(const Node& job, Scope& scope) {
  const Node& profile = *job.Find("profile");
  for (const Node& param : profile.ChildrenOf("params")) {
    RETURN_IF_ERROR(CheckProfileParam(param, scope.params()));
  }
  scope.set_overrides(profile.ChildrenOf("params"));
  const absl::Cleanup restore = [&] { scope.set_overrides({}); };
  ASSIGN_OR_RETURN(v1::Command command, ReadCommand(OverlayJob(job, profile), scope));
  AddParams([](absl::string_view) { return true; }, scope, command);
  if (profile.Find("on_timeout") == nullptr) command.set_timeout_succeeds(true);
  command.set_wind_up_ms(kWindUpMs);
  if (const Node* tool = profile.Find("tool")) RETURN_IF_ERROR(ReadTool(*tool, scope, command));
  return command;
}

}  // namespace benchlane::spec
