#include "lib/cli/outline.h"

#include <CLI/CLI.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

namespace benchlane {
namespace {

void AddOutlines(const CLI::App& app, const std::string& path, Outline& outline) {
  CommandOutline command{.path = path, .help = app.get_description(), .footer = app.get_footer()};
  command.usage = std::string(absl::StripPrefix(
      absl::StripAsciiWhitespace(CLI::Formatter().make_usage(&app, path)), "Usage: "));
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_group().empty()) command.flags.push_back(OutlineOf(*option));
  }
  const std::vector<const CLI::App*> below =
      app.get_subcommands([](const CLI::App* each) { return !each->get_group().empty(); });
  command.commands.reserve(below.size());
  for (const CLI::App* each : below) {
    command.commands.emplace_back(each->get_name(), each->get_description());
  }
  outline.push_back(std::move(command));
  for (const CLI::App* each : below) {
    AddOutlines(*each, absl::StrCat(path, " ", each->get_name()), outline);
  }
}

}  // namespace

FlagOutline OutlineOf(const CLI::Option& option) {
  FlagOutline flag{.help = option.get_description()};
  for (const std::string& name : option.get_snames()) flag.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) flag.names.push_back("--" + name);

  std::vector<std::string> remarks;
  if (option.get_required()) remarks.emplace_back("required");
  if (option.get_items_expected_max() > 0) {
    // CLI11 puts each check after the type's name, as in TEXT:{a,b} and INT:INT in [1 - 9].
    std::string type = option.get_type_name(), choices, least, most;
    if (RE2::PartialMatch(type, R"( in \[(\S+) - (\S+)\]$)", &least, &most)) {
      remarks.push_back(absl::StrCat(least, " to ", most));
    }
    if (RE2::PartialMatch(type, R"(:\{(.*)\}$)", &choices) ||
        RE2::FullMatch(type, R"(([a-z-]+(?:\|[a-z-]+)+))", &choices)) {
      flag.choices = absl::StrSplit(choices, absl::ByAnyChar(",|"));
    }
    RE2::Replace(&type, R"(:(POSITIVE|NONNEGATIVE|\w+ in \[.*\])$)", "");
    RE2::Replace(&type, "^U?INT$", "N");
    RE2::Replace(&type, "^FLOAT$", "NUMBER");
    flag.value = flag.choices.empty() ? type : absl::StrJoin(flag.choices, "|");
    if (option.get_positional()) flag.value = option.get_name(/*positional=*/true);
    if (!option.get_default_str().empty())
      remarks.push_back("default: " + option.get_default_str());
  }
  for (const CLI::Option* other : option.get_needs())
    remarks.push_back("with " + other->get_name());
  if (!option.get_envname().empty()) remarks.push_back("or set " + option.get_envname());
  if (!remarks.empty()) flag.remarks = absl::StrCat(" (", absl::StrJoin(remarks, "; "), ")");
  return flag;
}

Outline OutlineOf(const CLI::App& program) {
  Outline outline;
  AddOutlines(program, program.get_name(), outline);
  return outline;
}

}  // namespace benchlane
