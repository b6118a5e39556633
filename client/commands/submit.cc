#include "client/link/submit.h"
#include "client/commands/command.h"
#include "client/print/job_id.h"

namespace benchlane::client {
namespace {

struct SubmitOptions {
  JobRequest job;
  v1::Gate gate = v1::GATE_UNSPECIFIED;
  Format format = Format::kTable;
};

absl::StatusOr<int> SubmitCommand(const SubmitOptions& options) {
  ASSIGN_OR_RETURN(const auto submitted, SubmitJob(options.job, options.gate));
  return PrintAndSucceed(RenderJobId(submitted.second, options.format));
}

}  // namespace

void AddSubmit(CommandLine& line) {
  auto [command, options] = line.Add("submit", "Submit a job and print its id", SubmitCommand);
  AddJobFlags(line, command, options.job);
  AddGateFlag(command, options.gate)
      ->description(
          "Give the job a gate, whose outcome `wait --gate` exits with; or --gate=strict");
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
