#pragma once

#include <optional>
#include <string>
#include <vector>

namespace benchlane::trace {

struct Candidate {
  // Its place among the names.
  size_t index = 0;
  // Its name says that it is a trace, so a user should hear if it is none.
  bool expected = false;
  // Ascend writes the rank only in the name of a neighbour, profiler_info_RANK.json.
  std::optional<int> rank;
};

struct Candidates {
  std::vector<Candidate> files;
  // About profiles that are there only in a form that we do not read.
  std::vector<std::string> notes;
};

// Of a tree's files, those that may be traces, in their order. A profile that is there in several
// forms comes once, in the fullest, and of msprof's exports in the newest.
Candidates FindCandidates(const std::vector<std::string>& names);

// If `path` is a trace in the tree that an Ascend profiler writes, the tree's root with its final
// slash. The folders under that are the profiler's, and say nothing of what was profiled.
std::optional<std::string> AscendRoot(const std::string& path);

}  // namespace benchlane::trace
