#include "agent/tasks/container.h"

#include "absl/strings/match.h"
#include "agent/containers/images.h"
#include "agent/containers/mounts.h"
#include "agent/runtime/named_python.h"
#include "agent/supervisor/command.h"
#include "agent/supervisor/contained/inside.h"
#include "agent/tasks/workspaces.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"
#include "lib/spec/image.h"

namespace benchlane::agent {
namespace {

// For an image that has gone since the job pulled it, or whose name led elsewhere on this agent.
absl::Status PullQuietly(const std::vector<std::string>& words) {
  ASSIGN_OR_RETURN(const ProcessOutput said,
                   RunProcess(words, CurrentEnvironment(), absl::Hours(1)));
  if (said.exit_code == 0) return absl::OkStatus();
  return absl::InternalError(words[0] + " could not pull it: " + LastWordsOf(said.err));
}

absl::StatusOr<Image> FindImage(const StateFolder& state, const disk::Launch& launch) {
  const v1::Command& command = launch.spec().command();
  if (launch.container().engine() != kApptainer)
    return ProvideNamedImage(launch.container(), command, PullQuietly);
  ASSIGN_OR_RETURN(Environment variables,
                   VariablesOfImageFile(command.image(), LauncherFor(state.account())));
  return Image{command.image(), command.image_digest(), std::move(variables)};
}

// Stages share one, and each variant of a lane gets a copy of that, so that what one side installs
// in its `setup` does not reach the other.
absl::StatusOr<fs::path> MakeHome(const v1::TaskSpec& spec, const StateFolder& state,
                                  const fs::path& build) {
  const ActAs user(state.account());
  const fs::path prepared = build / "home";
  const fs::path own =
      spec.kind() == v1::RUN_KIND_PREPARE
          ? prepared
          : state.lanes() / spec.lane() / ("home-" + Sha256Hex(spec.variant()).substr(0, 16));
  RETURN_IF_ERROR(MakeFolders(own.parent_path()));
  RETURN_IF_ERROR(MakeOnce(own, [&](const fs::path& draft) {
    return PathExists(prepared) ? CopyTree(prepared, draft) : MakeFolders(draft);
  }));
  return own;
}

}  // namespace

absl::Status ChooseEngine(const ContainerHost& host, const StateFolder& state,
                          disk::Launch& launch) {
  v1::Command& command = *launch.mutable_spec()->mutable_command();
  // These become an engine's arguments.
  if (!spec::IsImage(command.image()) ||
      !(command.image_digest().empty() || spec::IsImageDigest(command.image_digest()))) {
    return Invalid("the server sent a malformed task");
  }
  const bool is_file = spec::IsImageFile(command.image());
  if (is_file ? !host.engines.apptainer : host.engines.for_names.empty())
    return Precondition("the agent no longer has an engine for its image");
  launch.mutable_container()->set_engine(is_file ? kApptainer : host.engines.for_names);
  launch.mutable_container()->set_rootless(!is_file && host.engines.rootless);
  launch.mutable_container()->set_pulled(state.pulled());
  if (!is_file) return absl::OkStatus();
  const ActAs user(state.account());
  ASSIGN_OR_RETURN(*command.mutable_image_digest(),
                   DigestOfImageFile(command, state.python_facts()));
  return absl::OkStatus();
}

absl::StatusOr<Environment> EnterImage(const ContainerHost& host, const StateFolder& state,
                                       const fs::path& build, const Environment& outside,
                                       disk::Launch& launch) {
  absl::StatusOr<Image> image = FindImage(state, launch);
  RETURN_IF_ERROR(Annotate(image.status(), "its image"));
  disk::Container& container = *launch.mutable_container();
  container.set_image(image->id);
  container.set_image_user(image->user);
  container.mutable_volumes()->Assign(image->volumes.begin(), image->volumes.end());
  // Apptainer's is the host's.
  if (container.engine() != kApptainer) container.set_image_home(ValueOf(image->variables, "HOME"));
  const auto& devices = launch.spec().devices();
  RETURN_IF_ERROR(AddDevices({devices.begin(), devices.end()}, host.root, container));
  Environment variables = std::move(image->variables);
  variables.try_emplace("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
  for (const auto& [name, value] : outside) {
    if (name == "USER" || name == "LOGNAME" || absl::EndsWithIgnoreCase(name, "_proxy"))
      variables[name] = value;
  }
  // Python asks for this first, and an image's list of users may lack ours.
  variables.try_emplace("USER", "benchlane");
  ASSIGN_OR_RETURN(*container.mutable_home(), MakeHome(launch.spec(), state, build));
  variables["HOME"] = container.home();
  // Where pip puts the programs that it cannot put into the image.
  variables["PATH"].insert(0, container.home() + "/.local/bin:");
  return variables;
}

void NumberAsInside(const disk::Container& container, v1::TaskSpec& spec) {
  if (container.engine() == kApptainer || !UsesAccelerators(spec)) return;
  for (int i = 0; i < spec.devices_size(); ++i) spec.mutable_devices(i)->set_index(i);
}

absl::Status MountFolders(const TaskFolder& task, const StateFolder& state, disk::Launch& launch) {
  disk::Container& container = *launch.mutable_container();
  const bool has_engine_user = container.engine() != kApptainer;
  if (has_engine_user) container.set_name("benchlane-" + task.path().filename().native());
  AddOwnProgram(container);
  disk::Container::Mount& socket = *container.add_mounts();
  socket.set_source(task.socket());
  socket.set_target(kSocketInside);

  const std::optional<uid_t> lesser_user =
      state.account() && has_engine_user ? std::optional(state.account()->ids.uid()) : std::nullopt;
  const auto add = [&](const fs::path& path, bool read_only = false) {
    return AddMount(path, read_only, lesser_user, container);
  };
  const ActAs user(state.account());
  for (const fs::path& folder : {task.out(), state.workspaces(), state.lanes(),
                                 state.python_packages(), state.python_facts()}) {
    RETURN_IF_ERROR(add(folder));
  }
  if (PathExists(task.rank_table())) RETURN_IF_ERROR(add(task.rank_table(), true));
  // What it was lent may be links to there.
  if (!launch.own_code().lent().empty()) RETURN_IF_ERROR(add(launch.own_code().checkout(), true));
  if (!launch.spec().workdir().empty())
    RETURN_IF_ERROR(Annotate(add(launch.spec().workdir()), "workdir"));
  for (const v1::Binding& link : launch.spec().command().links())
    RETURN_IF_ERROR(Annotate(add(link.value()), "link " + Quoted(link.name())));
  return absl::OkStatus();
}

}  // namespace benchlane::agent
