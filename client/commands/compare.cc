#include <algorithm>

#include "client/commands/command.h"
#include "client/layouts/overhead.h"
#include "client/link/verdicts.h"
#include "client/print/compare/differences.h"
#include "client/print/compare/outcome.h"
#include "client/print/compare/parity_table.h"
#include "client/print/compare/profile_diffs.h"
#include "client/print/compare/verdict_table.h"
#include "client/print/failures.h"
#include "client/print/labels.h"
#include "lib/spec/comparison.h"
#include "lib/verdict/order.h"

namespace benchlane::client {
namespace {

struct CompareOptions {
  std::string job;
  std::string second_job;
  std::string across;
  std::string layout;
  std::string tolerance;
  std::vector<std::string> metrics;
  v1::Gate gate = v1::GATE_UNSPECIFIED;
  bool all = false;
  Format format = Format::kTable;
};

absl::StatusOr<int64_t> FindJobToCompare(Session& session, const std::string& which) {
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(which));
  if (job.finished_at_ms() == 0) Say(SummariseJob(job));
  return job.id();
}

// Returns whether every model has a result.
absl::StatusOr<bool> PrintOverhead(Session& session, int64_t job_id,
                                   const v1::Judgement& judgement) {
  v1::ListCasesRequest request;
  request.set_job_id(job_id);
  request.set_with_specs(true);
  ASSIGN_OR_RETURN(const v1::ListCasesResponse page, session.Call(&Api::ListCases, request));
  const bool has_matrix = !page.cases().empty() && !page.cases(0).spec().positions().empty();
  ASSIGN_OR_RETURN(const std::vector<metrics::OverheadRow> table,
                   OverheadOfJob(judgement, has_matrix));
  for (int i = 0; i < judgement.rows_size(); ++i) {
    if (!judgement.rows(i).has_ratio())
      Say(table[i].model, " has no result: ", judgement.rows(i).reason());
  }
  RETURN_IF_ERROR(Print(RenderOverhead(table)));
  return std::ranges::all_of(judgement.rows(), &v1::VerdictRow::has_ratio);
}

absl::StatusOr<int> PrintComparison(Session& session, const v1::GetVerdictRequest& request,
                                    const CompareOptions& options) {
  ASSIGN_OR_RETURN(v1::Judgement judgement, FetchVerdict(session, request));
  SayRemarks(judgement);
  const bool gated = options.gate != v1::GATE_UNSPECIFIED;
  const Format format = options.layout.empty() ? options.format : Format::kCsv;
  const Format style = format == Format::kMarkdown ? format : Format::kTable;
  if (judgement.rows().empty()) {
    if (!IsForPeople(format)) {
      RETURN_IF_ERROR(Print(Render({.example = VerdictJson({}, {})}, format)));
      Say("no verdict, since `repeat` is 0");
      return 1;
    }
    RETURN_IF_ERROR(PrintProfileDiffs(session, judgement, format));
    return Conclude(judgement, gated, format);
  }
  bool whole = true;
  if (options.layout.empty()) {
    RETURN_IF_ERROR(Print(RenderVerdicts(judgement, format, options.all)));
  } else {
    const std::vector<v1::VerdictRow> first =
        verdict::RowsOfFirstMetric({judgement.rows().begin(), judgement.rows().end()});
    judgement.mutable_rows()->Assign(first.begin(), first.end());
    ASSIGN_OR_RETURN(whole, PrintOverhead(session, request.job_id(), judgement));
  }
  if (IsForPeople(format)) {
    RETURN_IF_ERROR(PrintProfileDiffs(session, judgement, format));
  } else if (judgement.rows(0).by_default()) {
    Say("judged by wall_time, since no metric has `better`");
  }
  if (ExitCodeOfParity(judgement) == 3)
    RETURN_IF_ERROR(PrintBeside(RenderParity(judgement, style), format));
  if (!judgement.rows(0).pairing().paired())
    RETURN_IF_ERROR(PrintBeside(RenderDifferences(judgement, style), format));
  return whole ? Conclude(judgement, gated, format) : 1;
}

absl::StatusOr<int> CompareCommand(const CompareOptions& options) {
  v1::GetVerdictRequest request;
  request.set_gate(options.gate);
  request.set_without_parity(true);
  for (const std::string& metric : options.metrics) request.add_metrics(ToUtf8(metric));
  if (!options.tolerance.empty()) {
    const std::optional<double> share = spec::ParseTolerance(options.tolerance);
    if (!share)
      return Invalid("--tolerance takes a share such as 2% or 0.02, not ",
                     Quoted(options.tolerance));
    request.set_tolerance(*share);
  }
  if (!options.across.empty()) request.set_across(ToUtf8(options.across));
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(int64_t job_id, FindJobToCompare(session, options.job));
  if (!options.second_job.empty()) {
    request.set_baseline_job_id(job_id);
    ASSIGN_OR_RETURN(job_id, FindJobToCompare(session, options.second_job));
  }
  request.set_job_id(job_id);
  return PrintComparison(session, request, options);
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
  command
      .add_option("--metric", options.metrics,
                  "Judge this metric or glob in place of the job's choice; may be repeated")
      ->allow_extra_args(false);
  command.add_option("--tolerance", options.tolerance,
                     "The largest change that counts as none, such as 2%");
  command.add_flag("--all", options.all,
                   "List every benchmark of a suite, not only those that moved");
  AddGateFlag(command, options.gate);
  command
      .add_option("--layout", options.layout,
                  "Write the CSV file of TorchBench's filter_overhead.py")
      ->check(CLI::IsMember({"overhead"}));
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
