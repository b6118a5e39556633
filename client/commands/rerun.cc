#include "client/commands/command.h"
#include "client/link/submit.h"
#include "client/link/verdicts.h"
#include "client/print/compare/differences.h"
#include "client/print/compare/outcome.h"
#include "client/print/compare/verdict_table.h"
#include "client/print/failures.h"
#include "client/print/job_id.h"

namespace benchlane::client {
namespace {

struct RerunOptions {
  std::string job;
  bool detach = false;
  FollowOptions follow{.single_log = true};
};

absl::Status PrintBesideOriginal(Session& session, const v1::Job& original, const v1::Job& job,
                                 Format format) {
  const absl::StatusOr<v1::Judgement> judgement = FetchUnpaired(session, original, job);
  if (absl::IsInvalidArgument(judgement.status())) {
    Say("it cannot be set against job ", original.id(), ": ", judgement.status().message());
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(judgement.status());
  if (judgement->rows().empty()) return absl::OkStatus();
  const Format style = format == Format::kMarkdown ? format : Format::kTable;
  RETURN_IF_ERROR(PrintBeside(RenderVerdicts(*judgement, style), format));
  return PrintBeside(RenderDifferences(*judgement, style), format);
}

absl::StatusOr<int> RerunCommand(const RerunOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job original, session.FindJob(options.job, /*own=*/true));
  ASSIGN_OR_RETURN(const v1::Job job, session.Call(&Api::Rerun, RequestAgain(session, original)));
  Mention("job ", job.id(), " runs job ", original.id(), " again");
  ASSIGN_OR_RETURN(const verdict::JobData data, FetchJudgedCases(session, job));
  if (const std::string& folder = data.cases()[0].spec().variants(0).workdir(); !folder.empty()) {
    Say("job ", original.id(), " ran in ", Printable(folder),
        " and kept no source, so this measures what that folder holds now");
  } else if (original.source().dirty()) {
    Say("job ", original.id(), " had uncommitted changes, so any code that it took from outside ",
        "its source is now today's");
  }
  const Format format = options.follow.format;
  if (options.detach) return PrintAndSucceed(RenderJobId(job, format));
  ASSIGN_OR_RETURN(const int code,
                   FollowAndReport(session, job, options.follow, v1::GATE_UNSPECIFIED));
  RETURN_IF_ERROR(PrintBesideOriginal(session, original, job, format));
  return code;
}

}  // namespace

void AddRerun(CommandLine& line) {
  auto [command, options] =
      line.Add("rerun", "Run an old job's source and spec again, and set it beside the original",
               RerunCommand);
  AddJobArgument(command, options.job)->required();
  command.add_flag("--detach", options.detach, "Print the new job's id, and do not wait");
  AddQuietFlag(command);
  AddFormatFlag(command, options.follow.format);
}

}  // namespace benchlane::client
