#include "lib/base/release.h"

#include "tests/support/testing.h"

namespace benchlane {
namespace {

TEST(Release, IsComparedByNumberAndNotByItsPatch) {
  EXPECT_TRUE(IsLaterRelease("0.10.0", "0.9.3"));
  EXPECT_TRUE(IsLaterRelease("1.0.0", "0.11.0"));
  EXPECT_FALSE(IsLaterRelease("0.9.3", "0.10.0"));
  EXPECT_FALSE(IsLaterRelease("0.9.3", "0.9.0"));
  EXPECT_FALSE(IsLaterRelease("", "0.1.0"));
  EXPECT_FALSE(IsLaterRelease("0.1.0", "nightly"));
}

}  // namespace
}  // namespace benchlane
