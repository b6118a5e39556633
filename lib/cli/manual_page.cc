#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/cli/outline.h"

namespace benchlane {
namespace {

// Text that roff prints as it is, so that it can be pasted into a shell.
std::string Roff(absl::string_view text) {
  return absl::StrCat(
      absl::StartsWith(text, ".") ? "\\&" : "",
      absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}}));
}

std::string FlagsAndFooter(const CommandOutline& command) {
  std::string page;
  for (const FlagOutline& flag : command.flags) {
    if (!flag.names.empty() && flag.names.back() == "--help") continue;
    absl::StrAppend(&page, ".TP\n\\fB", Roff(absl::StrJoin(flag.names, ", ")),
                    flag.names.empty() || flag.value.empty() ? "" : " ", "\\fI", Roff(flag.value),
                    "\\fR\n", Roff(flag.help), Roff(flag.remarks), "\n");
  }
  if (command.footer.empty()) return page;
  page += ".PP\n";
  for (const absl::string_view line : absl::StrSplit(command.footer, '\n')) {
    absl::StrAppend(&page, line.empty() ? ".PP" : Roff(line), "\n.br\n");
  }
  return page;
}

}  // namespace

std::string ManualPage(const Outline& outline) {
  const CommandOutline& program = outline.front();
  std::string page = absl::StrCat(
      ".TH ", Roff(absl::AsciiStrToUpper(program.path)),
      " 1 \"\" \"benchlane " BENCHLANE_VERSION "\"\n.nh\n.ad l\n.SH NAME\n", Roff(program.path),
      " \\- ", Roff(absl::StripSuffix(program.help, ".")), "\n.SH SYNOPSIS\n", Roff(program.usage),
      "\n.SH OPTIONS\n", FlagsAndFooter(program), outline.size() > 1 ? ".SH COMMANDS\n" : "");
  for (size_t i = 1; i < outline.size(); ++i) {
    absl::StrAppend(&page, ".SS ", Roff(outline[i].usage), "\n", Roff(outline[i].help), ".\n",
                    FlagsAndFooter(outline[i]));
  }
  std::vector<std::string> others;
  for (const char* name : {"benchlane", "benchlane-server", "benchlane-agent"}) {
    if (name != program.path) others.push_back(absl::StrCat("\\fB", Roff(name), "\\fR(1)"));
  }
  return absl::StrCat(
      page, ".SH SEE ALSO\n", absl::StrJoin(others, ", "),
      "\n.PP\nThe full manual is in share/doc/benchlane, where the client is installed.");
}

}  // namespace benchlane
