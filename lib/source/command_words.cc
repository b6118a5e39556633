#include "lib/source/command_words.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"

namespace benchlane::source {
namespace {

constexpr int kMostScripts = 20;
constexpr int kDeepestScript = 3;
constexpr size_t kMostScriptBytes = 256 << 10;
constexpr size_t kMostWordBytes = 64 << 10;

absl::string_view ProgramOf(absl::string_view word) { return word.substr(word.rfind('/') + 1); }

// Whether the pattern matches the start of a command, past any program that only starts another.
bool AnyMatches(std::initializer_list<const std::vector<CommandWords::Words>*> lists,
                const RE2& pattern) {
  static const LazyRE2 kLaunchers = {
      R"((?:(?:\S*/)?(?:sudo|nice|timeout|taskset|numactl|ccache|command|xargs)(?: -\S+| \d\S*)* |)"
      R"((?:uv|poetry|pdm) run(?: -\S+)* |\S*python[\d.]*(?: -m)? |(?:ba)?sh -c )*(?:\S*/)?)",
      RE2::Latin1};
  return std::ranges::any_of(lists, [&](const auto* commands) {
    return std::ranges::any_of(*commands, [&](const CommandWords::Words& words) {
      const std::string text = absl::StrJoin(words, " ") + " ";
      re2::StringPiece whole(text), launched(text);
      RE2::Consume(&launched, *kLaunchers);
      whole.remove_prefix(words[0].size() - ProgramOf(words[0]).size());
      return RE2::Consume(&whole, pattern) || RE2::Consume(&launched, pattern);
    });
  });
}

}  // namespace

bool IsPython(absl::string_view word) {
  static const LazyRE2 kPython = {R"((?:python|pypy)[\d.]*t?)"};
  return RE2::FullMatch(std::string(ProgramOf(word)), *kPython);
}

CommandWords::CommandWords(const v1::Command& command, const fs::path& folder,
                           Environment variables)
    : folder_(folder), variables_(std::move(variables)) {
  for (const v1::Param& param : command.params())
    variables_.try_emplace(param.name(), param.value());
  for (const v1::Binding& set : command.env()) variables_.try_emplace(set.name(), set.value());
  AddText(command.setup(), 0, setup_);
  AddText(command.service().run(), 0, run_);
  AddText(command.script(), 0, run_);
  Words argv;
  for (const std::string& word : command.argv()) argv.push_back(Expand(word));
  if (argv.size() > 2 && absl::EndsWith(argv[0], "sh") && absl::EndsWith(argv[1], "c")) {
    AddText(argv[2], 0, run_);
  } else {
    AddWords(std::move(argv), 0, run_);
  }
}

std::string CommandWords::Expand(absl::string_view word) const {
  if (!absl::StrContains(word, '$') && !absl::StartsWith(word, "~/")) return std::string(word);
  static const LazyRE2 kPiece = {R"(\$(\w+)|\$\{(\w+)(?::?-([^}]*))?\}|(?s)(.[^$]*))", RE2::Latin1};
  const std::string text =
      absl::StartsWith(word, "~/") ? absl::StrCat("$HOME", word.substr(1)) : std::string(word);
  re2::StringPiece rest(text);
  std::string expanded;
  for (std::string bare, braced, fallback, plain;
       expanded.size() < kMostWordBytes &&
       RE2::Consume(&rest, *kPiece, &bare, &braced, &fallback, &plain);) {
    const auto found = variables_.find(bare + braced);
    expanded += found == variables_.end() ? fallback + plain : found->second;
  }
  return expanded;
}

void CommandWords::AddText(absl::string_view text, int depth, std::vector<Words>& out) {
  const std::string plain = absl::StrReplaceAll(text, {{"\\\n", " "}, {"\"", ""}, {"'", ""}});
  for (absl::string_view line : absl::StrSplit(plain, '\n')) {
    line = line.substr(0, absl::StartsWith(line, "#") ? 0 : line.find(" #"));
    for (const absl::string_view part : absl::StrSplit(line, absl::ByAnyChar(";&|()`"))) {
      AddWords(absl::StrSplit(Expand(absl::StrReplaceAll(part, {{" ~/", " $HOME/"}})),
                              absl::ByAnyChar(" \t\r"), absl::SkipEmpty()),
               depth, out);
    }
  }
}

void CommandWords::AddWords(Words words, int depth, std::vector<Words>& out) {
  static const LazyRE2 kAssignment = {R"((?s)(\w+)=(.*))", RE2::Latin1};
  static const LazyRE2 kPrefix = {"export|env|exec|time|then|else|do|if|{"};
  auto start = words.begin();
  for (std::string name, value; start != words.end(); ++start) {
    if (RE2::FullMatch(*start, *kAssignment, &name, &value)) {
      variables_[name] = value;
    } else if (!RE2::FullMatch(*start, *kPrefix)) {
      break;
    }
  }
  words.erase(words.begin(), start);
  if (words.empty()) return;
  out.push_back(words);
  for (const std::string& word : words) {
    const bool maybe_script = absl::EndsWith(word, ".sh") || absl::EndsWith(word, ".bash") ||
                              (&word == words.data() && absl::StartsWith(word, "./"));
    if (!maybe_script || depth == kDeepestScript || scripts_read_ == kMostScripts) continue;
    ++scripts_read_;
    const std::string script = ReadScript(word);
    const absl::string_view first_line = absl::string_view(script).substr(0, script.find('\n'));
    if (absl::EndsWith(word, "sh") ||
        (absl::StartsWith(first_line, "#!") && absl::StrContains(first_line, "sh"))) {
      AddText(script, depth + 1, out);
    }
  }
}

std::string CommandWords::ReadScript(const std::string& word) const {
  std::error_code ignored;
  if (folder_.empty() || !fs::is_regular_file(folder_ / word, ignored)) return "";
  return ReadFile(folder_ / word, kMostScriptBytes).value_or("");
}

bool CommandWords::Names(std::initializer_list<absl::string_view> programs) const {
  const auto names = [&](const Words& words) {
    return std::ranges::any_of(words, [&](const std::string& word) {
      return std::ranges::count(programs, ProgramOf(word)) != 0;
    });
  };
  return std::ranges::any_of(setup_, names) || std::ranges::any_of(run_, names);
}

bool CommandWords::Builds() const {
  static const LazyRE2 kTool = {
      R"((?:g?make|cmake|ninja|meson|bazel(?:isk)?|scons|cargo|rustc|zig|maturin|cythonize|)"
      R"((?:gcc|g\+\+|cc|c\+\+|clang|clang\+\+|gfortran)(?:-\d+)?|nvcc|hipcc|bisheng|mpic\S*|)"
      R"(go (?:build|run|test|install)|setup\.py (?:build\S*|develop|install)|)"
      R"((?:uv )?pip[\d.]* install(?: \S+)* \.\S*) )",
      RE2::Latin1};
  static const LazyRE2 kJustInTime = {
      R"(cpp_extension|pyximport|RawModule|RawKernel|nvrtc|cppimport|["'](?:gcc|g\+\+|cc|nvcc)["' ])",
      RE2::Latin1};
  if (AnyMatches({&setup_, &run_}, *kTool)) return true;
  return std::ranges::any_of(run_, [&](const Words& words) {
    return std::ranges::any_of(words, [&](const std::string& word) {
      return absl::EndsWith(word, ".py") && RE2::PartialMatch(ReadScript(word), *kJustInTime);
    });
  });
}

bool CommandWords::CallsInstaller() const {
  static const LazyRE2 kInstalls = {
      R"((?:(?:uv )?pip[\d.]* (?:install|sync)|pip-sync|uv sync|(?:poetry|pdm|pipenv) (?:install|sync)|)"
      R"((?:conda|mamba|micromamba) env (?:create|update)) )",
      RE2::Latin1};
  return AnyMatches({&setup_, &run_}, *kInstalls);
}

bool CommandWords::SyncsProject() const {
  static const LazyRE2 kSyncsFirst = {"(?:uv|pixi) run ", RE2::Latin1};
  return AnyMatches({&setup_, &run_}, *kSyncsFirst) && !Names({"--no-sync", "--no-project"});
}

bool CommandWords::CallsPip(bool only_folders) const {
  static const LazyRE2 kAny = {R"((?:uv )?pip[\d.]* (?:install|sync) )", RE2::Latin1};
  static const LazyRE2 kFolder = {R"((?:uv )?pip[\d.]* install(?: \S+)* (?:\.\S*|\S*\.whl) )",
                                  RE2::Latin1};
  return AnyMatches({&setup_, &run_}, only_folders ? *kFolder : *kAny) &&
         !(only_folders && Names({"-e", "--editable"}));
}

bool CommandWords::MakesEnvironment() const {
  static const LazyRE2 kMakes = {
      R"((?:uv )?venv |uv sync |virtualenv |\S*(?:conda|mamba)(?: env)? create |)"
      R"((?:uv )?pip[\d.]* .*(?:-t |--target|--prefix|--root[ =]))",
      RE2::Latin1};
  return AnyMatches({&setup_, &run_}, *kMakes);
}

}  // namespace benchlane::source
