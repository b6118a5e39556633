#include "tests/fuzz/targets.h"
#include "tests/support/testing.h"

namespace benchlane::fuzz {
namespace {

TEST(FuzzSeeds, EveryTargetKeepsItsPromisesOnItsSeeds) {
  const fs::path seeds = fs::path(TESTS_DIR) / "seeds";
  std::vector<std::string> names;
  for (const Target& target : kTargets) {
    names.emplace_back(target.name);
    target.run("");
    for (const std::string& seed : Must(ListFolder(seeds / target.name))) {
      target.run(Must(ReadFile(seeds / target.name / seed)));
    }
  }
  // run.sh finds the targets by their folders.
  EXPECT_EQ(Must(ListFolder(seeds)), names);
}

}  // namespace
}  // namespace benchlane::fuzz
