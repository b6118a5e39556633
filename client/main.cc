#include <cstdio>
#include <cstdlib>

#include "client/commands/command.h"

namespace benchlane::client {
namespace {

// Stops at `wanted`, since describing them all would be a tenth of a quick command's time.
void AddCommands(CommandLine& line, const std::string& wanted) {
  const std::pair<const char*, std::vector<void (*)(CommandLine&)>> tasks[] = {
      {"Run benchmarks",
       {AddInit, AddRun, AddSubmit, AddWait, AddCancel, AddRetry, AddRerun, AddExtend, AddTipc}},
      {"Look at a job", {AddJobs, AddStatus, AddLogs, AddDownload, AddResults, AddParse, AddUi}},
      {"Find what changed, and why", {AddCompare, AddParity, AddProfile, AddTelemetry, AddBisect}},
      {"Track over time",
       {AddHistory, AddChanges, AddReport, AddSchedule, AddInquiries, AddWebhook}},
      {"Keep the history", {AddImport, AddRecord, AddTag, AddNote, AddExclude, AddDelete}},
      {"Servers and agents",
       {AddLogin, AddLocal, AddAgents, AddSlurm, AddToken, AddAudit, AddBackup, AddVerify,
        AddPrune}}};
  for (const auto& [heading, adders] : tasks) {
    for (const auto add : adders) {
      add(line);
      if (line.Has(wanted)) return;
    }
    line.PutUnder(heading);
  }
}

}  // namespace
}  // namespace benchlane::client

// CLI11 throws past ParseFlags only for a mistake in the flags themselves.
// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  benchlane::rpc::InitProcess();
  benchlane::client::CommandLine line;
  benchlane::client::AddCommands(line, argc > 1 ? argv[1] : "");
  const int code = line.Run(argc, argv);
  // Taking gRPC and OpenSSL apart would be another tenth.
  std::fflush(nullptr);
  std::_Exit(code);
}
