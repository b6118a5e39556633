#include "client/commands/command.h"
#include "client/link/verdicts.h"
#include "client/print/compare/parity_table.h"

namespace benchlane::client {
namespace {

struct ParityOptions {
  std::string job;
  std::string metric;
  std::optional<double> rtol;
  std::optional<double> atol;
  Format format = Format::kTable;
};

absl::StatusOr<int> ParityCommand(const ParityOptions& options) {
  v1::GetParityRequest request;
  request.set_metric(ToUtf8(options.metric));
  if (options.rtol) request.set_rtol(*options.rtol);
  if (options.atol) request.set_atol(*options.atol);
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job));
  request.set_job_id(job.id());
  ASSIGN_OR_RETURN(const v1::Judgement judgement, FetchParity(session, request));
  SayRemarks(judgement);
  RETURN_IF_ERROR(Print(RenderParity(judgement, options.format)));
  return ExitCodeOfParity(judgement);
}

}  // namespace

void AddParity(CommandLine& line) {
  auto [command, options] = line.Add(
      "parity", "Say whether a job's variants compute the same, step by step", ParityCommand);
  AddJobArgument(command, options.job);
  command.add_option("--metric", options.metric,
                     "Compare this metric in place of the job's choice");
  command.add_option("--rtol", options.rtol,
                     "The error allowed, as a share of the baseline's value");
  command.add_option("--atol", options.atol, "The error allowed on top of that");
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
