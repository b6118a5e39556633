#include "client/link/submit.h"
#include "client/commands/command.h"
#include "client/print/job_id.h"

namespace benchlane::client {
namespace {

struct SubmitOptions {
  JobRequest job;
  bool gate = false;
  Format format = Format::kTable;
};

absl::StatusOr<int> SubmitCommand(const SubmitOptions& options) {
  ASSIGN_OR_RETURN(const auto submitted,
                   SubmitJob(options.job, options.gate ? Gate::kWorse : Gate::kNone));
  return PrintAndSucceed(RenderJobId(submitted.second, options.format));
}

}  // namespace

void AddSubmit(CommandLine& line) {
  auto [command, options] = line.Add("submit", "Submit a job and print its id", SubmitCommand);
  AddJobFlags(line, command, options.job);
  command.add_flag("--gate", options.gate,
                   "Repeat until the verdicts are sure enough for `wait --gate`");
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
