#include "lib/source/patch.h"

#include "lib/base/hash.h"
#include "tests/support/testing.h"

namespace benchlane::source {
namespace {

TEST(Patch, OfScatteredEditsIsSmallAndGivesTheTarget) {
  std::string base;
  for (int i = 0; i < 30'000; ++i) base += Sha256Hex(absl::StrCat(i));
  std::string target = base;
  target.insert(1'500'000, "added").erase(700'000, 64).replace(10, 6, "edited");
  const std::string patch = MakePatch(base, target);
  EXPECT_LT(patch.size(), 2000);
  EXPECT_TRUE(Must(ApplyPatch(base, patch, std::ssize(target))) == target);
  EXPECT_THAT(ErrorOf(ApplyPatch(base, patch, std::ssize(target) - 1)),
              testing::HasSubstr("too large"));
  EXPECT_EQ(ErrorOf(ApplyPatch("", patch, INT64_MAX)), "the patch is damaged");
}

TEST(Patch, TakesEmptyBlobsAndRefusesWhatIsNoPatch) {
  EXPECT_EQ(Must(ApplyPatch("", MakePatch("", "new"), 3)), "new");
  EXPECT_EQ(Must(ApplyPatch("old", MakePatch("old", ""), 0)), "");
  EXPECT_TRUE(absl::IsInvalidArgument(ApplyPatch("old", "", 100).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(ApplyPatch("old", "this is no frame", 100).status()));
}

}  // namespace
}  // namespace benchlane::source
