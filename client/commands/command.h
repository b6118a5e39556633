#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/link/console.h"
#include "client/link/job_request.h"
#include "client/link/queries.h"
#include "client/link/result_files.h"
#include "lib/cli/flags.h"
#include "lib/format/format_flag.h"

namespace benchlane::client {

// The command line as it is being put together. Each command has a file that adds it.
class CommandLine {
 public:
  // Returns the exit code. An error is printed, and gives 4 if it is UNAVAILABLE and else 2.
  using Action = std::function<absl::StatusOr<int>()>;

  CLI::App& app() { return app_; }
  // The words after `--`.
  const std::vector<std::string>& argv() const { return argv_; }

  // Adds a command below `parent`, and gives back its options to bind flags to.
  template <typename Options>
  std::pair<CLI::App&, Options&> Add(CLI::App& parent, const std::string& name,
                                     const std::string& help,
                                     absl::StatusOr<int> (*run)(const Options&)) {
    CLI::App& command = *parent.add_subcommand(name, help);
    const auto options = std::make_shared<Options>();
    actions_.emplace_back(&command, [options, run] { return run(*options); });
    return {command, *options};
  }

  template <typename Options>
  std::pair<CLI::App&, Options&> Add(const std::string& name, const std::string& help,
                                     absl::StatusOr<int> (*run)(const Options&)) {
    return Add(app_, name, help, run);
  }

  // Gives a function that adds a command below `parent`, which takes a NAME and whose other options
  // start as `fixed`.
  template <typename Options>
  auto ChangeAdder(CLI::App& parent, absl::StatusOr<int> (*run)(const Options&),
                   const char* name_help) {
    return
        [this, &parent, run, name_help](const char* name, const char* help, const Options& fixed) {
          auto added = Add(parent, name, help, run);
          added.second = fixed;
          added.first.add_option("NAME", added.second.name, name_help)->required()->type_name("");
          return added;
        };
  }

  // Puts the commands that have no heading in the help yet under this one.
  void PutUnder(const std::string& heading);
  bool Has(const std::string& command) const;
  int Run(int argc, char** argv);

 private:
  CLI::App app_{"Runs benchmarks on your GPUs, NPUs and CPUs, and keeps every result.",
                "benchlane"};
  std::vector<std::string> argv_;
  // A command comes before those below it.
  std::vector<std::pair<const CLI::App*, Action>> actions_;
};

// The JOB argument, which defaults to "last" unless it is then made required.
CLI::Option* AddJobArgument(CLI::App& command, std::string& job);

// The flags that change a job.
void AddJobOptions(CommandLine& line, CLI::App& command, JobRequest& request);

// FILE, the words after `--`, and those flags.
void AddJobFlags(CommandLine& line, CLI::App& command, JobRequest& request);

// The same, for a job that the server runs later: a file is required, and there is no --against.
void AddStandingJobFlags(CommandLine& line, CLI::App& command, JobRequest& request);

// --preset and --job. Returns the first.
CLI::Option* AddReadingFlags(CLI::App& command, ReadingChoice& choice);

// --gate and --gate=strict.
CLI::Option* AddGateFlag(CLI::App& command, v1::Gate& gate);

void AddQuietFlag(CLI::App& command);
CLI::Option* AddCommentFlag(CLI::App& command, bool& comment);

// Prints data, and is exit code 0.
absl::StatusOr<int> PrintAndSucceed(absl::string_view data);

void AddInit(CommandLine& line);
void AddRun(CommandLine& line);
void AddSubmit(CommandLine& line);
void AddWait(CommandLine& line);
void AddCancel(CommandLine& line);
void AddRerun(CommandLine& line);
void AddExtend(CommandLine& line);
void AddRetry(CommandLine& line);
void AddDelete(CommandLine& line);
void AddExclude(CommandLine& line);
void AddTag(CommandLine& line);
void AddNote(CommandLine& line);
void AddJobs(CommandLine& line);
void AddStatus(CommandLine& line);
void AddLogs(CommandLine& line);
void AddDownload(CommandLine& line);
void AddResults(CommandLine& line);
void AddHistory(CommandLine& line);
void AddChanges(CommandLine& line);
void AddImport(CommandLine& line);
void AddRecord(CommandLine& line);
void AddCompare(CommandLine& line);
void AddParity(CommandLine& line);
void AddProfile(CommandLine& line);
void AddReport(CommandLine& line);
void AddUi(CommandLine& line);
void AddAgents(CommandLine& line);
void AddTelemetry(CommandLine& line);
void AddParse(CommandLine& line);
void AddTipc(CommandLine& line);
void AddLogin(CommandLine& line);
void AddLocal(CommandLine& line);
void AddToken(CommandLine& line);
void AddAudit(CommandLine& line);
void AddBackup(CommandLine& line);
void AddVerify(CommandLine& line);
void AddPrune(CommandLine& line);
void AddSchedule(CommandLine& line);
void AddBisect(CommandLine& line);
void AddInquiries(CommandLine& line);
void AddWebhook(CommandLine& line);
void AddSlurm(CommandLine& line);

}  // namespace benchlane::client
