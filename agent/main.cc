#include <iostream>

#include "agent/agent.h"
#include "agent/machine.h"
#include "agent/supervisor/supervisor.h"
#include "lib/cli/flags.h"
#include "lib/format/devices.h"
#include "lib/format/format_flag.h"
#include "lib/rpc/channel.h"

namespace benchlane::agent {
namespace {

void AddDiscoveryFlags(CLI::App& app, DiscoveryOptions& options) {
  app.add_option("--cpu-slots", options.cpu_slots, "How many CPU cases may run at once")
      ->check(CLI::Range(0, 256))
      ->capture_default_str();
  app.add_option("--ascend", options.ascend, "How to find Ascend chips")
      ->check(CLI::IsMember({"auto", "dcmi", "npu-smi"}))
      ->capture_default_str();
  app.add_flag("--allow-alarm", options.allow_alarm, "Offer Ascend chips whose health is Alarm");
}

void AddAgentFlags(CLI::App& app, AgentOptions& options) {
  app.add_option("--access", options.access, "The server's agent.access (required)")
      ->type_name("FILE");
  app.add_option("--state", options.state,
                 "A folder of its own for runs, sources and builds (required)")
      ->type_name("DIR");
  app.add_option("--name", options.name, "Its name in the fleet (default: the host's)");
  app.add_option("--address", options.address,
                 "Where a run's other nodes reach it (default: its end of the link to the server)")
      ->type_name("HOST");
  app.add_option("--label", options.labels, "A label that jobs can ask for; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--user", options.user, "Run commands as this user; for an agent started by root");
  app.add_option("--keep-workspaces", options.retention.count,
                 "How many prepared workspaces to keep while no job uses them")
      ->capture_default_str();
  AddSpanOption(app, "--keep-workspaces-for", options.retention.age,
                "How long to keep one (default: 7d)");
  AddSpanOption(app, "--orphan-exit", options.orphan_exit,
                "End after this long with no server and no run (default: never)");
}

int Main(int argc, char** argv) {
  if (argc == 3 && argv[1] == std::string(kSuperviseArgument))
    return Supervise(TaskFolder(argv[2]));

  AgentOptions options;
  Format format = Format::kTable;
  CLI::App app("Runs a benchlane server's jobs on this machine's devices.", "benchlane-agent");
  app.require_subcommand(0, 1);
  AddAgentFlags(app, options);
  AddDiscoveryFlags(app, options.discovery);
  CLI::App& devices =
      *app.add_subcommand("devices", "Show what this machine offers, and why not more");
  AddDiscoveryFlags(devices, options.discovery);
  AddFormatFlag(devices, format);
  CLI::App& probe = *app.add_subcommand(kProbeArgument)->group("");
  AddDiscoveryFlags(probe, options.discovery);
  if (const std::optional<int> code = ParseFlags(app, argc, argv)) return *code;

  if (probe.parsed()) return RunProbe(options.discovery);
  if (devices.parsed()) {
    const v1::Inventory inventory = DiscoverDevicesOrExplain(options.discovery);
    std::cout << Render(DeviceTable(inventory), format) << std::flush;
    for (const std::string& note : inventory.notes()) std::cerr << Printable(note) << "\n";
    return 0;
  }
  rpc::InitProcess();
  const absl::Status status = options.access.empty() || options.state.empty()
                                  ? Invalid("--access and --state are required; see --help")
                                  : RunAgent(options);
  std::cerr << "benchlane-agent: " << status.message() << "\n";
  return absl::IsInvalidArgument(status) ? 2 : 1;
}

}  // namespace
}  // namespace benchlane::agent

// CLI11 throws past ParseFlags only for a mistake in the flags themselves.
// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) { return benchlane::agent::Main(argc, argv); }
