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

// Returns how many artifacts it saved.
absl::StatusOr<int> DownloadRun(Session& session, int64_t run_id, const fs::path& out) {
  ASSIGN_OR_RETURN(const v1::RunDetail detail, FetchRun(session, run_id));
  const std::string folder = absl::StrCat("run-", run_id, "/");
  const int attempts = detail.run().attempts_size();
  const auto save = [&](int node, const std::string& name, int attempt,
                        const std::string& artifact) {
    v1::ReadOutputRequest request;
    request.set_run_id(run_id);
    request.set_attempt(attempt);
    request.set_node_rank(node);
    request.set_artifact(artifact);
    return SaveInside(out,
                      absl::StrCat(folder, node == 0 ? "" : absl::StrCat("node-", node, "/"), name),
                      [&](const ByteSink& sink) { return ReadOutput(session, request, sink); });
  };
  for (const v1::Attempt& attempt : detail.run().attempts()) {
    const int number = attempt.number();
    for (const v1::Task& task : attempt.tasks()) {
      RETURN_IF_ERROR(
          save(task.node_rank(),
               number == attempts ? "output.log" : absl::StrCat("attempt-", number, ".log"), number,
               ""));
    }
  }
  for (const v1::Artifact& artifact : detail.artifacts()) {
    RETURN_IF_ERROR(
        save(artifact.node_rank(), "artifacts/" + artifact.name(), attempts, artifact.name()));
  }
  Json record = RunJson(detail.run());
  record["command"] = CommandJson(detail.command());
  RETURN_IF_ERROR(SaveInside(out, folder + "run.json",
                             [&](const ByteSink& sink) { return sink(RenderJson(record)); }));
  return detail.artifacts_size();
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
  int64_t artifacts = 0;
  for (const v1::Run& run : runs) {
    ASSIGN_OR_RETURN(const int saved, DownloadRun(session, run.id(), out));
    artifacts += saved;
  }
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
