#include "agent/containers/engines.h"

#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "agent/runtime/named_python.h"
#include "lib/base/text.h"

namespace benchlane::agent {
namespace {

void TryDocker(Engines& engines) {
  std::error_code ignored;
  const Environment environment = CurrentEnvironment();
  // Podman has a script of this name.
  const fs::path program = fs::canonical(FindProgram(kDocker, environment), ignored);
  if (program.filename() == kPodman ||
      absl::StrContains(ReadFile(program, 4096).value_or(""), kPodman)) {
    return;
  }
  const absl::StatusOr<ProcessOutput> info =
      RunProcess({kDocker, "info", "--format", "{{.ServerVersion}} {{.SecurityOptions}}"},
                 environment, absl::Seconds(10));
  // Some versions exit with 0 when no daemon answers.
  if (info.ok() && info->exit_code == 0 && !absl::StartsWith(info->out, " ")) {
    engines.for_names = kDocker;
    engines.rootless = absl::StrContains(info->out, "name=rootless");
    return;
  }
  engines.notes.push_back("docker: " +
                          LastWordsOf(info.ok() ? info->err : info.status().message()));
}

}  // namespace

std::vector<std::string> Engines::Names() const {
  std::vector<std::string> names;
  if (!for_names.empty()) names.push_back(for_names);
  if (apptainer) names.emplace_back(kApptainer);
  return names;
}

Engines FindEngines(const std::string& choice) {
  const auto has = [&](const char* engine) {
    return (choice == "auto" || choice == engine) &&
           !FindProgram(engine, CurrentEnvironment()).empty();
  };
  Engines engines{.apptainer = has(kApptainer)};
  if (has(kDocker)) TryDocker(engines);
  if (engines.for_names.empty() && has(kPodman)) {
    engines.for_names = kPodman;
    engines.rootless = geteuid() != 0;
  }
  if (choice != "auto" && choice != "none" && engines.Names().empty() && engines.notes.empty())
    engines.notes.push_back(choice + ": not found on PATH");
  return engines;
}

void RemoveContainer(const disk::Container& container) {
  if (container.name().empty()) return;
  RunProcess({container.engine(), "rm", "--force", "--volumes", container.name()},
             CurrentEnvironment(), absl::Minutes(1))
      .IgnoreError();
}

std::string LastWordsOf(absl::string_view output) {
  std::vector<absl::string_view> lines = absl::StrSplit(output, '\n', absl::SkipWhitespace());
  std::erase_if(lines, [](absl::string_view line) { return absl::StrContains(line, " --help'"); });
  return lines.empty() ? "it gave no reason" : Printable(Shorten(lines.back(), 600));
}

}  // namespace benchlane::agent
