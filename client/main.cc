#include "client/commands/command.h"

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only for a mistake in a command's flags.
int main(int argc, char** argv) {
  namespace client = benchlane::client;
  benchlane::rpc::InitProcess();
  client::CommandLine line;
  for (const auto add :
       {client::AddRun,      client::AddSubmit,  client::AddWait,    client::AddCancel,
        client::AddRetry,    client::AddJobs,    client::AddStatus,  client::AddLogs,
        client::AddDownload, client::AddResults, client::AddCompare, client::AddParity,
        client::AddAgents,   client::AddParse,   client::AddLogin,   client::AddLocal,
        client::AddToken,    client::AddAudit,   client::AddBackup,  client::AddPrune}) {
    add(line);
  }
  return line.Run(argc, argv);
}
