#pragma once

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "benchlane/disk/records.pb.h"
#include "lib/base/file.h"

// What of the host a container sees. Errors are the job's.
namespace benchlane::agent {

// Where a container has the agent's program and the socket to its supervisor outside.
inline constexpr char kOwnFolder[] = "/.benchlane";

// Shows `path` under its own name. Call it with the rights of the run's user, so that they bound
// what is found. `lesser_user` is that user if the engine has more rights: the engine looks the
// path up again, and so gets a folder far enough up that the user cannot put a link in its place.
absl::Status AddMount(const fs::path& path, bool read_only, std::optional<uid_t> lesser_user,
                      disk::Container& container);

// This program with its loader and libraries, so that it runs in any image.
void AddOwnProgram(disk::Container& container);

// The lane's devices with their driver's files, and the network adapters for RDMA. They are found
// under `host_root`.
absl::Status AddDevices(const std::vector<v1::Device>& lane, const fs::path& host_root,
                        disk::Container& container);

}  // namespace benchlane::agent
