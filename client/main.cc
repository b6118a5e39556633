#include <cstdio>
#include <cstdlib>

#include "client/commands/command.h"

// CLI11 throws past ParseFlags only for a mistake in the flags themselves.
// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  namespace client = benchlane::client;
  benchlane::rpc::InitProcess();
  client::CommandLine line;
  for (const auto add :
       {client::AddRun,       client::AddSubmit, client::AddWait,      client::AddCancel,
        client::AddRetry,     client::AddRerun,  client::AddExtend,    client::AddJobs,
        client::AddStatus,    client::AddLogs,   client::AddDownload,  client::AddResults,
        client::AddCompare,   client::AddParity, client::AddProfile,   client::AddHistory,
        client::AddChanges,   client::AddImport, client::AddRecord,    client::AddReport,
        client::AddTag,       client::AddNote,   client::AddExclude,   client::AddDelete,
        client::AddSchedule,  client::AddBisect, client::AddInquiries, client::AddWebhook,
        client::AddTelemetry, client::AddAgents, client::AddParse,     client::AddLogin,
        client::AddLocal,     client::AddToken,  client::AddAudit,     client::AddBackup,
        client::AddVerify,    client::AddPrune,  client::AddTipc,      client::AddSlurm,
        client::AddUi}) {
    add(line);
    // Describing them all would be a tenth of a quick command's time.
    if (argc > 1 && line.Has(argv[1])) break;
  }
  const int code = line.Run(argc, argv);
  // And so would taking gRPC and OpenSSL apart.
  std::fflush(nullptr);
  std::_Exit(code);
}
