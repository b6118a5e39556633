#pragma once

#include "agent/containers/engines.h"
#include "agent/tasks/state_folder.h"
#include "lib/base/process.h"

// The part of staging that a task with an image adds.
namespace benchlane::agent {

// What the machine brings to a container.
struct ContainerHost {
  Engines engines;
  fs::path root = "/";
};

// Gives the launch a container with its engine. For an image file, it sets or checks the digest.
absl::Status ChooseEngine(const ContainerHost& host, const StateFolder& state,
                          disk::Launch& launch);

// Gives the container its image, its devices and a HOME. Returns the variables that a command
// inherits there. Of `outside` it keeps only the user's name and the proxies.
absl::StatusOr<Environment> EnterImage(const ContainerHost& host, const StateFolder& state,
                                       const fs::path& build, const Environment& outside,
                                       disk::Launch& launch);

// Gives the spec's devices the indices that they have in the container.
void NumberAsInside(const disk::Container& container, v1::TaskSpec& spec);

// Gives the container the folders that the launch uses.
absl::Status MountFolders(const TaskFolder& task, const StateFolder& state, disk::Launch& launch);

}  // namespace benchlane::agent
