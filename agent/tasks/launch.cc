#include "agent/tasks/launch.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "absl/strings/match.h"
#include "agent/devices/variables.h"
#include "agent/supervisor/serving/blanks.h"
#include "agent/tasks/artifacts.h"
#include "agent/tasks/nodes.h"
#include "agent/tasks/own_code.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"
#include "lib/metrics/load/load.h"
#include "lib/rpc/names.h"
#include "lib/source/git.h"
#include "lib/source/listing.h"
#include "lib/spec/image.h"
#include "lib/spec/substitute.h"

namespace benchlane::agent {
namespace {

bool IsPortFree(int port) {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_ANY)}};
  return bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

Environment InheritedEnvironment(const v1::TaskSpec& spec, const std::optional<Account>& account) {
  Environment environment;
  for (const v1::Binding& variable : spec.environment()) {
    environment[variable.name()] = variable.value();
  }
  if (environment.empty()) environment = CurrentEnvironment();
  if (account) {
    environment["HOME"] = account->home;
    environment["USER"] = environment["LOGNAME"] = account->name;
  }
  return environment;
}

// Left empty if git cannot say: that is no reason to fail a run. The repository may be another
// user's, since the run executes its code anyway.
// In the user's own folder, code anywhere in the repository may be what runs, tracked or not. A
// workdir on a fleet is full of what its builds left.
void NoteCommit(const std::optional<Account>& account, bool users_own, disk::Launch& launch) {
  std::error_code error;
  const fs::path folder = fs::weakly_canonical(launch.folder(), error);
  absl::StatusOr<source::GitState> git = source::ReadGitState(
      folder, /*list_ignored=*/false, LauncherFor(account), /*any_owner=*/true);
  if (!git.ok())
    launch.add_notes(ToUtf8(absl::StrCat("it has no commit: ", git.status().message())));
  if (git.ok() && !git->commit.empty() && !git->dirty && users_own && !account)
    git->dirty =
        source::IsRepositoryDirty(source::FindWorkTree(folder).value_or(folder)).value_or(true);
  launch.mutable_source()->set_commit(git.ok() ? git->commit : "");
  launch.mutable_source()->set_dirty(git.ok() && git->dirty);
}

absl::Status CompleteWords(const google::protobuf::RepeatedPtrField<std::string>& templates,
                           const Environment& environment, disk::Launch& launch) {
  for (const std::string& word : templates) {
    const absl::StatusOr<std::string> complete = spec::CompleteTemplate(word, environment);
    if (!complete.ok()) return Invalid("run: ", complete.status().message());
    launch.add_argv(*complete);
  }
  return absl::OkStatus();
}

// Shell text then has a shell of its own, so all that `setup` defines is exported to it.
absl::Status WrapInTool(const Environment& environment, disk::Launch& launch) {
  v1::Command& command = *launch.mutable_spec()->mutable_command();
  if (command.tool().empty()) return absl::OkStatus();
  std::vector<std::string> wrapped(launch.argv().begin(), launch.argv().end());
  if (wrapped.empty()) {
    wrapped = {"bash", "--norc", "-eo", "pipefail", "-c", command.script()};
    if (!command.setup().empty()) command.mutable_setup()->insert(0, "set -a; ");
  }
  launch.clear_argv();
  RETURN_IF_ERROR(CompleteWords(command.tool(), environment, launch));
  for (std::string& word : wrapped) launch.add_argv(std::move(word));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<int> FindFreePorts(const std::set<int>& taken) {
  constexpr int kFirst = 10240;
  constexpr int kBlocks = (32768 - kFirst) / kPortsPerTask;
  // From a random block, so that two agents on one host seldom pick the same.
  const int start = static_cast<int>(std::random_device()() % kBlocks);
  for (int i = 0; i < kBlocks; ++i) {
    const int first = kFirst + (start + i) % kBlocks * kPortsPerTask;
    if (!taken.contains(first) && IsPortFree(first) && IsPortFree(first + 1) &&
        IsPortFree(first + kPortsPerTask / 2)) {
      return first;
    }
  }
  return absl::ResourceExhaustedError("the agent found no free ports");
}

absl::StatusOr<Environment> MakeEnvironment(const v1::TaskSpec& spec, const RunPlaces& places,
                                            Environment inherited) {
  Environment run = std::move(inherited);
  std::erase_if(run, [](const auto& variable) {
    return absl::StartsWith(variable.first, "BENCHLANE_") || variable.first == "OLDPWD";
  });
  DropLauncherVariables(run);
  for (const v1::Binding& secret : spec.secrets()) run[secret.name()] = secret.value();
  const int shared_ports =
      spec.has_rendezvous() ? spec.rendezvous().first_port() : places.first_port;
  SetDeviceVariables({spec.devices().begin(), spec.devices().end()},
                     shared_ports + kPortsPerTask / 2, run);
  SetNodeVariables(spec, shared_ports + 1, run);
  if (!places.rank_table.empty()) run["RANK_TABLE_FILE"] = places.rank_table;
  run["PWD"] = places.folder;
  run["PYTHONUNBUFFERED"] = "1";
  run["BENCHLANE_OUT"] = places.out;
  run["BENCHLANE_BUILD"] = places.build;
  run["BENCHLANE_JOB"] = absl::StrCat(spec.job_id());
  run["BENCHLANE_RUN"] = absl::StrCat(spec.run_id());
  run["BENCHLANE_KIND"] = rpc::NameOf(spec.kind());
  run["BENCHLANE_REPEAT"] = absl::StrCat(spec.kind() == v1::RUN_KIND_PREPARE ? 0 : spec.repeat());
  run["BENCHLANE_FILTER"] = spec.filter();
  run["BENCHLANE_PORT"] = absl::StrCat(places.first_port);
  run["BENCHLANE_SEED"] = absl::StrCat(spec.seed());
  if (metrics::IsSwept(spec.command())) LeaveBlanks(spec.command().load(), run);

  Environment complete = run;
  for (const v1::Param& param : spec.command().params()) {
    complete[param.name()] = spec::CompleteParam(param.value(), run);
  }
  for (const v1::Binding& variable : spec.command().env()) {
    const absl::StatusOr<std::string> value = spec::CompleteTemplate(variable.value(), run);
    if (!value.ok()) return Invalid("env ", variable.name(), ": ", value.status().message());
    complete[variable.name()] = *value;
  }
  return complete;
}

absl::StatusOr<fs::path> EnterWorkspace(const v1::TaskSpec& spec, Workspaces& workspaces,
                                        const FetchBlobs& fetch) {
  // These become file names.
  if (!IsHex(spec.lane(), 16) || !IsHex(spec.workspace(), 16) ||
      !(spec.manifest().empty() || IsSha256(spec.manifest())) || spec.node_rank() < 0 ||
      (spec.has_duet() && (!IsHex(spec.duet().id(), 16) || spec.duet().seat() < 0 ||
                           spec.duet().seat() >= spec.duet().seats())) ||
      (spec.has_rendezvous() && spec.node_rank() >= spec.rendezvous().nodes_size())) {
    return Invalid("the server sent a malformed task");
  }
  return workspaces.Enter(spec, fetch);
}

namespace {

absl::Status StageCommand(const v1::TaskSpec& spec, const TaskFolder& task, const fs::path& tree,
                          const fs::path& build, const StateFolder& state,
                          const ContainerHost& host, disk::Launch& launch) {
  RunPlaces places{launch.folder(), task.out(), build, launch.first_port()};
  if (const std::string table = RankTable(spec.rendezvous()); !table.empty()) {
    places.rank_table = task.rank_table();
    RETURN_IF_ERROR(ReplaceFile(places.rank_table, table));
    chmod(places.rank_table.c_str(), 0644);  // Whatever the agent's umask, and the command's user.
  }
  Environment inherited = InheritedEnvironment(spec, state.account());
  v1::TaskSpec as_seen = spec;
  if (launch.has_container()) {
    ASSIGN_OR_RETURN(inherited, EnterImage(host, state, build, inherited, launch));
    NumberAsInside(launch.container(), as_seen);
  }
  ASSIGN_OR_RETURN(Environment environment, MakeEnvironment(as_seen, places, std::move(inherited)));
  if (spec.has_duet()) {
    RETURN_IF_ERROR(MakeFolders(state.lanes() / spec.lane()));
    launch.set_roll_call(state.lanes() / spec.lane() / ("duet-" + spec.duet().id()));
  }
  launch.set_environments(state.python_facts());
  RETURN_IF_ERROR(CompleteWords(spec.command().argv(), environment, launch));
  {
    const ActAs user(state.account());
    RETURN_IF_ERROR(KeepToTree(spec, tree, state, environment, launch));
    RETURN_IF_ERROR(UsePythonEnvironment(spec, places.build, state, environment));
    NoteFilesBefore(launch);
  }
  RETURN_IF_ERROR(WrapInTool(environment, launch));
  for (std::string& variable : Assignments(environment))
    launch.add_environment(std::move(variable));
  return launch.has_container() ? MountFolders(task, state, launch) : absl::OkStatus();
}

}  // namespace

absl::Status StageTask(const std::string& token, const v1::TaskSpec& spec, int first_port,
                       StateFolder& state, Workspaces& workspaces, const FetchBlobs& fetch,
                       const ContainerHost& host) {
  const TaskFolder task = state.Task(token);
  const bool pulls = spec.repeat() == spec::kPullPosition;
  fs::path tree;
  if (!pulls) {
    ASSIGN_OR_RETURN(tree, EnterWorkspace(spec, workspaces, fetch));
  }
  RETURN_IF_ERROR(MakeFolders(task.path(), 0700));
  if (state.account()) chmod(task.path().c_str(), 0711);
  RETURN_IF_ERROR(state.MakeCommandFolder(task.out()));
  disk::Launch launch;
  *launch.mutable_spec() = spec;
  launch.mutable_spec()->clear_environment();
  launch.set_folder(pulls ? task.out() : StartFolder(spec, tree));
  launch.set_first_port(first_port);
  if (state.account()) *launch.mutable_user() = state.account()->ids;
  if (pulls || !spec.command().image().empty()) RETURN_IF_ERROR(ChooseEngine(host, state, launch));
  if (!pulls && !spec.workdir().empty()) {
    NoteCommit(state.account(), /*users_own=*/!spec.environment().empty(), launch);
    RETURN_IF_ERROR(workspaces.CheckBuiltFrom(spec, launch.source().commit()));
  }
  if (!pulls) {
    RETURN_IF_ERROR(
        StageCommand(spec, task, tree, workspaces.BuildFolder(spec), state, host, launch));
  }
  return ReplaceFile(task.launch(), launch.SerializeAsString(), Durability::kAtomic, 0600);
}

}  // namespace benchlane::agent
