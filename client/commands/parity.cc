#include "client/commands/command.h"
#include "client/print/compare/parity_table.h"

namespace benchlane::client {
namespace {

struct ParityOptions {
  std::string job;
  ParityOverrides overrides;
  Format format = Format::kTable;
};

absl::StatusOr<int> ParityCommand(const ParityOptions& options) {
  for (const std::optional<double>& bound : {options.overrides.rtol, options.overrides.atol}) {
    if (bound && !(*bound >= 0 && *bound < 1e300))
      return Invalid("--rtol and --atol take a number, 0 or more");
  }
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job));
  if (job.variants() < 2)
    return Invalid("job ", job.id(), " has no variants to set against each other");
  ASSIGN_OR_RETURN(const JobData data, JobData::Fetch(session, job));
  ASSIGN_OR_RETURN(const std::vector<Match> matches, MatchVariants(data));
  ASSIGN_OR_RETURN(const ParityReport report,
                   ReportParity(session, matches, options.overrides, options.format));
  RETURN_IF_ERROR(Print(report.text));
  return report.exit_code;
}

}  // namespace

void AddParity(CommandLine& line) {
  auto [command, options] = line.Add(
      "parity", "Say whether a job's variants compute the same, step by step", ParityCommand);
  AddJobArgument(command, options.job);
  command.add_option("--metric", options.overrides.metric,
                     "Compare this metric in place of the job's choice");
  command.add_option("--rtol", options.overrides.rtol,
                     "The error allowed, as a share of the baseline's value");
  command.add_option("--atol", options.overrides.atol, "The error allowed on top of that");
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
