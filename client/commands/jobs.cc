#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "client/commands/command.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "lib/rpc/names.h"

namespace benchlane::client {
namespace {

struct JobsOptions {
  std::string name;
  std::string user;
  std::string state;
  int limit = 50;
  bool all = false;
  Format format = Format::kTable;
};

std::vector<std::string> JobRow(const v1::Job& job) {
  const bool stopping = job.cancelling() && job.finished_at_ms() == 0;
  const bool imported = job.origin_kind() == v1::ORIGIN_IMPORT;
  return {absl::StrCat(job.id()),
          job.name(),
          absl::StrJoin(job.tags(), ","),
          imported   ? (job.finished_at_ms() == 0 ? "importing" : "imported")
          : stopping ? "cancelling"
                     : rpc::NameOf(job.state()),
          imported ? "" : absl::StrCat(job.cases_succeeded(), "/", job.cases()),
          job.cases_failed() == 0 ? "" : absl::StrCat(job.cases_failed()),
          job.user(),
          FormatCommit(job.source().commit(), job.source().dirty()),
          FormatTime(job.created_at_ms()),
          imported ? "" : FormatElapsed(job.started_at_ms(), job.finished_at_ms())};
}

absl::StatusOr<int> JobsCommand(const JobsOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  v1::ListJobsRequest request;
  request.set_name(ToUtf8(options.name));
  request.set_user(ToUtf8(options.user));
  if (v1::State state{}; v1::State_Parse("STATE_" + absl::AsciiStrToUpper(options.state), &state)) {
    request.set_state(state);
  }
  // One more than is shown tells whether there are more.
  if (!options.all) request.set_limit(std::min(options.limit, 1000) + 1);
  Listing listing{.example = JobJson({}),
                  .table = {{"job", "name", "tags", "state", "succeeded", "failed", "user",
                             "commit", "submitted", "took"}}};
  bool more = false;
  do {
    ASSIGN_OR_RETURN(const v1::ListJobsResponse page, session.Call(&Api::ListJobs, request));
    for (const v1::Job& job : page.jobs()) {
      more = !options.all && std::ssize(listing.records) == options.limit;
      if (more) break;
      listing.records.push_back(JobJson(job));
      listing.table.rows.push_back(JobRow(job));
    }
    request.set_after(page.next());
  } while (request.after() != 0 && !more);
  RETURN_IF_ERROR(Print(Render(listing, options.format)));
  if (more) Say("these are the newest ", options.limit, "; --all lists every job");
  if (listing.records.empty() && IsForPeople(options.format)) {
    Say("no jobs found; `benchlane run -- COMMAND` makes one");
  }
  return 0;
}

}  // namespace

void AddJobs(CommandLine& line) {
  auto [command, options] = line.Add("jobs", "List jobs, newest first", JobsCommand);
  command.add_option("--name", options.name, "Only jobs of this name");
  command.add_option("--user", options.user, "Only this user's jobs");
  command.add_option("--state", options.state, "Only those in this state")
      ->check(CLI::IsMember({"queued", "running", "succeeded", "failed", "cancelled"}));
  command.add_option("--limit", options.limit, "The most to list")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  command.add_flag("--all", options.all, "List them all");
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
