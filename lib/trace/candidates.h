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
// forms comes once, in the fullest.
Candidates FindCandidates(const std::vector<std::string>& names);

}  // namespace benchlane::trace
