#include "agent/containers/run_words.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/containers/engines.h"
#include "agent/containers/mounts.h"

namespace benchlane::agent {
namespace {

using EngineWords = std::vector<std::string>;

void Append(EngineWords& words, std::initializer_list<std::string> more) {
  words.insert(words.end(), more);
}

void AddMountWords(const disk::Container& container, EngineWords& words) {
  std::vector<disk::Container::Mount> mounts(container.mounts().begin(), container.mounts().end());
  std::ranges::sort(mounts, {}, &disk::Container::Mount::target);  // Parents come first.
  for (const disk::Container::Mount& mount : mounts) {
    words.push_back(absl::StrCat("--mount=type=bind,source=", mount.source(),
                                 ",destination=", mount.target(), mount.read_only() ? ",ro" : ""));
  }
}

void AddUserWords(const disk::Launch& launch, EngineWords& words) {
  const disk::Container& container = launch.container();
  if (container.rootless()) {
    words.emplace_back("--user=0:0");
    if (container.engine() == kPodman) words.emplace_back("--group-add=keep-groups");
    return;
  }
  disk::Launch::User user = launch.user();
  if (!launch.has_user()) {
    user.set_uid(geteuid());
    user.set_gid(getegid());
    std::vector<gid_t> groups(std::max(getgroups(0, nullptr), 0));
    groups.resize(std::max(getgroups(static_cast<int>(groups.size()), groups.data()), 0));
    user.mutable_groups()->Assign(groups.begin(), groups.end());
  }
  words.push_back(absl::StrCat("--user=", user.uid(), ":", user.gid()));
  for (const uint32_t group : user.groups()) words.push_back(absl::StrCat("--group-add=", group));
  if (user.uid() != 0) words.emplace_back("--cap-drop=all");
}

void AddLimitWords(const disk::Container& container, EngineWords& words) {
  const auto add = [&](const char* name, auto resource, rlim_t most) {
    rlimit limit = {};
    getrlimit(resource, &limit);
    // No limit is -1.
    words.push_back(absl::StrCat("--ulimit=", name, "=",
                                 static_cast<int64_t>(std::min(limit.rlim_cur, most)), ":",
                                 static_cast<int64_t>(std::min(limit.rlim_max, most))));
  };
  add("memlock", RLIMIT_MEMLOCK, RLIM_INFINITY);
  add("stack", RLIMIT_STACK, RLIM_INFINITY);
  add("nofile", RLIMIT_NOFILE, RLIM_INFINITY);
  // Podman's own choice is more than a confined root may take.
  if (rlim_t pids = 0; container.engine() == kPodman &&
                       absl::SimpleAtoi(ReadFile("/proc/sys/kernel/pid_max").value_or(""), &pids)) {
    add("nproc", RLIMIT_NPROC, pids);
  }
}

void AddDeviceWords(const disk::Container& container, EngineWords& words) {
  for (const disk::Container::Mount& device : container.devices())
    words.push_back(absl::StrCat("--device=", device.source(), ":", device.target()));
  const std::string gpus = absl::StrJoin(container.gpus(), ",");
  const bool by_hook = container.engine() == kDocker && !gpus.empty();
  if (by_hook) {
    words.push_back(absl::StrCat(R"(--gpus="device=)", gpus, R"(")"));
  } else {
    for (const std::string& id : container.gpus()) words.push_back("--device=nvidia.com/gpu=" + id);
  }
  // Where a vendor's runtime is the default, an image's own values would bring it every device.
  Append(words, {"--env=NVIDIA_VISIBLE_DEVICES=" + (by_hook ? gpus : "void"),
                 "--env=ASCEND_VISIBLE_DEVICES="});
}

EngineWords OciWords(const disk::Launch& launch) {
  const disk::Container& container = launch.container();
  EngineWords words = {container.engine(),
                       "run",
                       "--rm",
                       "--name=" + container.name(),
                       "--label=benchlane",
                       "--log-driver=none",
                       "--no-healthcheck",
                       "--workdir=/"};
  // As much as a command on the host has, and no way to more.
  Append(words, {"--pid=host", "--network=host", "--ipc=host", "--uts=host", "--userns=host",
                 "--pids-limit=-1", "--security-opt=seccomp=unconfined",
                 "--security-opt=label=disable", "--security-opt=no-new-privileges"});
  // The image's are for its commands, which get them again.
  Append(words, {"--env=LD_PRELOAD=", "--env=LD_AUDIT="});
  // What a stage installed into the image would be gone before the runs, which would not notice.
  if (launch.spec().kind() == v1::RUN_KIND_PREPARE) {
    words.emplace_back("--read-only");
    if (std::ranges::count(container.mounts(), "/tmp", &disk::Container::Mount::target) == 0)
      words.emplace_back("--tmpfs=/tmp:exec,mode=1777");
  }
  AddUserWords(launch, words);
  AddLimitWords(container, words);
  AddDeviceWords(container, words);
  AddMountWords(container, words);
  Append(words, {absl::StrCat("--entrypoint=", kOwnFolder, "/loader"), container.image()});
  return words;
}

// It runs as the run's user, and shows all of the host's /dev.
EngineWords ApptainerWords(const disk::Launch& launch) {
  const disk::Container& container = launch.container();
  EngineWords words = {kApptainer,  "--silent",       "exec",    "--cleanenv",
                       "--no-home", "--no-mount=cwd", "--pwd=/", "--no-eval"};
  if (!container.gpus().empty()) words.emplace_back("--nv");
  AddMountWords(container, words);
  Append(words, {container.image(), absl::StrCat(kOwnFolder, "/loader")});
  return words;
}

}  // namespace

std::vector<std::string> RunWords(const disk::Launch& launch, const fs::path& task_folder) {
  EngineWords words =
      launch.container().engine() == kApptainer ? ApptainerWords(launch) : OciWords(launch);
  Append(words, {"--library-path", kOwnFolder, absl::StrCat(kOwnFolder, "/agent"), kInsideArgument,
                 task_folder});
  return words;
}

}  // namespace benchlane::agent
