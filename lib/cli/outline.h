#pragma once

#include <string>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

// A command line as its --help, manual page and completions tell of it.
namespace benchlane {

struct FlagOutline {
  // Such as "-o" and "--out". An argument that has only a place has none.
  std::vector<std::string> names;
  // What stands for its value, such as DIR. Empty if it takes none.
  std::string value;
  // The values that it takes, if they are few.
  std::vector<std::string> choices;
  std::string help;
  // What more there is to say, such as " (required; 1 to 100)", or nothing.
  std::string remarks;
};

struct CommandOutline {
  // Such as "benchlane token create".
  std::string path;
  std::string usage;
  std::string help;
  std::string footer;
  std::vector<FlagOutline> flags;
  // The name and help of each command just below it.
  std::vector<std::pair<std::string, std::string>> commands;
};

// The program, and then each command before those below it. Hidden ones are left out.
using Outline = std::vector<CommandOutline>;

FlagOutline OutlineOf(const CLI::Option& option);
Outline OutlineOf(const CLI::App& program);

// In roff, for section 1.
std::string ManualPage(const Outline& outline);

std::string BashCompletions(const Outline& outline);
std::string ZshCompletions(const Outline& outline);
std::string FishCompletions(const Outline& outline);

}  // namespace benchlane
