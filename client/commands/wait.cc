#include "client/commands/command.h"
#include "client/forge/herald.h"
#include "client/link/queries.h"
#include "client/link/verdicts.h"
#include "client/print/compare/answer.h"
#include "client/print/compare/outcome.h"
#include "client/print/compare/verdict_table.h"
#include "client/print/labels.h"
#include "client/print/progress.h"
#include "lib/rpc/names.h"
#include "lib/verdict/question.h"

namespace benchlane::client {
namespace {

struct WaitOptions {
  std::string job;
  FollowOptions follow;
  bool comment = false;
  bool events = false;
  v1::Gate gate = v1::GATE_UNSPECIFIED;
};

absl::StatusOr<int> PrintEvents(Session& session, int64_t job_id) {
  Json before;
  const auto print = [&](const v1::JobProgress& progress, const v1::Judgement& judgement) {
    const std::string stall = WhyStalled(progress);
    const Json event = {
        {"state", rpc::NameOf(progress.job().state())},
        {"share", FractionDone(progress)},
        {"text", SummariseJob(progress.job()) + (stall.empty() ? "" : "; " + stall)},
        {"answer", judgement.rows().empty() ? Json() : Json(AnswerOf(judgement))},
        {"gate", TextJson(NameOutcome(judgement.gate()))}};
    if (std::exchange(before, event) == event) return absl::OkStatus();
    return Print(event.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n");
  };
  session.NeverGiveUp();
  v1::JobProgress last;
  ASSIGN_OR_RETURN(
      *last.mutable_job(), WatchJob(session, job_id, [&](const v1::JobProgress& progress) {
        return progress.job().finished_at_ms() == 0 ? print(progress, {}) : absl::OkStatus();
      }));
  ASSIGN_OR_RETURN(const v1::Judgement judgement, FetchOwnVerdict(session, last.job()));
  RETURN_IF_ERROR(print(last, judgement));
  return last.job().state() == v1::STATE_SUCCEEDED ? 0 : 1;
}

absl::StatusOr<int> WaitCommand(const WaitOptions& options) {
  ASSIGN_OR_RETURN(const auto pull, PullRequestToTell(options.comment));
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job));
  if (options.events) return PrintEvents(session, job.id());
  if (options.gate != v1::GATE_UNSPECIFIED) {
    ASSIGN_OR_RETURN(const std::vector<v1::Case> cases,
                     FetchCases(session, job.id(), /*unsuccessful=*/false, /*with_specs=*/true));
    for (const v1::Case& item : cases)
      RETURN_IF_ERROR(verdict::CheckGate(item.spec(), options.gate));
  }
  return TellPullRequest(pull, session, job, options.gate, [&] {
    return FollowAndReport(session, job, options.follow, options.gate);
  });
}

}  // namespace

void AddWait(CommandLine& line) {
  auto [command, options] =
      line.Add("wait", "Follow a job to its end and print its results", WaitCommand);
  AddJobArgument(command, options.job);
  AddQuietFlag(command);
  AddGateFlag(command, options.gate);
  AddCommentFlag(command, options.comment);
  AddFormatFlag(command, options.follow.format);
  command
      .add_flag("--events", options.events,
                "Print instead a line of JSON whenever the job moves on")
      ->excludes("--gate", "--comment", "--format");
}

}  // namespace benchlane::client
