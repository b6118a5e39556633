#include "client/commands/command.h"
#include "client/view/log_follower.h"
#include "client/view/words.h"

namespace benchlane::client {
namespace {

struct LogsOptions {
  std::string job;
  int64_t run = 0;
  int attempt = 0;
  bool follow = false;
};

// Puts a heading before each log, unless the job has only one and its bytes must stay exact.
class LogPrinter {
 public:
  explicit LogPrinter(bool headings) : headings_(headings) {}

  void Begin(const v1::Run& run) {
    if (run.id() == last_run_) Say("run ", run.id(), " was lost; its next attempt's log follows");
    last_run_ = run.id();
    headings_ |= run.kind() == v1::RUN_KIND_PREPARE;
    if (!headings_) return;
    const std::string heading = absl::StrCat("==> run ", run.id(), ": ", NameRunKind(run), " of ",
                                             NameCase(run.case_number(), run.params()), " <==");
    Write((line_open_ ? "\n" : "") + Printable(heading) + "\n").IgnoreError();
  }

  absl::Status Write(absl::string_view bytes) {
    line_open_ = bytes.back() != '\n';
    return Print(bytes);
  }

 private:
  bool headings_;
  bool line_open_ = false;
  int64_t last_run_ = 0;
};

absl::Status PrintOneLog(Session& session, const LogsOptions& options) {
  v1::GetRunRequest which;
  which.set_run_id(options.run);
  ASSIGN_OR_RETURN(const v1::RunDetail detail, session.Call(&Api::GetRun, which));
  if (options.job != "last") {
    ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job));
    if (job.id() != detail.run().job_id()) {
      return Invalid("run ", options.run, " belongs to job ", detail.run().job_id(),
                     "; `benchlane status ", job.id(), "` lists this job's runs");
    }
  }
  v1::ReadOutputRequest request;
  request.set_run_id(options.run);
  // Fixed now, so that a broken stream does not resume in another attempt's log.
  request.set_attempt(options.attempt == 0 ? detail.run().attempts_size() : options.attempt);
  request.set_follow(options.follow);
  return ReadOutput(session, request, Print);
}

absl::Status PrintJobLogs(Session& session, const LogsOptions& options) {
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job));
  bool several = job.cases() > 1;
  if (!several) {
    ASSIGN_OR_RETURN(const std::vector<v1::Case> cases, FetchCases(session, job.id(), false));
    several = !cases.empty() && cases[0].runs_planned() > 1;
  }
  LogPrinter printer(several);
  const ByteSink write = [&](absl::string_view bytes) { return printer.Write(bytes); };
  if (options.follow) {
    LogFollower logs(session, job.id(),
                     {[&](const v1::Run& run, const v1::Attempt&) { printer.Begin(run); }, write});
    return WatchJob(session, job.id(), [&](const v1::JobProgress&) { return logs.CatchUp(); })
        .status();
  }
  ASSIGN_OR_RETURN(const std::vector<v1::Run> runs, FetchRuns(session, job.id()));
  if (runs.empty())
    Say("job ", job.id(), " has no run yet; `benchlane status ", job.id(), "` says why");
  for (const v1::Run& run : runs) {
    printer.Begin(run);
    v1::ReadOutputRequest request;
    request.set_run_id(run.id());
    request.set_attempt(run.attempts_size());
    RETURN_IF_ERROR(ReadOutput(session, request, write));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> LogsCommand(const LogsOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  if (options.follow) session.NeverGiveUp();
  RETURN_IF_ERROR(options.run == 0 ? PrintJobLogs(session, options)
                                   : PrintOneLog(session, options));
  return 0;
}

}  // namespace

void AddLogs(CommandLine& line) {
  auto [command, options] = line.Add("logs", "Print what a job's runs printed", LogsCommand);
  AddJobArgument(command, options.job);
  CLI::Option* run = command.add_option("--run", options.run, "Only this run's, byte for byte")
                         ->check(CLI::PositiveNumber)
                         ->type_name("ID");
  command.add_option("--attempt", options.attempt, "An earlier attempt of that run, from 1")
      ->check(CLI::PositiveNumber)
      ->needs(run);
  command.add_flag("-f,--follow", options.follow, "Keep printing until the end");
}

}  // namespace benchlane::client
