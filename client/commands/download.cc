#include "client/commands/command.h"
#include "client/link/queries.h"
#include "client/link/saved_file.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"

namespace benchlane::client {
namespace {

struct DownloadOptions {
  std::string job;
  std::string out;
  int64_t run = 0;
};

Json CommandJson(const v1::Command& command) {
  Json env = Json::object();
  for (const v1::Binding& variable : command.env()) env[variable.name()] = variable.value();
  return {{"run", command.argv().empty() ? Json(command.script())
                                         : Json(std::vector<std::string>(command.argv().begin(),
                                                                         command.argv().end()))},
          {"setup", TextJson(command.setup())},
          {"image", TextJson(command.image())},
          {"env", env}};
}

// The files to fetch, and their names in the folder.
struct DownloadPlan {
  std::vector<v1::ReadOutputRequest> requests;
  std::vector<std::string> names;
  int64_t artifacts = 0;
};

// Saves the run's record, and plans the rest.
absl::Status PlanRun(const v1::RunDetail& detail, const fs::path& out, DownloadPlan& plan) {
  const std::string folder = absl::StrCat("run-", detail.run().id(), "/");
  const int attempts = detail.run().attempts_size();
  const auto add = [&](int node, const std::string& name, int attempt,
                       const std::string& artifact) {
    plan.requests.push_back(AskForOutput(detail.run().id(), attempt, node, artifact));
    plan.names.push_back(
        absl::StrCat(folder, node == 0 ? "" : absl::StrCat("node-", node, "/"), name));
  };
  for (const v1::Attempt& attempt : detail.run().attempts()) {
    const int number = attempt.number();
    for (const v1::Task& task : attempt.tasks()) {
      add(task.node_rank(),
          number == attempts ? "output.log" : absl::StrCat("attempt-", number, ".log"), number, "");
    }
  }
  for (const v1::Artifact& artifact : detail.artifacts())
    add(artifact.node_rank(), "artifacts/" + artifact.name(), attempts, artifact.name());
  plan.artifacts += detail.artifacts_size();
  Json record = RunJson(detail.run());
  record["command"] = CommandJson(detail.command());
  return SaveInside(out, folder + "run.json",
                    [&](const ByteSink& sink) { return sink(RenderJson(record)); });
}

// Returns how many artifacts it saved.
absl::StatusOr<int64_t> DownloadRuns(Session& session, const std::vector<v1::Run>& runs,
                                     const fs::path& out) {
  std::vector<v1::GetRunRequest> requests(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) requests[i].set_run_id(runs[i].id());
  Answers<v1::GetRunsRequest, v1::RunDetail> details(session, &Api::GetRuns, std::move(requests));
  DownloadPlan plan;
  for (size_t i = 0; i < runs.size(); ++i) {
    RETURN_IF_ERROR(details.Next([&](auto&, const v1::RunDetail& detail) -> absl::StatusOr<bool> {
      RETURN_IF_ERROR(PlanRun(detail, out, plan));
      return true;
    }));
  }
  OutputQueue files(session, std::move(plan.requests));
  for (const std::string& name : plan.names)
    RETURN_IF_ERROR(SaveInside(out, name, [&](const ByteSink& sink) { return files.Next(sink); }));
  return plan.artifacts;
}

absl::StatusOr<int> DownloadCommand(const DownloadOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job));
  if (job.pruned()) return Precondition("the logs and artifacts of job ", job.id(), " were pruned");
  ASSIGN_OR_RETURN(std::vector<v1::Run> runs, FetchRuns(session, job.id()));
  if (options.run != 0) {
    std::erase_if(runs, [&](const v1::Run& run) { return run.id() != options.run; });
    if (runs.empty()) return NotFound("job ", job.id(), " has no run ", options.run);
  }
  const fs::path out = options.out.empty() ? absl::StrCat("job-", job.id()) : options.out;
  RETURN_IF_ERROR(MakeFolders(out));
  // Else it would travel with the next job from this folder.
  if (options.out.empty()) RETURN_IF_ERROR(ReplaceFile(out / ".benchlaneignore", "*\n"));
  ASSIGN_OR_RETURN(const int64_t artifacts, DownloadRuns(session, runs, out));
  Say("saved ", Count(std::ssize(runs), "run"), " with ", Count(artifacts, "artifact"), " in ",
      out.native(),
      job.finished_at_ms() == 0 ? "; the job has not finished, so more may come" : "");
  return 0;
}

}  // namespace

void AddDownload(CommandLine& line) {
  auto [command, options] =
      line.Add("download", "Save a job's logs and artifacts, a folder a run", DownloadCommand);
  AddJobArgument(command, options.job);
  command.add_option("-o,--out", options.out, "The folder (default: job-ID)")->type_name("DIR");
  command.add_option("--run", options.run, "Only this run")->type_name("ID");
}

}  // namespace benchlane::client
