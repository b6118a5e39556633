#pragma once

#include <string>
#include <vector>

#include "agent/supervisor/task_folder.h"
#include "benchlane/disk/records.pb.h"

namespace benchlane::agent {

// Notes the files that `collect` matches before the run, to tell afterwards which ones it wrote.
void NoteFilesBefore(disk::Launch& launch);

struct Artifact {
  std::string name;
  fs::path path;
  int64_t size = 0;
};

struct Harvest {
  // By name, and within the limits.
  std::vector<Artifact> artifacts;
  // What was left out, and why.
  std::vector<std::string> notes;
  // The names that those would have had.
  std::vector<std::string> left_out;
  // Set if a limit was passed or a folder cannot be read, which fails the run.
  std::string problem;
};

// All files in $BENCHLANE_OUT, and those that `collect` matches and the run wrote. A link counts
// only if it leads to a file inside the same folder. Collected files that the run created in a
// lane's own folder move into $BENCHLANE_OUT.
Harvest FindArtifacts(const disk::Launch& launch, const TaskFolder& task);

}  // namespace benchlane::agent
