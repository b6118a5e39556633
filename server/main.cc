#include <iostream>

#include "lib/cli/flags.h"
#include "lib/rpc/channel.h"
#include "server/api/serve.h"

// CLI11 throws past ParseFlags only for a mistake in the flags themselves.
// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  using benchlane::AddSizeOption;
  using benchlane::AddSpanOption;
  benchlane::server::ServerOptions options;
  CLI::App app("Schedules benchmark jobs on agents and keeps every run.", "benchlane-server");
  app.add_option("--data", options.data,
                 "A folder on a local disk, for the database, logs and access files")
      ->required()
      ->type_name("DIR");
  app.add_option("--listen", options.listen, "Where to listen, with TLS; port 0 picks a free one")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--advertise", options.advertise,
                 "The address written into access files (default: this host's name and the port)")
      ->type_name("HOST:PORT");
  app.add_option("--metrics", options.metrics,
                 "Serve Prometheus metrics here, over HTTP with no token (default: none)")
      ->type_name("HOST:PORT");
  AddSpanOption(app, "--lease", options.settings.lease,
                "How long an agent may be away before its runs are tried elsewhere (default: 10m)",
                absl::Seconds(1));
  app.add_option("--attempts", options.settings.max_losses,
                 "How many times a case may be lost to faults before it fails")
      ->check(CLI::Range(1, 100))
      ->capture_default_str();
  AddSpanOption(app, "--retention", options.retention,
                "Free logs, artifacts and sources this long after a job ends (default: never)");
  AddSizeOption(app, "--max-log", options.settings.max_log_bytes,
                "The most that one run may print (default: 16GiB)");
  AddSizeOption(app, "--max-artifacts", options.settings.max_artifact_bytes,
                "The most that one run may bring back (default: 16GiB)");
  app.add_option("--max-followers", options.max_followers,
                 "How many streams of progress, logs and artifacts may be open at once")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  AddSpanOption(app, "--idle-exit", options.idle_exit,
                "End after this long with no job and no call (default: never)", absl::Seconds(1));
  app.footer(R"(For example:
  benchlane-server --data /var/lib/benchlane --advertise bench.example.com:7420

It writes admin.access, for `benchlane login`, and agent.access into the data folder.
A DURATION is such as 90s, 10m or 30d. Exit codes: 1 it cannot start; 2 bad usage.)");
  if (const std::optional<int> code = benchlane::ParseFlags(app, argc, argv)) return *code;

  benchlane::rpc::InitProcess();
  const absl::Status status = benchlane::server::Serve(options);
  if (status.ok()) return 0;
  std::cerr << "benchlane-server: " << status.message() << "\n";
  return absl::IsInvalidArgument(status) ? 2 : 1;
}
