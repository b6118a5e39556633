// Each script finds the command that the words so far name, and offers what that command takes.

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/base/shell.h"
#include "lib/cli/outline.h"

namespace benchlane {
namespace {

constexpr char kBash[] = R"sh(# Completions for PROGRAM, from `PROGRAM --generate bash`.
_PROGRAM() {
  local at=PROGRAM word last=$2 before=$3 offered=
  [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
  COMPREPLY=()
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$at $word" in
      *' --') return ;;
      PATHS) at+=" $word" ;;
    esac
  done
  case "$at $before" in
VALUES    *) case $at:${last:0:1} in
WORDS    esac ;;
  esac
  for word in $offered; do
    [[ $word != "$last"* ]] || COMPREPLY+=("$word")
  done
}
complete -o default -F _PROGRAM PROGRAM)sh";

constexpr char kZsh[] = R"sh(#compdef PROGRAM
# From `PROGRAM --generate zsh`.
local at=PROGRAM word before=${words[CURRENT - 1]}
local -a offered
for word in ${words[2,CURRENT - 1]}; do
  case "$at $word" in
    *' --') _files; return ;;
    PATHS) at+=" $word" ;;
  esac
done
if [[ $PREFIX == --*=* ]]; then
  before=${PREFIX%%=*}
  compset -P 1 '*='
fi
case "$at $before" in
VALUES    *) case $at:${PREFIX[1]} in
WORDS    esac ;;
esac
_describe PROGRAM offered || _files)sh";

constexpr char kFish[] = R"sh(# Completions for PROGRAM, from `PROGRAM --generate fish`.
function __PROGRAM_at
    set --local at PROGRAM
    for word in (commandline --current-process --cut-at-cursor --tokenize)[2..]
        test "$word" = --; and return 1
        contains -- "$at $word" PATHS; and set at "$at $word"
    end
    test "$at" = "$argv"
end
)sh";

std::string PathsOf(const Outline& outline, absl::string_view separator) {
  return absl::StrJoin(outline, separator, [](std::string* out, const CommandOutline& command) {
    *out += ShellQuoted(command.path);
  });
}

// A word and its help.
using Offers = std::vector<std::pair<std::string, std::string>>;

// Fills in a script for bash or zsh, in which `assign` gives the statement that sets `offered`.
std::string FillScript(const char* script, const Outline& outline,
                       std::string (*assign)(const Offers&)) {
  std::string values, words;
  for (const CommandOutline& command : outline) {
    Offers flags;
    for (const FlagOutline& flag : command.flags) {
      Offers choices;
      choices.reserve(flag.choices.size());
      for (const std::string& choice : flag.choices) choices.emplace_back(choice, "");
      for (const std::string& name : flag.names) {
        flags.emplace_back(name, flag.help);
        if (flag.value.empty()) continue;
        absl::StrAppend(&values, "    ", ShellQuoted(absl::StrCat(command.path, " ", name)), ") ",
                        assign(choices), " ;;\n");
      }
    }
    const std::string path = ShellQuoted(command.path);
    absl::StrAppend(&words, "      ", path, ":-) ", assign(flags), " ;;\n      ", path, ":*) ",
                    assign(command.commands), " ;;\n");
  }
  return absl::StrReplaceAll(script, {{"PROGRAM", outline.front().path},
                                      {"PATHS", PathsOf(outline, " | ")},
                                      {"\nVALUES", "\n" + values},
                                      {"\nWORDS", "\n" + words}});
}

}  // namespace

std::string BashCompletions(const Outline& outline) {
  return FillScript(kBash, outline, [](const Offers& offers) {
    const auto word = [](std::string* out, const auto& offer) { *out += offer.first; };
    return "offered=" + ShellQuoted(absl::StrJoin(offers, " ", word));
  });
}

std::string ZshCompletions(const Outline& outline) {
  return FillScript(kZsh, outline, [](const Offers& offers) {
    const auto entry = [](std::string* out, const auto& offer) {
      *out += ShellQuoted(absl::StrCat(offer.first, offer.second.empty() ? "" : ":", offer.second));
    };
    return absl::StrCat("offered=(", absl::StrJoin(offers, " ", entry), ")");
  });
}

std::string FishCompletions(const Outline& outline) {
  const std::string& program = outline.front().path;
  std::string script =
      absl::StrReplaceAll(kFish, {{"PROGRAM", program}, {"PATHS", PathsOf(outline, " ")}});
  for (const CommandOutline& command : outline) {
    const std::string start =
        absl::StrCat("complete -c ", program, " -n '__", program, "_at ", command.path, "'");
    for (const auto& [name, help] : command.commands) {
      absl::StrAppend(&script, start, " -f -a ", name, " -d ", ShellQuoted(help), "\n");
    }
    for (const FlagOutline& flag : command.flags) {
      if (flag.names.empty()) continue;
      script += start;
      for (const std::string& name : flag.names) {
        absl::StrAppend(&script, name[1] == '-' ? " -l " : " -s ",
                        name.substr(name.find_first_not_of('-')));
      }
      if (!flag.choices.empty()) {
        absl::StrAppend(&script, " -x -a ", ShellQuoted(absl::StrJoin(flag.choices, " ")));
      } else if (!flag.value.empty()) {
        script += " -r -F";
      }
      absl::StrAppend(&script, " -d ", ShellQuoted(flag.help), "\n");
    }
  }
  return script;
}

}  // namespace benchlane
