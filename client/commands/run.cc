#include "client/commands/command.h"
#include "client/compare/outcome.h"
#include "client/link/submit.h"
#include "client/view/dry_run.h"

namespace benchlane::client {
namespace {

struct RunOptions {
  JobRequest job;
  FollowOptions follow{.single_log = true};
  bool dry_run = false;
  Gate gate = Gate::kNone;
};

absl::StatusOr<int> RunCommand(const RunOptions& options) {
  if (options.dry_run) {
    ASSIGN_OR_RETURN(const v1::JobDefinition definition, ReadDefinition(options.job));
    RETURN_IF_ERROR(CheckWithoutServer(options.job, definition, options.gate));
    ASSIGN_OR_RETURN(const std::string plan, RenderDryRun(definition, options.follow.format));
    return PrintAndSucceed(plan);
  }
  ASSIGN_OR_RETURN(auto submitted, SubmitJob(options.job, options.gate));
  const v1::Job& job = submitted.second;
  if (!options.follow.quiet)
    Say("job ", job.id(), " (", job.name(), "): ", Count(job.cases(), "case"));
  return FollowAndReport(submitted.first, job, options.follow, options.gate);
}

}  // namespace

void AddRun(CommandLine& line) {
  auto [command, options] =
      line.Add("run", "Submit a job, follow it and print its results", RunCommand);
  AddJobFlags(line, command, options.job);
  command.add_flag("--dry-run", options.dry_run, "Check the job and show what it would run");
  command.add_flag("-q,--quiet", options.follow.quiet, "Show no progress and no log");
  AddGateFlag(command, options.gate);
  AddFormatFlag(command, options.follow.format);
}

}  // namespace benchlane::client
