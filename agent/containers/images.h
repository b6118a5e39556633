#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "benchlane/disk/records.pb.h"
#include "lib/base/process.h"

// From a command's `image` to the one on this machine. An error with INVALID_ARGUMENT is the job's.
namespace benchlane::agent {

struct Image {
  // As disk::Container::image.
  std::string id;
  std::string digest;
  Environment variables;
  std::string user;
  std::vector<std::string> volumes;
  // Why it may not be the latest of its name. Empty as a rule.
  std::string caveat;
};

// Runs the engine's command that pulls, to its end.
using Puller = absl::FunctionRef<absl::Status(const std::vector<std::string>&)>;

// The image with the command's digest, which is pulled only if it is not here. Without a digest,
// what the registry has under the name now, unless an image of that name was built here.
absl::StatusOr<Image> ProvideNamedImage(const disk::Container& container,
                                        const v1::Command& command, Puller pull);

// Reads a file only if it has changed since `memos` last noted its digest. Call it with the rights
// of the run's user.
absl::StatusOr<std::string> DigestOfImageFile(const v1::Command& command, const fs::path& memos);

// `launcher` goes before Apptainer's own words.
absl::StatusOr<Environment> VariablesOfImageFile(const std::string& file,
                                                 std::vector<std::string> launcher);

}  // namespace benchlane::agent
