#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "benchlane/v1/model.pb.h"

namespace benchlane::client {

// An analysed trace, and where it is from.
struct ProfileEntry {
  // For a file on disk, only `profile` is set.
  v1::RunProfile stored;
  int64_t job_id = 0;
  // What messages and tables call it.
  std::string title;
  // Its row's name in the layouts.
  std::string model;

  const v1::Profile& profile() const { return stored.profile(); }
};

// The traces of some files or runs.
struct ProfileSet {
  std::vector<ProfileEntry> entries;
  // A line for each file, folder or run that should have given a trace and did not.
  std::vector<std::string> problems;
  // 2 if one of those was bad input, else 1 if there are any.
  int exit_code = 0;

  void AddProblem(std::string line, int code = 1) {
    problems.push_back(std::move(line));
    exit_code = std::max(exit_code, code);
  }
};

}  // namespace benchlane::client
