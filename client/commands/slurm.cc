#include "client/commands/command.h"
#include "client/slurm/watcher.h"

namespace benchlane::client {
namespace {

absl::StatusOr<int> SlurmCommand(const slurm::PoolOptions& options) {
  ASSIGN_OR_RETURN(const slurm::Pool pool, slurm::OpenPool(options));
  RETURN_IF_ERROR(slurm::WatchQueue(pool, options));
  return 0;
}

}  // namespace

void AddSlurm(CommandLine& line) {
  auto added = line.Add("slurm", "Start agents with sbatch as the queue needs them, until Ctrl-C",
                        SlurmCommand);
  CLI::App& command = added.first;
  slurm::PoolOptions& options = added.second;
  const auto add = [&](const char* flag, const char* type, auto& target, const char* help) {
    return command.add_option(flag, target, help)->type_name(type)->allow_extra_args(false);
  };
  const auto range = [](int least, int most) { return CLI::Range(least, most).description(""); };
  add("--partition", "NAME", options.partition, "Slurm's partition")->required();
  add("--gres", "GRES", options.gres, "Each agent's accelerators, such as gpu:8 or npu:8");
  add("--max-nodes", "N", options.max_nodes, "The most allocations at once (default: 1)")
      ->check(range(1, 10'000));
  AddSpanOption(command, "--time", options.time,
                "Each allocation's time limit (default: the partition's)");
  add("--cpus", "N", options.cpus, "Take this many CPUs and share the node (default: all of it)")
      ->check(range(1, 10'000));
  add("--cpu-slots", "N", options.cpu_slots,
      "CPU cases that each agent runs at once (default: 1, or 0 with accelerators)")
      ->check(range(0, 256));
  add("--label", "NAME=VALUE", options.labels, "A label for the agents; may be repeated");
  AddSpanOption(command, "--idle", options.idle,
                "How long an agent stays with no case (default: 2m)", absl::Seconds(1));
  AddSpanOption(command, "--poll", options.poll, "How often to look (default: 10s)",
                absl::Milliseconds(100));
  add("--name", "NAME", options.name, "The pool's name (default: the partition's)");
  add("--access", "FILE", options.access,
      "An access file of the role agent (default: made once with an admin's login)");
  add("--dir", "DIR", options.folder,
      "For the pool's files and logs; the nodes must share it (default: in your home)");
  add("--agent", "PATH", options.agent,
      "benchlane-agent on the nodes (default: beside this program)");
  add("--scratch", "DIR", options.scratch,
      "Where on a node an agent keeps runs and builds (default: its $TMPDIR)");
  add("--sbatch", "FLAG", options.sbatch_flags,
      "One more flag for sbatch, as in --sbatch=--account=ml; may be repeated");
  add("--agent-flag", "FLAG", options.agent_flags, "One more for the agent; may be repeated");
}

}  // namespace benchlane::client
