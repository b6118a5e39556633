#include "agent/tasks/artifacts.h"

#include <sys/stat.h>
#include <unistd.h>

#include "agent/tasks/account.h"
#include "lib/base/protocol.h"
#include "tests/support/testing.h"

namespace benchlane::agent {
namespace {

using testing::ElementsAre;

// The run works in work/, and $BENCHLANE_OUT is out/.
class ArtifactsTest : public testing::Test {
 protected:
  void Begin(const std::vector<std::string>& collect, int64_t max_bytes = 1000) {
    for (const char* name : {"work", "out"}) ASSERT_OK(MakeFolders(root_ / name));
    launch_.set_folder(root_ / "work");
    launch_.mutable_spec()->set_max_artifact_bytes(max_bytes);
    for (const std::string& glob : collect) {
      launch_.mutable_spec()->mutable_command()->add_collect(glob);
    }
    NoteFilesBefore(launch_);
  }

  void WriteFiles(const std::vector<std::string>& names) {
    for (const std::string& name : names) temp_.Write(name, name);
  }

  // "name=bytes" for each artifact.
  std::vector<std::string> End() {
    harvest_ = FindArtifacts(launch_, TaskFolder(root_));
    std::vector<std::string> found;
    for (const Artifact& artifact : harvest_.artifacts) {
      found.push_back(artifact.name + "=" + Must(ReadFile(artifact.path)));
    }
    return found;
  }

  const TempFolder temp_;
  const fs::path root_ = fs::canonical(temp_.path());
  disk::Launch launch_;
  Harvest harvest_;
};

TEST_F(ArtifactsTest, CollectsOnlyWhatThisRunWrote) {
  WriteFiles({"work/stale.log", "work/again.log"});
  Begin({"*.log"});
  EXPECT_THAT(End(), testing::IsEmpty());
  EXPECT_THAT(harvest_.notes, ElementsAre("collect matched no file that this run wrote"));
  WriteFiles({"work/again.log", "work/new.log", "work/new.txt", "work/a/deep.log", "out/a/b"});
  EXPECT_THAT(End(),
              ElementsAre("a/b=out/a/b", "again.log=work/again.log", "new.log=work/new.log"));
}

TEST_F(ArtifactsTest, AFolderThatItMadeUnreadableIsAProblem) {
  const std::optional<Account> nobody =
      geteuid() == 0 ? std::optional(Must(LookUpAccount("nobody"))) : std::nullopt;
  fs::permissions(root_, fs::perms::all);
  const ActAs user(nobody);
  ASSERT_OK(MakeFolders(root_ / "work/old", 0));
  Begin({"**/*.log"});
  End();
  EXPECT_EQ(harvest_.problem, "");
  ASSERT_OK(MakeFolders(root_ / "out/new", 0));
  End();
  EXPECT_EQ(harvest_.problem, R"(cannot read its folder "new")");
}

TEST_F(ArtifactsTest, AnOldLinkCountsOnceItsFileIsWritten) {
  temp_.Write("work/runs/log", "old");
  fs::create_symlink("runs/log", root_ / "work/latest");
  Begin({"latest"});
  EXPECT_THAT(End(), testing::IsEmpty());
  temp_.Write("work/runs/log", "newer");
  EXPECT_THAT(End(), ElementsAre("latest=newer"));
}

TEST_F(ArtifactsTest, TwoStarsSpanFoldersAndAFolderIsTakenWhole) {
  Begin({"**/*.json", "./logs/", "logs/**"});
  WriteFiles({"work/a.json", "work/b/c/d.json", "work/b/e.txt", "work/logs/f/g"});
  EXPECT_THAT(End(), ElementsAre("a.json=work/a.json", "b/c/d.json=work/b/c/d.json",
                                 "logs/f/g=work/logs/f/g"));
}

TEST_F(ArtifactsTest, LeavesOutLinksThatLeadOutsideAndSaysSo) {
  Begin({"*/file"});
  WriteFiles({"out/real", "outside/file"});
  fs::create_symlink("real", root_ / "out/inside");
  fs::create_symlink("../outside/file", root_ / "out/escape");
  fs::create_symlink("../outside", root_ / "work/through");
  ASSERT_EQ(mkfifo((root_ / "out/fifo").c_str(), 0600), 0);
  EXPECT_THAT(End(), ElementsAre("inside=out/real", "real=out/real"));
  EXPECT_THAT(harvest_.notes,
              ElementsAre(R"("escape" was left out: it is a link that leads outside)",
                          R"("fifo" was left out: it is not a plain file)",
                          "collect matched no file that this run wrote"));
}

TEST_F(ArtifactsTest, ACollectedFileGivesWayToOutAndTakesNobodysName) {
  Begin({"**"});
  WriteFiles({"out/a", "work/a", "work/collected-a", "out/b", "work/b/1", "work/b/2", "out/c/1",
              "work/c", "out/d/1", "work/d/2"});
  EXPECT_THAT(End(),
              ElementsAre("a=out/a", "b=out/b", "c/1=out/c/1", "collected-a=work/collected-a",
                          "collected-b/1=work/b/1", "collected-b/2=work/b/2", "collected-c=work/c",
                          "collected-collected-a=work/a", "d/1=out/d/1", "d/2=work/d/2"));
}

TEST_F(ArtifactsTest, OverTheLimitKeepsTheSmallestAndNamesTheLargest) {
  Begin({}, /*max_bytes=*/5);
  temp_.Write("out/b", "123");
  temp_.Write("out/c", "12");
  End();
  EXPECT_EQ(harvest_.problem, "");
  temp_.Write("out/a", "1234");
  EXPECT_THAT(End(), ElementsAre("b=123", "c=12"));
  EXPECT_EQ(harvest_.problem,
            R"(its artifacts are over the limit of 5 B; the largest is "a" (4 B))");
}

TEST_F(ArtifactsTest, TooManyFilesIsAProblem) {
  Begin({});
  const fs::path empty = temp_.Write("empty", "");
  for (int i = 0; i <= kMaxArtifacts; ++i) {
    fs::create_hard_link(empty, root_ / "out" / absl::StrCat(i));
  }
  const Harvest harvest = FindArtifacts(launch_, TaskFolder(root_));
  EXPECT_EQ(harvest.artifacts.size(), kMaxArtifacts);
  EXPECT_THAT(harvest.problem, testing::StartsWith("it has 10001 artifacts"));
}

}  // namespace
}  // namespace benchlane::agent
