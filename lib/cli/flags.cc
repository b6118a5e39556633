#include "lib/cli/flags.h"

#include <sstream>

#include "absl/strings/str_join.h"
#include "lib/cli/outline.h"

namespace benchlane {
namespace {

// Prints "--limit N  The most (default: 50)" where CLI11 would print "--limit INT:POSITIVE=50".
class PlainHelp : public CLI::Formatter {
 public:
  std::string make_option(const CLI::Option* option, bool is_positional) const override {
    const FlagOutline flag = OutlineOf(*option);
    const std::string names = is_positional ? "" : absl::StrJoin(flag.names, ", ") + " ";
    const bool is_second = option->get_positional() && !is_positional;
    std::ostringstream line;
    CLI::detail::format_help(line, names + flag.value,
                             is_second ? "The same as " + flag.value : flag.help + flag.remarks,
                             column_width_);
    return line.str();
  }
};

void SetFormatter(CLI::App& app, const std::shared_ptr<CLI::Formatter>& formatter) {
  app.formatter(formatter);
  for (CLI::App* command : app.get_subcommands({})) SetFormatter(*command, formatter);
}

void AddGenerateFlag(CLI::App& app) {
  const auto generate = [&app](const std::string& what) {
    const auto write = what == "man"    ? ManualPage
                       : what == "bash" ? BashCompletions
                       : what == "zsh"  ? ZshCompletions
                                        : FishCompletions;
    // As --version does, which prints its text and asks for nothing that is required.
    throw CLI::CallForVersion(write(OutlineOf(app)), 0);
  };
  app.add_option_function<std::string>("--generate", generate,
                                       "Print the manual page or a shell's completions, and exit")
      ->check(CLI::IsMember({"man", "bash", "zsh", "fish"}));
}

}  // namespace

std::optional<int> ParseFlags(CLI::App& app, int argc, char** argv) {
  app.set_version_flag("--version", app.get_name() + " " BENCHLANE_VERSION);
  AddGenerateFlag(app);
  SetFormatter(app, std::make_shared<PlainHelp>());
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return std::nullopt;
}

}  // namespace benchlane
