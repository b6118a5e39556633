#include <optional>

#include "client/commands/command.h"
#include "client/link/submit.h"
#include "client/link/verdicts.h"
#include "client/print/compare/outcome.h"
#include "client/print/job_id.h"
#include "lib/spec/limits.h"

namespace benchlane::client {
namespace {

struct ExtendOptions {
  std::string job;
  int pairs = 0;
  std::optional<std::string> budget;
  bool detach = false;
  v1::Gate gate = v1::GATE_UNSPECIFIED;
  FollowOptions follow;
};

absl::StatusOr<int> ExtendCommand(const ExtendOptions& options) {
  const absl::StatusOr<absl::Duration> budget = ParseSpan(options.budget.value_or("1s"));
  if (!budget.ok() || *budget < absl::Milliseconds(1)) {
    return Invalid("--budget takes a time such as 30s or 2m");
  }
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job parent, session.FindJob(options.job, /*own=*/true));
  v1::RetryRequest request = RequestAgain(session, parent);
  request.set_pairs(options.pairs);
  if (options.budget) request.set_budget_ms(absl::ToInt64Milliseconds(*budget));
  ASSIGN_OR_RETURN(const v1::Job job, session.Call(&Api::Extend, request));
  Mention("job ", job.id(), " adds pairs to ", Count(job.cases(), "case"), " of job ",
          job.parent_id());
  if (options.detach) return PrintAndSucceed(RenderJobId(job, options.follow.format));
  return FollowAndReport(session, job, options.follow, options.gate, /*heed_own_gate=*/true);
}

}  // namespace

void AddExtend(CommandLine& line) {
  auto [command, options] =
      line.Add("extend", "Add pairs to a finished comparison, and judge it again", ExtendCommand);
  AddJobArgument(command, options.job);
  CLI::Option* pairs = command.add_option("--repeat", options.pairs, "Add exactly this many pairs")
                           ->check(CLI::Range(1, spec::kMaxRepeat).description(""))
                           ->type_name("N");
  command
      .add_option("--budget", options.budget, "How long it may go on with each case, such as 2m")
      ->type_name("DURATION")
      ->excludes(pairs);
  command.add_flag("--detach", options.detach, "Print the new job's id, and do not wait");
  AddQuietFlag(command);
  AddGateFlag(command, options.gate);
  AddFormatFlag(command, options.follow.format);
}

}  // namespace benchlane::client
