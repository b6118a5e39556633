#include "server/storage/upkeep.h"

#include "tests/server/storage/fixture.h"

namespace benchlane::server {
namespace {

using UpkeepTest = StorageTest;

TEST_F(UpkeepTest, PruneKeepsResultsSharedBlobsAndWhatRunningJobsUse) {
  const std::string own = Noise(20'000, 1), shared = Noise(20'000, 2);
  const int64_t old_run = Complete(Start({"old", "common"}), {{"", own}, {"a", shared}});
  const Task running = Start({"common", "running"});
  ASSERT_OK(Append(running, 0, 0, "so far"));
  now_ = 1001;
  const int64_t new_run = Complete(Start(), {{"", shared}});
  const std::vector<std::string> results = ResultsIn(*data_);
  ASSERT_THAT(results, testing::Contains("wall_time=1.5").Times(2));

  EXPECT_EQ(Must(Prune(*data_, 1000, /*dry_run=*/false)).jobs(), 1);
  EXPECT_EQ(ErrorOf(ReadOutput(*data_, old_run)), "the log and artifacts of run 1 were pruned");
  EXPECT_FALSE(PathExists(BlobFile(own)));
  EXPECT_FALSE(PathExists(BlobFile("old")));
  EXPECT_OK(CheckSourceIsStored(data_->blobs(),
                                Must(coordinator_.FindTask(agent_, running.token)).manifest));
  EXPECT_EQ(Must(ReadOutput(*data_, running.run_id)), "so far");
  EXPECT_TRUE(Must(ReadOutput(*data_, new_run)) == shared);
  EXPECT_EQ(ResultsIn(*data_), results);
}

TEST_F(UpkeepTest, ADryRunRemovesNothingAndCountsWhatAPruneFrees) {
  const std::string large = Noise(20'000);
  const int64_t run = Complete(Start(), {{"", "small"}, {"a", large}});
  const Task abandoned = Start();
  ASSERT_OK(Append(abandoned, 0, 0, "partial"));
  Abandon(abandoned);
  // The last is the manifest of an empty source.
  const int64_t bytes = 5 + 7 + FileSize(BlobFile(large)) + FileSize(BlobFile(""));

  EXPECT_EQ(Must(Prune(*data_, 999, /*dry_run=*/false)).bytes(), 0);
  EXPECT_EQ(Must(Prune(*data_, now_, /*dry_run=*/true)).bytes(), bytes);
  EXPECT_TRUE(Must(ReadOutput(*data_, run, 0, "a")) == large);
  EXPECT_EQ(Must(ReadOutput(*data_, abandoned.run_id)), "partial");
  EXPECT_EQ(Must(Prune(*data_, now_, /*dry_run=*/false)).bytes(), bytes);
  EXPECT_THAT(Must(ListFolder(data_->spool())), testing::IsEmpty());
  EXPECT_THAT(Must(data_->blobs().ListFiles({})), testing::IsEmpty());
}

TEST_F(UpkeepTest, ABackupOpensWholeThoughAPruneRanMeanwhile) {
  const std::string log = Noise(kChunkBytes + 1);
  const int64_t run = Complete(Start({"file"}), {{"", log}, {"a", "small"}});
  const Task abandoned = Start();
  ASSERT_OK(Append(abandoned, 0, 0, "partial"));
  Abandon(abandoned);

  std::map<std::string, std::string> files;
  ASSERT_OK(Backup(*data_, [&](const v1::BackupPiece& piece) {
    files[piece.path()] += piece.data();
    return Prune(*data_, now_, /*dry_run=*/false).status();
  }));
  EXPECT_THAT(Must(ListFolder(data_->scratch())), testing::IsEmpty());
  for (const auto& [path, bytes] : files) folder_.Write("copy/" + path, bytes);

  const auto copy = Must(DataFolder::Open(folder_.path() / "copy"));
  EXPECT_EQ(copy->database().id(), data_->database().id());
  EXPECT_EQ(Must(copy->database().Get(db::LastTaskOfSnapshot)), 2);
  EXPECT_EQ(Must(data_->database().Get(db::LastTaskOfSnapshot)), 0);
  EXPECT_EQ(ResultsIn(*copy), ResultsIn(*data_));
  EXPECT_TRUE(Must(ReadOutput(*copy, run)) == log);
  EXPECT_EQ(Must(ReadOutput(*copy, run, 0, "a")), "small");
  EXPECT_EQ(Must(ReadOutput(*copy, abandoned.run_id)), "partial");
  EXPECT_EQ(Must(copy->blobs().ReadWhole(Sha256Hex("file"), 4)), "file");
}

}  // namespace
}  // namespace benchlane::server
