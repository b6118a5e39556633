#include <optional>

#include "client/commands/command.h"
#include "client/link/home.h"
#include "client/print/labels.h"

namespace benchlane::client {
namespace {

struct LocalOptions {
  std::optional<int> cpu_slots;
  Format format = Format::kTable;
};

absl::StatusOr<PrivateServer> FindPrivateServer() {
  ASSIGN_OR_RETURN(const Home home, FindHome());
  return PrivateServer(home.local);
}

absl::StatusOr<int> LocalStatusCommand(const LocalOptions& options) {
  ASSIGN_OR_RETURN(const PrivateServer own, FindPrivateServer());
  Listing listing{.table = {{"program", "state", "pid", "log"}}};
  for (const auto& [name, pid] :
       {std::pair("server", own.ServerPid()), std::pair("agent", own.AgentPid())}) {
    const char* state = pid == 0 ? "stopped" : "running";
    const std::string log = ToUtf8((own.folder() / absl::StrCat(name, ".log")).native());
    listing.records.push_back(
        {{"program", name}, {"state", state}, {"pid", IdJson(pid)}, {"log", log}});
    listing.table.rows.push_back({name, state, pid == 0 ? "" : absl::StrCat(pid), log});
  }
  return PrintAndSucceed(Render(listing, options.format));
}

absl::StatusOr<int> LocalStartCommand(const LocalOptions& options) {
  ASSIGN_OR_RETURN(const PrivateServer own, FindPrivateServer());
  std::vector<std::string> flags;
  if (options.cpu_slots) flags = {"--cpu-slots", absl::StrCat(*options.cpu_slots)};
  if (own.AgentPid() != 0 && !flags.empty()) {
    return Precondition("the private agent is running; use `benchlane local stop` first");
  }
  if (own.AgentPid() != 0 && own.ServerPid() != 0) Say("the private server and agent are running");
  RETURN_IF_ERROR(own.EnsureRunning(flags).status());
  return 0;
}

// Runs outlive their agent, so they are cancelled first. The newest first, lest it start in the
// place of an older one.
absl::Status CancelUnfinishedJobs(const PrivateServer& own) {
  ASSIGN_OR_RETURN(const rpc::Access access, own.EnsureRunning());
  ASSIGN_OR_RETURN(Session session, Session::Open(access));
  for (const v1::State state : {v1::STATE_QUEUED, v1::STATE_RUNNING}) {
    v1::ListJobsRequest request;
    request.set_state(state);
    std::vector<v1::Job> jobs;
    RETURN_IF_ERROR(
        session.ForEachPage(&Api::ListJobs, request, [&](const v1::ListJobsResponse& page) {
          jobs.insert(jobs.end(), page.jobs().begin(), page.jobs().end());
        }));
    for (const v1::Job& unfinished : jobs) {
      ASSIGN_OR_RETURN(const v1::Job job, CancelJob(session, unfinished.id()));
      Say(SummariseJob(job));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<int> LocalStopCommand(const LocalOptions&) {
  ASSIGN_OR_RETURN(const PrivateServer own, FindPrivateServer());
  if (own.ServerPid() == 0 && own.AgentPid() == 0) {
    Say("the private server is not running");
    return 0;
  }
  if (const absl::Status status = CancelUnfinishedJobs(own); !status.ok()) {
    Say("its jobs could not be cancelled, and may go on: ", status.message());
  }
  RETURN_IF_ERROR(own.Stop());
  Say("stopped the private server and agent; the history is kept");
  return 0;
}

}  // namespace

void AddLocal(CommandLine& line) {
  auto [local, options] =
      line.Add("local", "Look at, start or stop the private server and agent", LocalStatusCommand);
  AddFormatFlag(local, options.format);
  auto [status, status_options] =
      line.Add(local, "status", "Show whether they run", LocalStatusCommand);
  AddFormatFlag(status, status_options.format);
  auto [start, start_options] = line.Add(
      local, "start", "Start them; any command does when it needs them", LocalStartCommand);
  start
      .add_option("--cpu-slots", start_options.cpu_slots,
                  "How many CPU cases may run at once (default: 1)")
      ->check(CLI::Range(0, 256));
  line.Add(local, "stop", "Cancel their unfinished jobs and end them", LocalStopCommand);
}

}  // namespace benchlane::client
