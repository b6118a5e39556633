#include <algorithm>
#include <optional>

#include "client/commands/command.h"
#include "client/link/queries.h"
#include "client/print/labels.h"
#include "client/print/log_follower.h"
#include "lib/base/protocol.h"
#include "lib/spec/lane.h"

namespace benchlane::client {
namespace {

struct LogsOptions {
  std::string job;
  int64_t run = 0;
  int attempt = 0;
  std::optional<int> node;
  bool follow = false;
  bool service = false;

  std::string artifact() const { return service ? kServiceLog : ""; }
  const v1::Attempt& AttemptOf(const v1::Run& which) const {
    return attempt == 0 ? LastAttempt(which) : which.attempts(attempt - 1);
  }
};

absl::Status CheckHasService(Session& session, int64_t job_id) {
  ASSIGN_OR_RETURN(const v1::Command command, FetchFirstCommand(session, job_id));
  return command.has_service() ? absl::OkStatus() : NotFound("job ", job_id, " has no service");
}

// Puts a heading before each log, unless the job has only one and its bytes must stay exact.
class LogPrinter {
 public:
  explicit LogPrinter(bool headings) : headings_(headings) {}

  // `task` is given where the run has several.
  void Begin(const v1::Run& run, const v1::Task* task = nullptr) {
    if (run.id() == last_run_ && task == nullptr)
      Say("run ", run.id(), " was lost; its next attempt's log follows");
    last_run_ = run.id();
    headings_ |= run.kind() == v1::RUN_KIND_PREPARE || task != nullptr;
    if (!headings_) return;
    const std::string heading = absl::StrCat(
        "==> run ", run.id(), ": ", NameRunKind(run), " of ",
        NameCase(run.case_number(), run.params()),
        task == nullptr ? "" : absl::StrCat(", node ", task->node_rank(), " (", task->agent(), ")"),
        " <==");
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

// The logs of each run's nodes, one after another.
absl::Status PrintRuns(Session& session, const std::vector<v1::Run>& runs,
                       const LogsOptions& options, LogPrinter& printer) {
  // The task is null where the run has only one.
  std::vector<std::pair<const v1::Run*, const v1::Task*>> headings;
  std::vector<v1::ReadOutputRequest> requests;
  for (const v1::Run& run : runs) {
    if (options.service && run.kind() == v1::RUN_KIND_PREPARE) continue;
    const v1::Attempt& attempt = options.AttemptOf(run);
    for (const v1::Task& task : attempt.tasks()) {
      if (options.node && task.node_rank() != *options.node) continue;
      const bool several = !options.node && (attempt.tasks_size() > 1 || task.node_rank() != 0);
      headings.emplace_back(&run, several ? &task : nullptr);
      requests.push_back(AskForOutput(run.id(), attempt.number(), task.node_rank(),
                                      options.artifact(), options.follow));
    }
  }
  OutputQueue logs(session, std::move(requests));
  for (const auto& [run, task] : headings) {
    if (task != nullptr || options.run == 0) printer.Begin(*run, task);
    RETURN_IF_ERROR(logs.Next([&](absl::string_view bytes) { return printer.Write(bytes); }));
  }
  return absl::OkStatus();
}

absl::Status PrintOneLog(Session& session, const LogsOptions& options) {
  ASSIGN_OR_RETURN(const v1::RunDetail detail, FetchRun(session, options.run));
  if (options.job != "last") {
    ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job));
    if (job.id() != detail.run().job_id()) {
      return Invalid("run ", options.run, " belongs to job ", detail.run().job_id(),
                     "; `benchlane status ", job.id(), "` lists this job's runs");
    }
  }
  const v1::Run& run = detail.run();
  if (options.service) RETURN_IF_ERROR(CheckHasService(session, run.job_id()));
  if (options.attempt > run.attempts_size()) {
    return NotFound("run ", run.id(), " has no attempt ", options.attempt);
  }
  const v1::Attempt& attempt = options.AttemptOf(run);
  if (options.node &&
      std::ranges::count(attempt.tasks(), *options.node, &v1::Task::node_rank) == 0) {
    return NotFound("run ", run.id(), " did not run on node ", *options.node);
  }
  LogPrinter printer(false);
  return PrintRuns(session, {run}, options, printer);
}

absl::Status PrintJobLogs(Session& session, const LogsOptions& options) {
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job));
  if (options.service) RETURN_IF_ERROR(CheckHasService(session, job.id()));
  bool several = job.cases() > 1;
  if (!several || options.node) {
    ASSIGN_OR_RETURN(const std::vector<v1::Case> cases,
                     FetchCases(session, job.id(), false, /*with_specs=*/options.node.has_value()));
    several |= !cases.empty() && cases[0].runs_planned() > 1;
    if (options.node && std::ranges::none_of(cases, [&](const v1::Case& item) {
          return *options.node < spec::NodeCount(item.spec().resources());
        })) {
      return NotFound("job ", job.id(), " has no node ", *options.node, "; ranks count from 0");
    }
  }
  LogPrinter printer(several);
  const ByteSink write = [&](absl::string_view bytes) { return printer.Write(bytes); };
  if (options.follow) {
    LogFollower logs(session, job.id(),
                     {[&](const v1::Run& run, const v1::Attempt&) { printer.Begin(run); }, write},
                     options.node, options.artifact());
    return WatchJob(session, job.id(), [&](const v1::JobProgress&) { return logs.CatchUp(); })
        .status();
  }
  ASSIGN_OR_RETURN(const std::vector<v1::Run> runs, FetchRuns(session, job.id()));
  if (runs.empty())
    Say("job ", job.id(), " has no run yet; `benchlane status ", job.id(), "` says why");
  return PrintRuns(session, runs, options, printer);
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
  command.add_option("--node", options.node, "Of a run on several nodes, only this one's, from 0")
      ->check(CLI::NonNegativeNumber)
      ->type_name("RANK");
  command.add_flag("--service", options.service, "What the job's service printed instead");
  command.add_flag("-f,--follow", options.follow, "Keep printing until the end");
}

}  // namespace benchlane::client
