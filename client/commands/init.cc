#include "client/commands/command.h"
#include "client/init/project.h"
#include "lib/base/shell.h"

namespace benchlane::client {
namespace {

struct InitOptions {
  ProjectHints hints;
  std::string file = "job.yaml";
};

absl::StatusOr<int> InitCommand(const InitOptions& options) {
  const std::string& file = options.file;
  if (file.empty() || fs::path(file).has_parent_path())
    return Invalid("FILE is a name in the current folder, where the job's command starts");
  if (PathExists(file))
    return Invalid(file, " exists; name another file, as in: benchlane init new.yaml");
  ASSIGN_OR_RETURN(const FirstJob job, ProposeJob(options.hints));
  RETURN_IF_ERROR(ReadDefinition({.file = file, .text = job.text}).status());
  RETURN_IF_ERROR(ReplaceFile(file, job.text));
  for (const std::string& finding : job.findings) Say(finding);
  RETURN_IF_ERROR(Print(job.text));
  Say("wrote ", file, "; `benchlane run ", ShellQuoted(file),
      "` measures it, and with `--against main` says whether your edits made it slower");
  return 0;
}

}  // namespace

void AddInit(CommandLine& line) {
  auto added = line.Add("init", "Write a job file for the project in this folder", InitCommand);
  CLI::App& command = added.first;
  InitOptions& options = added.second;
  command.add_option("FILE", options.file, "The file to write")
      ->type_name("")
      ->capture_default_str();
  command
      .add_option("--log", options.hints.log,
                  "What the command printed once; by default the newest log here")
      ->type_name("FILE");
  command.footer("To name the command: benchlane init -- python3 train.py --epochs 1");
  command.callback([&line, &options] { options.hints.command = line.argv(); });
}

}  // namespace benchlane::client
