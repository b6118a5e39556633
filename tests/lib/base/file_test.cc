#include "lib/base/file.h"

#include <unistd.h>

#include "tests/support/testing.h"

namespace benchlane {
namespace {

TEST(IsPlainPath, TakesOnlyPathsThatStayInside) {
  for (const char* path : {"a", "a/b", "..a/b..", "..."}) EXPECT_TRUE(IsPlainPath(path)) << path;
  for (const char* path : {"", ".", "..", "/a", "a/", "a//b", "./a", "a/../b"}) {
    EXPECT_FALSE(IsPlainPath(path)) << path;
  }
  EXPECT_FALSE(IsPlainPath(std::string("..\0a", 4)));
}

TEST(MakeParentsInside, MakesTheParentsAndNothingOutside) {
  const TempFolder root, outside;
  ASSERT_OK(MakeParentsInside(root.path(), "a/b/file"));
  EXPECT_THAT(Must(ListFolder(root.path() / "a/b")), testing::IsEmpty());

  fs::create_symlink(outside.path(), root.path() / "a/link");
  EXPECT_EQ(ErrorOf(MakeParentsInside(root.path(), "a/link/c/file")),
            R"("a/link/c/file" goes through a link)");
  EXPECT_EQ(ErrorOf(MakeParentsInside(root.path() / "a", "../c/file")),
            R"("../c/file" leads outside its folder)");
  EXPECT_THAT(Must(ListFolder(outside.path())), testing::IsEmpty());
}

TEST(RemoveTree, RemovesReadOnlyFoldersAndFollowsNoLink) {
  const TempFolder root, outside;
  const fs::path kept = outside.Write("kept", "x");
  root.Write("tree/locked/file", "x");
  fs::create_symlink(outside.path(), root.path() / "tree/locked/link");
  fs::permissions(root.path() / "tree/locked", fs::perms::none);
  ASSERT_OK(RemoveTree(root.path() / "tree"));
  EXPECT_FALSE(PathExists(root.path() / "tree"));
  EXPECT_TRUE(PathExists(kept));
  EXPECT_OK(RemoveTree(root.path() / "tree"));
}

TEST(RemoveTree, SaysSoWhenAFileStays) {
  if (geteuid() == 0) GTEST_SKIP() << "root can remove anything";
  const TempFolder root;
  const fs::path file = root.Write("locked/file", "x");
  fs::permissions(file.parent_path(), fs::perms::owner_read | fs::perms::owner_exec);
  EXPECT_TRUE(absl::IsPermissionDenied(RemoveTree(file)));
}

TEST(ReadFile, RefusesAFileOverItsLimit) {
  const TempFolder root;
  const fs::path file = root.Write("file", "12345");
  EXPECT_EQ(Must(ReadFile(file, 5)), "12345");
  EXPECT_TRUE(absl::IsOutOfRange(ReadFile(file, 4).status()));
}

}  // namespace
}  // namespace benchlane
