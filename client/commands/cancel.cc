#include "client/commands/command.h"
#include "client/print/labels.h"

namespace benchlane::client {
namespace {

struct CancelOptions {
  std::string job;
};

absl::StatusOr<int> CancelCommand(const CancelOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job before, session.FindJob(options.job, /*own=*/true));
  ASSIGN_OR_RETURN(const v1::Job job, CancelJob(session, before.id()));
  Say(before.finished_at_ms() == 0 ? "" : "nothing to cancel: ", SummariseJob(job),
      job.finished_at_ms() == 0
          ? "; it ends when its runs have, and `benchlane status` says why they have not"
          : "");
  return 0;
}

}  // namespace

void AddCancel(CommandLine& line) {
  auto [command, options] =
      line.Add("cancel", "End a job; its finished cases keep their results", CancelCommand);
  AddJobArgument(command, options.job)->required();
}

}  // namespace benchlane::client
