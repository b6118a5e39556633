#include "client/forge/herald.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "client/forge/comment.h"
#include "client/forge/forge.h"
#include "client/link/console.h"
#include "client/link/queries.h"
#include "client/link/verdicts.h"
#include "client/print/compare/profile_diffs.h"
#include "lib/base/hash.h"
#include "lib/source/git.h"

namespace benchlane::client {
namespace {

// A CI checks out a merge of the pull request, but its page shows the statuses of its head. The
// head gets that of no other commit.
std::string CommitForStatus(const v1::Job& job, const std::string& head) {
  const std::string& commit = job.source().commit();
  if (!source::IsCommitHash(commit) || job.source().dirty()) return "";
  if (commit == head || !source::IsCommitHash(head)) return commit;
  const std::vector<std::string> parents =
      source::GitRunner(".", absl::Minutes(1)).ParentsOf(commit);
  return parents.size() > 1 && std::ranges::count(parents, head) > 0 ? head : commit;
}

absl::StatusOr<JobAccount> FetchAccount(Session& session, int64_t job_id, v1::Gate gate) {
  JobAccount account;
  ASSIGN_OR_RETURN(account.job, session.FindJob(absl::StrCat(job_id)));
  ASSIGN_OR_RETURN(account.judgement, FetchOwnVerdict(session, account.job, gate));
  ASSIGN_OR_RETURN(account.unsuccessful, FetchCases(session, job_id, /*unsuccessful=*/true));
  ASSIGN_OR_RETURN(account.profile_diffs,
                   BriefProfileDiffs(session, account.judgement, Format::kTable));
  if (account.judgement.rows().empty()) {
    v1::ListResultsRequest request;
    request.set_job_id(job_id);
    ASSIGN_OR_RETURN(account.results, FetchResults(session, request));
  }
  return account;
}

// A gate that the job was submitted with counts, though the command may not exit by it.
CheckState StateOf(int exit_code, const v1::Judgement& judgement) {
  const v1::GateResult::Outcome gate = judgement.gate().outcome();
  if (exit_code == 3 || gate == v1::GateResult::OUTCOME_CLOSED) return CheckState::kFailed;
  return exit_code == 0 && (!judgement.has_gate() || gate == v1::GateResult::OUTCOME_OPEN)
             ? CheckState::kPassed
             : CheckState::kUnknown;
}

}  // namespace

absl::StatusOr<std::optional<PullRequest>> PullRequestToTell(bool wanted) {
  if (!wanted) return std::nullopt;
  const absl::StatusOr<PullRequest> pull = FindPullRequest(CurrentEnvironment());
  if (pull.ok()) {
    // A private server and its runs get this process's variables, and the runs are the code under
    // review.
    for (const auto& [name, value] : CurrentEnvironment()) {
      if (absl::StripAsciiWhitespace(value) == pull->token) unsetenv(name.c_str());
    }
    return *pull;
  }
  if (!absl::IsNotFound(pull.status())) return pull.status();
  Say("there will be no comment, since ", pull.status().message());
  return std::nullopt;
}

absl::StatusOr<int> TellPullRequest(const std::optional<PullRequest>& pull, Session& session,
                                    const v1::Job& job, v1::Gate gate,
                                    absl::FunctionRef<absl::StatusOr<int>()> follow) {
  if (!pull) return follow();
  Forge forge(*pull);
  const std::string commit = CommitForStatus(job, pull->head);
  if (commit.empty())
    Say("there will be no status, since the job ",
        job.source().dirty() ? "has changes that are not committed" : "is of no commit");
  const auto set_status = [&](CheckState state, const std::string& text) {
    if (commit.empty()) return absl::OkStatus();
    return forge.SetStatus(commit, "benchlane/" + Shorten(job.name(), 200), state, text);
  };
  set_status(CheckState::kPending, absl::StrCat("job ", job.id(), " is running")).IgnoreError();

  absl::StatusOr<int> code = follow();
  const absl::StatusOr<JobAccount> account = FetchAccount(session, job.id(), gate);
  absl::Status commented = account.status();
  if (account.ok()) {
    commented = forge.KeepComment("<!-- benchlane:" + Sha256Hex(job.name()).substr(0, 16) + " -->",
                                  RenderComment(*account, commit));
  }
  const absl::Status marked =
      account.ok() ? set_status(StateOf(code.value_or(2), account->judgement), HeadlineOf(*account))
                   : set_status(CheckState::kUnknown, "benchlane's server gave no verdict");
  if (!commented.ok()) Say("warning: the comment was not written: ", commented.message());
  if (!marked.ok()) Say("warning: the commit's status was not set: ", marked.message());
  return code;
}

}  // namespace benchlane::client
