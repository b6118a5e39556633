#include "client/print/compare/outcome.h"

#include <algorithm>

#include "client/link/console.h"
#include "client/link/queries.h"
#include "client/print/compare/parity_table.h"
#include "client/print/compare/profile_diffs.h"
#include "client/print/compare/verdict_table.h"
#include "client/print/failures.h"
#include "client/print/labels.h"
#include "client/print/result_table.h"

namespace benchlane::client {
namespace {

// Of two exit codes, the one to give: a failure before a verdict.
int FirstExitCode(int a, int b) { return a == 1 || b == 1 ? 1 : std::max(a, b); }

absl::StatusOr<int> PrintVerdicts(Session& session, const v1::Job& job, Gate gate, Format format) {
  const Format style = format == Format::kMarkdown ? format : Format::kTable;
  ASSIGN_OR_RETURN(const JobData data, JobData::Fetch(session, job));
  ASSIGN_OR_RETURN(const std::vector<Match> matches, MatchVariants(data));
  if (HasNoVerdict(matches, {})) {
    RETURN_IF_ERROR(PrintOnlyProfileDiffs(session, matches, gate, format));
    return 0;
  }
  ASSIGN_OR_RETURN(const std::vector<VerdictRow> rows, JudgeMatches(matches, {.gate = gate}));
  ParityReport parity;
  if (CaseOf(matches.front()).spec().has_parity()) {
    ASSIGN_OR_RETURN(parity, ReportParity(session, matches, {}, style));
  }
  RETURN_IF_ERROR(PrintBeside(
      RenderHeadline(rows, parity.diverged, style) + RenderVerdicts(matches, rows, style), format));
  RETURN_IF_ERROR(PrintProfileDiffs(session, matches, rows, format));
  if (!parity.text.empty()) RETURN_IF_ERROR(PrintBeside(parity.text, format));
  ASSIGN_OR_RETURN(const int code, ExitCodeOf(rows, gate));
  if (code == 3) Say("the gate is closed: ", TallyVerdicts(rows));
  return FirstExitCode(code, parity.exit_code);
}

}  // namespace

absl::StatusOr<int> FollowAndReport(Session& session, const v1::Job& job,
                                    const FollowOptions& options, Gate gate) {
  ASSIGN_OR_RETURN(const Followed followed, FollowJob(session, job, options));
  const v1::Job& ended = followed.job;
  const Format format = options.format;
  // A pull request wants the verdicts, and no more.
  if (format != Format::kMarkdown || ended.variants() < 2) {
    v1::ListResultsRequest request;
    request.set_job_id(ended.id());
    ASSIGN_OR_RETURN(const std::vector<v1::Result> results, FetchResults(session, request));
    RETURN_IF_ERROR(Print(RenderResults(results, format)));
  }
  int code = ended.state() == v1::STATE_SUCCEEDED ? 0 : 1;
  if (ended.variants() > 1) {
    ASSIGN_OR_RETURN(const int judged, PrintVerdicts(session, ended, gate, format));
    code = FirstExitCode(code, judged);
  }
  if (ended.cases_failed() > 0) {
    ASSIGN_OR_RETURN(const std::vector<v1::Case> cases,
                     FetchCases(session, ended.id(), /*unsuccessful=*/true));
    RETURN_IF_ERROR(PrintFailures(cases, !followed.failure_shown, format));
  }
  Say(SummariseJob(ended));
  return code;
}

}  // namespace benchlane::client
