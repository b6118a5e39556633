#include <iostream>

#include "agent/agent.h"
#include "agent/containers/run_words.h"
#include "agent/doctor/doctor.h"
#include "agent/monitor/probe_process.h"
#include "agent/monitor/survey.h"
#include "agent/supervisor/contained/inside.h"
#include "agent/supervisor/spawner.h"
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
  app.add_option("--ascend", options.ascend,
                 "How to find Ascend chips; auto tries DCMI, then npu-smi")
      ->check(CLI::IsMember({"auto", "dcmi", "npu-smi"}))
      ->capture_default_str();
  app.add_flag("--allow-alarm", options.allow_alarm, "Offer Ascend chips whose health is Alarm");
  app.add_option("--host-root", options.host_root,
                 "Where the host's /sys, /dev, /etc and drivers are (default: /)")
      ->check(CLI::ExistingDirectory.description(""))
      ->type_name("DIR");
}

void AddDeviceFlags(CLI::App& app, AgentOptions& options) {
  AddDiscoveryFlags(app, options.discovery);
  Tolerance& tolerance = options.monitor.tolerance;
  app.add_option("--ignore-process", tolerance.processes,
                 "A process that may stay on a device, such as firefox; may be repeated")
      ->type_name("NAME")
      ->delimiter(',')
      ->allow_extra_args(false);
  const std::map<std::string, uint32_t> units = {
      {"MiB", 1}, {"MB", 1}, {"GiB", 1024}, {"GB", 1024}};
  app.add_option_function<uint32_t>(
         "--idle-memory", [&tolerance](uint32_t mb) { tolerance.idle_memory_mb = mb; },
         "The most memory in use on a free device, in MiB or GiB (default: by model)")
      ->transform(CLI::AsNumberWithUnit(units).description(""))
      ->type_name("SIZE");
  app.add_option("--containers", options.containers,
                 "What runs images; auto takes Docker or else Podman, and Apptainer for files")
      ->check(CLI::IsMember({"auto", "docker", "podman", "apptainer", "none"}))
      ->capture_default_str();
  AddSpanOption(app, "--driver-timeout", options.monitor.patience,
                "How long a driver may take to answer (default: 10s)", absl::Milliseconds(100));
}

void AddAgentFlags(CLI::App& app, AgentOptions& options) {
  app.add_option("--access", options.access, "The server's agent.access (required)")
      ->type_name("FILE");
  app.add_option("--state", options.state,
                 "A folder of its own for runs, sources and builds (required)")
      ->type_name("DIR");
  app.add_option("--name", options.name, "Its name in the fleet (default: the host's)")
      ->type_name("NAME");
  app.add_option("--address", options.address,
                 "Where a run's other nodes reach it (default: its end of the link to the server)")
      ->type_name("HOST");
  app.add_option("--label", options.labels, "A label that jobs can ask for; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--user", options.user, "Run commands as this user; for an agent started by root")
      ->type_name("USER");
  app.add_option("--keep-workspaces", options.retention.count,
                 "How many prepared workspaces to keep while no job uses them")
      ->capture_default_str();
  AddSpanOption(app, "--keep-workspaces-for", options.retention.age,
                "How long to keep an unused workspace (default: 7d)");
  AddSpanOption(app, "--sample-every", options.monitor.period,
                "How often to read the devices during a run (default: 1s)",
                absl::Milliseconds(100));
  app.add_flag_callback(
      "--no-pin", [&options] { options.pin = false; },
      "Do not hold runs to the CPUs near their devices");
  AddSpanOption(app, "--orphan-exit", options.orphan_exit,
                "End after this long with no server and no run (default: never)");
}

void AddAllocationFlags(CLI::App& app, AllocationOptions& options) {
  AddSpanOption(app, "--idle-exit", options.idle_exit,
                "Leave the fleet after this long with no case (default: never)", absl::Seconds(1));
  CLI::Option* allocation =
      app.add_option("--allocation", options.id,
                     "It lives in this allocation of a cluster manager: on SIGTERM its cases move "
                     "elsewhere, and it is forgotten")
          ->check([](const std::string& id) {
            return id.empty() || id.size() > 200 || Printable(id) != id
                       ? "it takes 1 to 200 printable characters"
                       : "";
          })
          ->type_name("ID");
  AddSpanOption(app, "--time-left", options.time_left,
                "How long that lasts; it takes only cases whose timeouts fit (default: no limit)",
                absl::Seconds(1))
      ->needs(allocation);
  app.add_option("--allocated-devices", options.devices,
                 "How many accelerators that holds; it offers none if it sees more and no "
                 "visibility variable is set")
      ->check(CLI::Range(0, 1024).description(""))
      ->type_name("N")
      ->needs(allocation);
}

void AddDoctorFlags(CLI::App& app, AgentOptions& options) {
  app.add_option("--access", options.access, "Also try the server of this agent.access")
      ->type_name("FILE");
  app.add_option("--state", options.state, "Also check the disk of this folder")->type_name("DIR");
  app.add_option("--user", options.user, "Check this user's access to the devices; needs root")
      ->type_name("USER");
}

int Complain(const absl::Status& status) {
  std::cerr << "benchlane-agent: " << status.message() << "\n";
  return absl::IsInvalidArgument(status) ? 2 : 1;
}

int ShowDevices(const AgentOptions& options, Format format) {
  const v1::Inventory inventory = SurveyMachine(options.discovery, options.monitor).inventory;
  std::cout << Render(DeviceTable(inventory), format) << std::flush;
  for (const std::string& note : inventory.notes()) std::cerr << Printable(note) << "\n";
  return 0;
}

int ShowChecks(const AgentOptions& options, Format format) {
  const absl::StatusOr<CheckResults> results = Examine(options);
  if (!results.ok()) return Complain(results.status());
  std::cout << Render(ResultTable(*results), format) << std::flush;
  return std::ranges::count(*results, CheckResult::kBroken, &CheckResult::level) == 0 ? 0 : 1;
}

int Main(int argc, char** argv) {
  if (argc == 3 && argv[1] == std::string(kSuperviseArgument)) return ServeSpawns(argv[2]);
  if (argc == 3 && argv[1] == std::string(kInsideArgument)) return SuperviseInside();

  AgentOptions options;
  Format format = Format::kTable;
  CLI::App app("Runs a benchlane server's jobs on this machine's devices.", "benchlane-agent");
  app.require_subcommand(0, 1);
  AddAgentFlags(app, options);
  AddAllocationFlags(app, options.allocation);
  AddDeviceFlags(app, options);
  // Not on the subcommands too, whose options would then overrule a flag given here.
  app.get_option("--ignore-process")->envname("BENCHLANE_IGNORE_PROCESS");
  app.get_option("--idle-memory")->envname("BENCHLANE_IDLE_MEMORY");
  app.get_option("--containers")->envname("BENCHLANE_CONTAINERS");
  CLI::App& devices =
      *app.add_subcommand("devices", "Show what this machine offers, and why not more");
  CLI::App& doctor =
      *app.add_subcommand("doctor", "Check this machine's drivers, settings and link to a server");
  AddDoctorFlags(doctor, options);
  for (CLI::App* command : {&devices, &doctor}) {
    AddDeviceFlags(*command, options);
    AddFormatFlag(*command, format);
  }
  CLI::App& probe = *app.add_subcommand(kProbeArgument)->group("");
  AddDiscoveryFlags(probe, options.discovery);
  app.footer(R"(On a new machine:
  benchlane-agent doctor --access agent.access
  benchlane-agent --access agent.access --state /var/lib/benchlane-agent

Runs go on when the agent is stopped, and it takes them up when it starts again.
A DURATION is such as 500ms, 90s, 10m or 7d. Exit codes: 1 it cannot start, or doctor found
something broken; 2 bad usage; 4 the server refused or removed it.)");
  if (const std::optional<int> code = ParseFlags(app, argc, argv)) return *code;

  if (probe.parsed()) return RunProbeProcess(options.discovery);
  if (devices.parsed()) return ShowDevices(options, format);
  rpc::InitProcess();
  if (doctor.parsed()) return ShowChecks(options, format);
  return Complain(options.access.empty() || options.state.empty()
                      ? Invalid("--access and --state are required; see --help")
                      : RunAgent(options));
}

}  // namespace
}  // namespace benchlane::agent

// CLI11 throws past ParseFlags only for a mistake in the flags themselves.
// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) { return benchlane::agent::Main(argc, argv); }
