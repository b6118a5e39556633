#include "agent/tasks/workspaces.h"

#include "lib/base/hash.h"
#include "tests/support/testing.h"

namespace benchlane::agent {
namespace {

// The source is the script run.sh, and a link "outside" to a folder that is not part of it.
class WorkspacesTest : public testing::Test {
 protected:
  WorkspacesTest() {
    v1::Manifest manifest;
    v1::Manifest::Entry& file = *manifest.add_entries();
    file.set_path("run.sh");
    file.set_hash(Serve("script"));
    file.set_size(6);
    file.set_executable(true);
    v1::Manifest::Entry& link = *manifest.add_entries();
    link.set_path("outside");
    link.set_link_target(data_);
    manifest_ = Serve(manifest.SerializeAsString());
  }

  std::string Serve(const std::string& bytes) {
    return served_.emplace(Sha256Hex(bytes), bytes).first->first;
  }

  static std::string Key(char digit) { return std::string(32, digit); }

  v1::TaskSpec Spec(v1::RunKind kind, char lane, int stages = 0, char workspace = 'a') const {
    v1::TaskSpec spec;
    spec.set_kind(kind);
    spec.set_lane(Key(lane));
    spec.set_workspace(Key(workspace));
    spec.set_stages(stages);
    spec.set_manifest(manifest_);
    return spec;
  }

  v1::TaskSpec Linking(const std::string& name, const fs::path& target) const {
    v1::TaskSpec spec = Spec(v1::RUN_KIND_MEASURE, '1');
    v1::Binding& link = *spec.mutable_command()->add_links();
    link.set_name(name);
    link.set_value(target);
    return spec;
  }

  absl::StatusOr<fs::path> Enter(const v1::TaskSpec& spec) {
    return workspaces_.Enter(spec, [&](const std::vector<std::string>& hashes, const auto& sink) {
      for (const std::string& hash : hashes) {
        v1::BlobPiece piece;
        piece.set_hash(hash);
        piece.set_data(served_.at(hash));
        piece.set_last(true);
        ++fetched_;
        RETURN_IF_ERROR(sink(piece));
      }
      return absl::OkStatus();
    });
  }

  // Returns its tree.
  fs::path Prepare(char workspace, int days_ago = 0) {
    const v1::TaskSpec spec = Spec(v1::RUN_KIND_PREPARE, '0', 1, workspace);
    fs::path tree = Must(Enter(spec));
    EXPECT_OK(workspaces_.MarkStageDone(spec));
    fs::last_write_time(tree.parent_path(),
                        fs::file_time_type::clock::now() - std::chrono::days(days_ago));
    return tree;
  }

  const TempFolder temp_;
  const fs::path data_ = temp_.Write("data/set", "data").parent_path();
  const std::unique_ptr<StateFolder> state_ =
      Must(StateFolder::Open(temp_.path() / "state", std::nullopt, "boot"));
  Workspaces workspaces_{*state_};
  std::map<std::string, std::string> served_;
  std::string manifest_;
  int fetched_ = 0;
};

TEST_F(WorkspacesTest, EachLaneKeepsItsOwnCopyOfOneDownload) {
  const fs::path script = Must(Enter(Spec(v1::RUN_KIND_MEASURE, '1'))) / "run.sh";
  EXPECT_NE(fs::status(script).permissions() & fs::perms::owner_exec, fs::perms::none);
  fs::resize_file(script, 3);
  EXPECT_EQ(Must(ReadFile(Must(Enter(Spec(v1::RUN_KIND_MEASURE, '2'))) / "run.sh")), "script");
  EXPECT_EQ(Must(ReadFile(Must(Enter(Spec(v1::RUN_KIND_MEASURE, '1'))) / "run.sh")), "scr");
  EXPECT_EQ(fetched_, 2);
}

TEST_F(WorkspacesTest, AFileThatArrivesDamagedIsNotKept) {
  served_[Sha256Hex("script")] = "scrapt";
  EXPECT_TRUE(absl::IsDataLoss(Enter(Spec(v1::RUN_KIND_MEASURE, '1')).status()));
  served_[Sha256Hex("script")] = "script";
  EXPECT_EQ(Must(ReadFile(Must(Enter(Spec(v1::RUN_KIND_MEASURE, '1'))) / "run.sh")), "script");
}

TEST_F(WorkspacesTest, ALaneGetsThePreparedTreeWithItsTimes) {
  const v1::TaskSpec measure = Spec(v1::RUN_KIND_MEASURE, '1', 1);
  EXPECT_TRUE(absl::IsOutOfRange(Enter(measure).status()));
  const fs::path built = Prepare('a') / "built";
  ASSERT_OK(ReplaceFile(built, "binary"));
  fs::last_write_time(built, fs::last_write_time(built) - std::chrono::hours(1));
  const fs::path copy = Must(Enter(measure)) / "built";
  EXPECT_FALSE(fs::equivalent(copy, built));
  EXPECT_EQ(Must(ReadFile(copy)), "binary");
  EXPECT_TRUE(fs::last_write_time(copy) == fs::last_write_time(built));
  EXPECT_THAT(Workspaces(*state_).Prepared(), testing::ElementsAre(Key('a')));
  EXPECT_FALSE(PathExists(Prepare('a') / "built"));
}

TEST_F(WorkspacesTest, ALinkReplacesAFileOfTheCopyButGoesThroughNoLink) {
  EXPECT_EQ(fs::read_symlink(Must(Enter(Linking("run.sh", data_))) / "run.sh"), data_);
  EXPECT_THAT(ErrorOf(Enter(Linking("outside/set", data_))),
              testing::HasSubstr("goes through a link"));
  EXPECT_THAT(ErrorOf(Enter(Linking("a", data_ / "absent"))),
              testing::HasSubstr("is not on this agent"));
  EXPECT_EQ(Must(ReadFile(data_ / "set")), "data");
}

TEST_F(WorkspacesTest, ALinkReplacesNothingInAWorkdir) {
  const fs::path mine = temp_.Write("workdir/mine", "mine");
  v1::TaskSpec spec = Linking("mine", data_);
  spec.clear_manifest();
  spec.set_workdir(mine.parent_path());
  EXPECT_EQ(ErrorOf(Enter(spec)), R"(link "mine": the workdir already has something else there)");
  EXPECT_EQ(Must(ReadFile(mine)), "mine");
}

TEST_F(WorkspacesTest, EvictsByAgeThenByLastUseButNeverOneInUse) {
  if (IsNearlyFull(temp_.path())) GTEST_SKIP() << "a full disk evicts more";
  Prepare('a', 30);
  const fs::path expired = Prepare('b', 8);
  Prepare('c', 3);
  Prepare('d', 2);
  workspaces_.Evict({Key('a')}, {});
  EXPECT_THAT(workspaces_.Prepared(), testing::ElementsAre(Key('a'), Key('c'), Key('d')));
  EXPECT_FALSE(PathExists(expired));
  ASSERT_OK(Enter(Spec(v1::RUN_KIND_MEASURE, '1', 1, 'c')));
  workspaces_.Evict({Key('a')}, {.count = 1});
  EXPECT_THAT(workspaces_.Prepared(), testing::ElementsAre(Key('a'), Key('c')));
}

}  // namespace
}  // namespace benchlane::agent
