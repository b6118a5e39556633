#include "server/storage/backup.h"

#include "server/storage/removal.h"
#include "tests/server/storage/fixture.h"

namespace benchlane::server {
namespace {

using BackupTest = StorageTest;

TEST_F(BackupTest, ABackupOpensWholeThoughAPruneRanMeanwhile) {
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
