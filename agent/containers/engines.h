#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/disk/records.pb.h"

namespace benchlane::agent {

inline constexpr char kDocker[] = "docker";
inline constexpr char kPodman[] = "podman";
inline constexpr char kApptainer[] = "apptainer";

// What runs this machine's containers.
struct Engines {
  // Docker or Podman, for images that have a name. Empty if there is neither.
  std::string for_names;
  bool rootless = false;
  // For image files.
  bool apptainer = false;
  // Why one that is installed is of no use.
  std::vector<std::string> notes;

  std::vector<std::string> Names() const;
};

// `choice` is an engine's name, "auto" or "none". Docker comes first, since a daemon that lets this
// user in was set up for the purpose.
Engines FindEngines(const std::string& choice);

// Does nothing where there is none, or where it has gone.
void RemoveContainer(const disk::Container& container);

// The last line of an engine's output, which is where each puts the cause of a failure.
std::string LastWordsOf(absl::string_view output);

}  // namespace benchlane::agent
