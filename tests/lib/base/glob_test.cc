#include "lib/base/glob.h"

#include "tests/support/testing.h"

namespace benchlane {
namespace {

using Paths = std::vector<std::string>;

Paths Matching(const std::string& pattern, Paths paths) {
  std::erase_if(paths, [&](const std::string& path) { return !Glob(pattern).Matches(path); });
  return paths;
}

TEST(Glob, WildcardsStayInsideOneName) {
  EXPECT_EQ(Matching("./*.log", {"a.log", ".log", "a/b.log", "a.logs", "axlog", "a\n\xff.log"}),
            (Paths{"a.log", ".log", "a\n\xff.log"}));
  EXPECT_EQ(Matching("a?b", {"axb", "a吞b", "a/b", "ab"}), (Paths{"axb", "a吞b"}));
  EXPECT_EQ(Matching("a[+-9]b", {"a5b", "a/b"}), Paths{"a5b"});
  EXPECT_EQ(Matching("a**b", {"axb", "a/b"}), Paths{"axb"});
}

TEST(Glob, TwoStarsSpanAnyNumberOfFolders) {
  EXPECT_EQ(Matching("a/**/z", {"a/z", "a/b/c/z", "a/bz", "b/a/z"}), (Paths{"a/z", "a/b/c/z"}));
  EXPECT_EQ(Matching("a/**", {"a", "a/b", "a/b/c", "ab"}), (Paths{"a/b", "a/b/c"}));
}

TEST(Glob, ClassesReadAsInTheShell) {
  const Paths names = {"-", "5", "]", "a", "b"};
  EXPECT_EQ(Matching("[a-b]", names), (Paths{"a", "b"}));
  EXPECT_EQ(Matching("[^a-b]", names), (Paths{"-", "5", "]"}));
  EXPECT_EQ(Matching("[]a]", names), (Paths{"]", "a"}));
  EXPECT_EQ(Matching("[!]a]", names), (Paths{"-", "5", "b"}));
  EXPECT_EQ(Matching("[!-a]", names), (Paths{"5", "]", "b"}));
}

TEST(Glob, OtherCharactersArePlain) {
  EXPECT_EQ(Matching(R"(\*(a+)[)", {"*(a+)[", "x(a+)[", "*aa["}), Paths{"*(a+)["});
}

}  // namespace
}  // namespace benchlane
