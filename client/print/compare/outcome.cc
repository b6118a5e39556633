#include "client/print/compare/outcome.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "client/link/console.h"
#include "client/link/queries.h"
#include "client/link/verdicts.h"
#include "client/print/compare/answer.h"
#include "client/print/compare/parity_table.h"
#include "client/print/compare/profile_diffs.h"
#include "client/print/compare/verdict_table.h"
#include "client/print/failures.h"
#include "client/print/labels.h"
#include "client/print/result_table.h"
#include "client/print/sweeps/sweep_table.h"
#include "client/print/terminal.h"
#include "lib/metrics/doubts.h"

namespace benchlane::client {
namespace {

// Of two exit codes, the one to give: a failure before a verdict, and that before the lack of one.
int FirstExitCode(int a, int b) { return a == 0 || b == 0 ? a + b : std::min(a, b); }

absl::Status PrintEnding(Session& session, const Followed& followed, Format format) {
  if (followed.job.cases_failed() > 0) {
    ASSIGN_OR_RETURN(const std::vector<v1::Case> cases,
                     FetchCases(session, followed.job.id(), /*unsuccessful=*/true));
    RETURN_IF_ERROR(PrintFailures(cases, !followed.failure_shown, format));
  }
  if (followed.job.state() != v1::STATE_SUCCEEDED || !quiet) Say(SummariseJob(followed.job));
  return absl::OkStatus();
}

// People get a suite's headline metrics, and hear of each benchmark that failed.
absl::Status PrintResultsOfRun(std::vector<v1::Result> results, const v1::Job& job, Format format) {
  int64_t failed = 0;
  std::set<std::string> hidden;
  std::erase_if(results, [&](const v1::Result& result) {
    const v1::Doubt* mishap = metrics::MishapAmong(result.doubts());
    failed += mishap != nullptr && mishap->kind() == v1::Doubt::KIND_FAILED;
    const bool hides =
        IsForPeople(format) && result.incidental() && !result.labels().empty() && mishap == nullptr;
    if (hides) hidden.insert(result.metric());
    return hides;
  });
  const size_t most = format == Format::kTable ? RowsThatFit() : SIZE_MAX;
  RETURN_IF_ERROR(Print(RenderResults(results, format, most)));
  if (results.size() > most)
    Say("`benchlane results ", job.id(), "` has the other ",
        Count(static_cast<int64_t>(results.size() - most), "row"));
  if (!hidden.empty())
    Mention("`benchlane results ", job.id(), "` also shows ", absl::StrJoin(hidden, ", "));
  if (failed > 0) Say(Count(failed, "benchmark"), " failed");
  return absl::OkStatus();
}

// `sweeps` has curves only for people.
absl::StatusOr<int> PrintJudgement(Session& session, const v1::Judgement& judgement,
                                   const Sweeps& sweeps, bool gated, Format format) {
  const Format style = format == Format::kMarkdown ? format : Format::kTable;
  SayRemarks(judgement);
  if (!judgement.rows().empty()) {
    RETURN_IF_ERROR(PrintBeside(sweeps.curves.empty()
                                    ? RenderVerdicts(judgement, style, /*all=*/false, RowsThatFit())
                                    : RenderSweeps(sweeps, judgement, style),
                                format));
  }
  RETURN_IF_ERROR(PrintProfileDiffs(session, judgement, format));
  if (!judgement.parity().empty())
    RETURN_IF_ERROR(PrintBeside(RenderParity(judgement, style), format));
  ASSIGN_OR_RETURN(const int code, Conclude(judgement, gated, format));
  return FirstExitCode(code, ExitCodeOfParity(judgement, /*as_printed=*/true));
}

}  // namespace

absl::StatusOr<int> Conclude(const v1::Judgement& judgement, bool gated, Format format) {
  using Gate = v1::GateResult;
  const Gate::Outcome outcome = judgement.gate().outcome();
  const bool unable = gated && outcome == Gate::OUTCOME_UNABLE;
  if (judgement.rows().empty()) Say("no verdict, since `repeat` is 0");
  if (outcome == Gate::OUTCOME_OPEN) {
    Mention(DescribeGate(judgement.gate()));
  } else if (judgement.has_gate() && !unable) {
    Say(DescribeGate(judgement.gate()));
  }
  if (!judgement.rows().empty() && format == Format::kTable)
    RETURN_IF_ERROR(PrintBeside(RenderLine("answer: " + AnswerOf(judgement), format), format));
  if (unable) return Invalid(judgement.gate().reason());
  if (gated && outcome == Gate::OUTCOME_UNSURE) return 5;
  if (gated) return outcome == Gate::OUTCOME_OPEN ? 0 : outcome == Gate::OUTCOME_CLOSED ? 3 : 1;
  return std::ranges::any_of(judgement.rows(),
                             [](const v1::VerdictRow& row) {
                               return row.verdict() == v1::VERDICT_FAILED ||
                                      row.verdict() == v1::VERDICT_NEWLY_FAILED ||
                                      row.verdict() == v1::VERDICT_CANCELLED;
                             })
             ? 1
             : 0;
}

absl::StatusOr<int> FollowAndReport(Session& session, const v1::Job& job,
                                    const FollowOptions& options, v1::Gate gate,
                                    bool heed_own_gate) {
  ASSIGN_OR_RETURN(const Followed followed, FollowJob(session, job, options));
  const v1::Job& ended = followed.job;
  const Format format = options.format;
  ASSIGN_OR_RETURN(const v1::Judgement judgement, FetchOwnVerdict(session, ended, gate));
  Sweeps sweeps;
  // Whoever asked for a comparison wants its answer, and not under every other metric.
  if (!IsForPeople(format) || judgement.rows().empty()) {
    v1::ListResultsRequest request;
    request.set_job_id(ended.id());
    ASSIGN_OR_RETURN(std::vector<v1::Result> results, FetchResults(session, request));
    if (IsForPeople(format) && std::ranges::any_of(results, [](const v1::Result& result) {
          return !result.labels().empty();
        })) {
      ASSIGN_OR_RETURN(sweeps, FetchSweeps(session, ended.id()));
    }
    RETURN_IF_ERROR(sweeps.curves.empty() ? PrintResultsOfRun(std::move(results), ended, format)
                                          : Print(RenderSweeps(sweeps, judgement, format)));
  } else if (ended.parent_id() == 0) {
    // The verdict on a retry or an extension covers more than its own results.
    ASSIGN_OR_RETURN(sweeps, FetchSweeps(session, ended.id(), judgement));
  }
  int code = ended.state() == v1::STATE_SUCCEEDED ? 0 : 1;
  const bool ends_in_answer = code == 0 && !judgement.rows().empty();
  if (ends_in_answer) RETURN_IF_ERROR(PrintEnding(session, followed, format));
  if (ended.variants() > 1) {
    const bool gated = gate != v1::GATE_UNSPECIFIED || (heed_own_gate && judgement.has_gate());
    ASSIGN_OR_RETURN(const int judged, PrintJudgement(session, judgement, sweeps, gated, format));
    code = FirstExitCode(code, judged);
  }
  if (!ends_in_answer) RETURN_IF_ERROR(PrintEnding(session, followed, format));
  return code;
}

}  // namespace benchlane::client
