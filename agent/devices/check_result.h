#pragma once

#include <string>
#include <vector>

namespace benchlane::agent {

struct CheckResult {
  // kWarning: runs work, but their numbers may be noisy. kBroken: some runs will not work.
  enum Level { kOk, kSkipped, kWarning, kBroken };

  Level level;
  // Scripts depend on these names.
  std::string check;
  std::string text;
  // What to do. Every warning and every breakage has it.
  std::string advice;
};

using CheckResults = std::vector<CheckResult>;

}  // namespace benchlane::agent
