#include "server/storage/removal.h"

#include <thread>

#include "db/imports.h"
#include "server/storage/sweep.h"
#include "tests/server/storage/fixture.h"

namespace benchlane::server {
namespace {

using RemovalTest = StorageTest;

TEST_F(RemovalTest, PruneKeepsResultsSharedBlobsAndWhatRunningJobsUse) {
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

TEST_F(RemovalTest, ADryRunRemovesNothingAndCountsWhatAPruneFrees) {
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
  EXPECT_THAT(Must(data_->blobs().ListHashes()), testing::IsEmpty());
}

TEST_F(RemovalTest, WhatComesIntoUseDuringASweepStaysUntilItIsLetGo) {
  const std::string log = Noise(20'000);
  Complete(Start({"again", "asked for", "gone"}), {{"", log}});
  Task second;
  {
    const Sweeping sweeping(*data_);
    Sweep sweep = Must(data_->database().Answer(
        /*writes=*/true, [&](db::Connection& db) -> absl::StatusOr<Sweep> {
          db::MarkJobPruned(db, 1);
          db::PruneTask(db, 1);
          return PlanSweep(*data_, db, {now_});
        }));
    ASSERT_EQ(sweep.blobs.size(), 5);
    now_ = 1001;
    second = Start({"again"});
    Complete(second, {{"", log}});
    EXPECT_TRUE(data_->blobs().IsSound(Sha256Hex("asked for")));
    ASSERT_OK(CarryOut(*data_, sweep, "test"));
    EXPECT_EQ(sweep.files, 2);
  }
  EXPECT_FALSE(PathExists(BlobFile("gone")));
  EXPECT_EQ(Must(Prune(*data_, 1000, /*dry_run=*/false)).files(), 1);
  EXPECT_FALSE(PathExists(BlobFile("asked for")));
  EXPECT_TRUE(PathExists(BlobFile("again")));
  EXPECT_TRUE(Must(ReadOutput(*data_, second.run_id)) == log);
  ASSERT_OK(Prune(*data_, now_, /*dry_run=*/false));
  EXPECT_THAT(Must(data_->blobs().ListHashes()), testing::IsEmpty());
}

TEST_F(RemovalTest, ASweepBeginsOnlyAfterEarlierHoldsAndWaitsForNoLaterOne) {
  BlobClaims& claims = data_->blobs().claims();
  std::shared_ptr<void> earlier = claims.Hold(), later;
  std::atomic<bool> released = false;
  std::thread sweeper([&] {
    claims.BeginSweep();
    EXPECT_TRUE(released);
  });
  while ((later = claims.Hold()) == earlier) std::this_thread::yield();
  released = true;
  earlier.reset();
  sweeper.join();
}

TEST_F(RemovalTest, APruneThatWasCutShortIsFinishedByTheNext) {
  Outputs outputs = {{"", Noise(20'000)}};
  for (int i = 0; i < 20; ++i) outputs.emplace_back(absl::StrCat("file", i), "small");
  Complete(Start(), outputs);
  ASSERT_OK(data_->database().Write([](db::Connection& db) {
    db::MarkJobPruned(db, 1);
    EXPECT_TRUE(db::PruneTask(db, 1));
    return absl::OkStatus();
  }));
  ASSERT_OK(Prune(*data_, 0, /*dry_run=*/false));
  EXPECT_THAT(Must(data_->blobs().ListHashes()), testing::IsEmpty());
  EXPECT_EQ(Must(data_->database().Get(
                [](db::Connection& db) { return db.Int("SELECT count(*) FROM outputs"); })),
            0);
}

TEST_F(RemovalTest, AnImportUnderWayCanBeNeitherDeletedNorCancelled) {
  const int64_t id = Must(data_->database().Answer(/*writes=*/true, [&](db::Connection& db) {
    return absl::StatusOr<int64_t>(db::InsertImportJob(db, "ann", "net", now_));
  }));
  v1::Token ann;
  ann.set_name("ann");
  EXPECT_THAT(ErrorOf(DeleteJob(*data_, ann, id, now_)), testing::HasSubstr("has not finished"));
  EXPECT_THAT(ErrorOf(coordinator_.Cancel(ann, id)), testing::HasSubstr("--undo"));
}

TEST_F(RemovalTest, AnImportThatACrashCutShortIsGoneAtTheNextStart) {
  const fs::path root = folder_.path() / "other";
  v1::Series series;
  series.set_name("net");
  series.add_points();
  ASSERT_OK(Must(DataFolder::Open(root))->database().Write([&](db::Connection& db) {
    db::InsertImportedPoints(db, db::InsertImportJob(db, "ann", "net", now_), series, 0, 1);
    db::FinishImports(db, now_);
    db::InsertImportedPoints(db, db::InsertImportJob(db, "ann", "net", now_), series, 0, 1);
    return absl::OkStatus();
  }));
  EXPECT_EQ(ResultsIn(*Must(DataFolder::Open(root))).size(), 1);
}

TEST_F(RemovalTest, OnlyWhatTheDatabaseKnowsIsEverRemoved) {
  BlobStore::Drafts drafts(1);
  drafts[0] = Must(data_->blobs().Begin());
  ASSERT_OK(drafts[0]->Add("of a newer database"));
  ASSERT_OK(drafts[0]->Close(Sha256Hex("of a newer database")));
  ASSERT_OK(data_->blobs().Commit(drafts));
  const fs::path spooled = folder_.Write("data/spool/77/0", "likewise");
  PutBlob("of a newer database");
  PutBlob("uploaded for a job that never came");

  EXPECT_EQ(Must(Prune(*data_, now_ - 1, /*dry_run=*/false)).files(), 0);
  EXPECT_EQ(Must(Prune(*data_, now_, /*dry_run=*/false)).files(), 1);
  EXPECT_THAT(Must(data_->blobs().ListHashes()),
              testing::ElementsAre(Sha256Hex("of a newer database")));
  EXPECT_TRUE(PathExists(spooled));
}

TEST_F(RemovalTest, ADamagedFileListKeepsSourceFilesAndStopsNothingElse) {
  const std::string log = Noise(20'000);
  Complete(Start({"old", "common"}), {{"", log}});
  now_ = 1001;
  const Task kept = Start({"common", "new"});
  const fs::path list =
      data_->blobs().PathOf(Must(coordinator_.FindTask(agent_, kept.token)).manifest);
  const std::string whole = Must(ReadFile(list));
  fs::resize_file(list, 5);

  const v1::PruneResponse pruned = Must(Prune(*data_, now_, /*dry_run=*/false));
  EXPECT_THAT(pruned.remains(),
              testing::ElementsAre(testing::HasSubstr("list of job 2 is damaged")));
  EXPECT_FALSE(PathExists(BlobFile(log)));
  for (const char* file : {"old", "common", "new"}) EXPECT_TRUE(PathExists(BlobFile(file))) << file;

  ASSERT_OK(ReplaceFile(list, whole));
  EXPECT_THAT(Must(Prune(*data_, now_, /*dry_run=*/false)).remains(), testing::IsEmpty());
  EXPECT_FALSE(PathExists(BlobFile("old")));
  for (const char* file : {"common", "new"}) EXPECT_TRUE(PathExists(BlobFile(file))) << file;
}

TEST_F(RemovalTest, DeletingAJobLeavesNoRowOfItInAnyTable) {
  Complete(Start({"own"}), {{"", Noise(20'000)}, {"metrics.json", R"({"a": 1})"}});
  const Task abandoned = Start({"other"});
  ASSERT_OK(Append(abandoned, 0, 0, "partial"));
  Abandon(abandoned);
  v1::Token user;
  user.set_name("user");
  for (const int64_t id : {1, 2}) ASSERT_OK(DeleteJob(*data_, user, id, now_));

  EXPECT_THAT(Must(data_->blobs().ListHashes()), testing::IsEmpty());
  EXPECT_THAT(NamesIn(data_->spool()), testing::IsEmpty());
  const auto tables_with_rows = [](db::Connection& db) {
    std::vector<std::string> tables;
    for (db::Rows rows = db.Query("SELECT name FROM sqlite_schema WHERE type = 'table'");
         rows.Next();) {
      const std::string table = rows.Text();
      if (db.Int("SELECT count(*) FROM " + table) > 0) tables.push_back(table);
    }
    return tables;
  };
  EXPECT_THAT(Must(data_->database().Get(tables_with_rows)),
              testing::UnorderedElementsAre("meta", "sqlite_sequence", "tokens", "events", "agents",
                                            "loose_files", "purged_workspaces"));
}

}  // namespace
}  // namespace benchlane::server
