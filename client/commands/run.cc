#include "client/commands/command.h"
#include "client/forge/herald.h"
#include "client/link/submit.h"
#include "client/print/compare/outcome.h"
#include "client/print/dry_run.h"
#include "client/print/source_files.h"

namespace benchlane::client {
namespace {

struct RunOptions {
  JobRequest job;
  FollowOptions follow{.single_log = true};
  bool dry_run = false;
  bool files = false;
  bool comment = false;
  v1::Gate gate = v1::GATE_UNSPECIFIED;
};

absl::StatusOr<int> DryRun(const RunOptions& options) {
  const Format format = options.follow.format;
  ASSIGN_OR_RETURN(const v1::JobDefinition definition, ReadDefinition(options.job));
  RETURN_IF_ERROR(CheckWithoutServer(options.job, definition, options.gate));
  if (!options.files) {
    ASSIGN_OR_RETURN(const std::string plan, RenderDryRun(definition, format));
    return PrintAndSucceed(plan);
  }
  ASSIGN_OR_RETURN(const std::optional<source::Snapshot> source,
                   PreviewSource(options.job, definition));
  RETURN_IF_ERROR(Print(RenderSourceFiles(source.value_or(source::Snapshot()), format)));
  Say(source ? SummariseSource(*source) : "no file would travel: the job ships no folder");
  return 0;
}

absl::StatusOr<int> RunCommand(const RunOptions& options) {
  if (options.dry_run) return DryRun(options);
  ASSIGN_OR_RETURN(const auto pull, PullRequestToTell(options.comment));
  ASSIGN_OR_RETURN(auto submitted, SubmitJob(options.job, options.gate));
  const v1::Job& job = submitted.second;
  Mention("job ", job.id(), " (", job.name(), "): ", Count(job.cases(), "case"));
  return TellPullRequest(pull, submitted.first, job, options.gate, [&] {
    return FollowAndReport(submitted.first, job, options.follow, options.gate);
  });
}

}  // namespace

void AddRun(CommandLine& line) {
  auto [command, options] =
      line.Add("run", "Submit a job, follow it and print its results", RunCommand);
  AddJobFlags(line, command, options.job);
  CLI::Option* dry_run =
      command.add_flag("--dry-run", options.dry_run, "Check the job and show what it would run");
  command
      .add_flag("--files", options.files, "List instead what would travel, and what stays behind")
      ->needs(dry_run);
  AddQuietFlag(command);
  AddGateFlag(command, options.gate);
  AddCommentFlag(command, options.comment);
  AddFormatFlag(command, options.follow.format);
}

}  // namespace benchlane::client
