#include "client/commands/command.h"
#include "client/view/follow.h"

namespace benchlane::client {
namespace {

struct WaitOptions {
  std::string job;
  FollowOptions follow;
};

absl::StatusOr<int> WaitCommand(const WaitOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job));
  return FollowJob(session, job, options.follow);
}

}  // namespace

void AddWait(CommandLine& line) {
  auto [command, options] =
      line.Add("wait", "Follow a job to its end and print its results", WaitCommand);
  AddJobArgument(command, options.job);
  command.add_flag("-q,--quiet", options.follow.quiet, "Show no progress");
  AddFormatFlag(command, options.follow.format);
}

}  // namespace benchlane::client
