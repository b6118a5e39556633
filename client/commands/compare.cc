#include <algorithm>

#include "client/commands/command.h"
#include "client/layouts/overhead.h"
#include "client/print/compare/differences.h"
#include "client/print/compare/profile_diffs.h"
#include "client/print/compare/verdict_table.h"
#include "client/print/failures.h"
#include "client/print/labels.h"
#include "lib/spec/comparison.h"

namespace benchlane::client {
namespace {

struct CompareOptions {
  std::string job;
  std::string second_job;
  std::string across;
  std::string layout;
  std::string tolerance;
  Judging judging;
  Format format = Format::kTable;
};

absl::StatusOr<Judging> ReadJudging(const CompareOptions& options) {
  Judging judging = options.judging;
  if (options.tolerance.empty()) return judging;
  judging.tolerance = spec::ParseTolerance(options.tolerance);
  if (!judging.tolerance) {
    return Invalid("--tolerance takes a share such as 2% or 0.02, not ", Quoted(options.tolerance));
  }
  return judging;
}

absl::StatusOr<JobData> FetchJobData(Session& session, const std::string& which) {
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(which));
  if (job.finished_at_ms() == 0) Say(SummariseJob(job));
  return JobData::Fetch(session, job);
}

absl::Status PrintOverhead(const std::vector<VerdictRow>& rows) {
  ASSIGN_OR_RETURN(const std::vector<metrics::OverheadRow> table, OverheadOfJob(rows));
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].none) Say(table[i].model, " has no result: ", rows[i].none->reason);
  }
  return Print(RenderOverhead(table));
}

absl::StatusOr<int> CompareCommand(const CompareOptions& options) {
  ASSIGN_OR_RETURN(const Judging judging, ReadJudging(options));
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const JobData first, FetchJobData(session, options.job));
  std::optional<JobData> second;
  if (!options.second_job.empty()) {
    ASSIGN_OR_RETURN(second, FetchJobData(session, options.second_job));
  }
  ASSIGN_OR_RETURN(const std::vector<Match> matches, second ? MatchJobs(first, *second)
                                                     : options.across.empty()
                                                         ? MatchVariants(first)
                                                         : MatchAcross(first, options.across));
  if (IsForPeople(options.format) && options.layout.empty() && HasNoVerdict(matches, judging)) {
    RETURN_IF_ERROR(PrintOnlyProfileDiffs(session, matches, judging.gate, options.format));
    return 0;
  }
  ASSIGN_OR_RETURN(const std::vector<VerdictRow> rows, JudgeMatches(matches, judging));
  const Format format = options.layout.empty() ? options.format : Format::kCsv;
  RETURN_IF_ERROR(options.layout.empty() ? Print(RenderHeadline(rows, 0, format) +
                                                 RenderVerdicts(matches, rows, format))
                                         : PrintOverhead(rows));
  if (IsForPeople(format)) RETURN_IF_ERROR(PrintProfileDiffs(session, matches, rows, format));
  if (!IsForPeople(format) && rows.front().by_default)
    Say("judged by wall_time, since no metric has `better`");
  if (!matches.front().paired) {
    ASSIGN_OR_RETURN(
        const std::string differences,
        RenderDifferences(session, matches, format == Format::kMarkdown ? format : Format::kTable));
    RETURN_IF_ERROR(PrintBeside(differences, format));
  }
  const auto has_no_result = [](const VerdictRow& row) { return row.none.has_value(); };
  if (!options.layout.empty() && std::ranges::any_of(rows, has_no_result)) return 1;
  ASSIGN_OR_RETURN(const int code, ExitCodeOf(rows, judging.gate));
  if (code == 3) Say("the gate is closed: ", TallyVerdicts(rows));
  return code;
}

}  // namespace

void AddCompare(CommandLine& line) {
  auto [command, options] = line.Add(
      "compare", "Say whether a variant, another job or a value of an axis is better or worse",
      CompareCommand);
  AddJobArgument(command, options.job);
  CLI::Option* second =
      command.add_option("JOB2", options.second_job, "A job to set against JOB, unpaired")
          ->type_name("");
  command
      .add_option("--across", options.across, "Set this axis's values against its first, unpaired")
      ->type_name("AXIS")
      ->excludes(second);
  command.add_option("--metric", options.judging.metric,
                     "Judge this metric in place of the job's choice");
  command.add_option("--tolerance", options.tolerance,
                     "The largest change that counts as none, such as 2%");
  AddGateFlag(command, options.judging.gate);
  command
      .add_option("--layout", options.layout,
                  "Write the CSV file of TorchBench's filter_overhead.py")
      ->check(CLI::IsMember({"overhead"}));
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
