#include "client/commands/command.h"
#include "client/link/queries.h"
#include "client/print/compare/outcome.h"
#include "lib/verdict/question.h"

namespace benchlane::client {
namespace {

struct WaitOptions {
  std::string job;
  FollowOptions follow;
  v1::Gate gate = v1::GATE_UNSPECIFIED;
};

absl::StatusOr<int> WaitCommand(const WaitOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job));
  if (options.gate != v1::GATE_UNSPECIFIED) {
    ASSIGN_OR_RETURN(const std::vector<v1::Case> cases,
                     FetchCases(session, job.id(), /*unsuccessful=*/false, /*with_specs=*/true));
    for (const v1::Case& item : cases)
      RETURN_IF_ERROR(verdict::CheckGate(item.spec(), options.gate));
  }
  return FollowAndReport(session, job, options.follow, options.gate);
}

}  // namespace

void AddWait(CommandLine& line) {
  auto [command, options] =
      line.Add("wait", "Follow a job to its end and print its results", WaitCommand);
  AddJobArgument(command, options.job);
  command.add_flag("-q,--quiet", options.follow.quiet, "Show no progress");
  AddGateFlag(command, options.gate);
  AddFormatFlag(command, options.follow.format);
}

}  // namespace benchlane::client
