#include "db/database.h"

#include "tests/support/testing.h"

namespace benchlane::db {
namespace {

using testing::HasSubstr;

class DatabaseTest : public testing::Test {
 protected:
  // As a later release with these further migrations would.
  absl::StatusOr<std::unique_ptr<Database>> OpenWith(const std::vector<Migration>& later = {}) {
    std::vector<Migration> all(Migrations().begin(), Migrations().end());
    all.insert(all.end(), later.begin(), later.end());
    return Database::Open(path_, all);
  }

  static void AddEvent(Connection& c) { c.Exec("INSERT INTO events VALUES (NULL, 7, '', '', '')"); }
  static absl::Status WriteEvent(Database& database) {
    return database.Write([](Connection& c) {
      AddEvent(c);
      return absl::OkStatus();
    });
  }
  static int64_t Ask(Database& database, const char* sql) {
    return Must(database.Get([&](Connection& c) { return c.Int(sql); }));
  }

  const TempFolder folder_;
  const fs::path path_ = folder_.path() / "test.db";
};

TEST_F(DatabaseTest, ALaterMigrationKeepsTheDataAndRunsOnce) {
  ASSERT_OK(WriteEvent(*Must(OpenWith())));
  const std::string id = Must(OpenWith())->id();
  EXPECT_EQ(id.size(), 32);
  for (const char* sql : {"UPDATE events SET at = at + 1 -- A last comment.", "not run again"}) {
    const auto database = Must(OpenWith({{"later", sql}}));
    EXPECT_EQ(Ask(*database, "SELECT at FROM events"), 8);
    EXPECT_EQ(Ask(*database, "PRAGMA user_version"), Migrations().size() + 1);
    EXPECT_EQ(database->id(), id);
  }
}

TEST_F(DatabaseTest, AFailingMigrationUndoesThoseBeforeItToo) {
  ASSERT_OK(WriteEvent(*Must(OpenWith())));
  EXPECT_EQ(ErrorOf(OpenWith({{"good", "DELETE FROM events"}, {"bad", "DROP TABLE absent"}})),
            "migration bad: database: no such table: absent");
  EXPECT_EQ(Ask(*Must(OpenWith()), "SELECT at FROM events"), 7);
}

TEST_F(DatabaseTest, ANewerSchemaIsRefusedUntouched) {
  const auto newer = Must(OpenWith({{"later", "CREATE TABLE later (x)"}}));
  // A copy as a crash would leave it, with the new version only in the write-ahead log.
  const std::string file = Must(ReadFile(path_));
  const std::string log = Must(ReadFile(path_.native() + "-wal"));
  const fs::path copy = folder_.Write("copy.db", file);
  const fs::path copy_log = folder_.Write("copy.db-wal", log);
  EXPECT_THAT(ErrorOf(Database::Open(copy)), HasSubstr("is from a newer release"));
  EXPECT_TRUE(Must(ReadFile(copy)) == file);
  EXPECT_TRUE(Must(ReadFile(copy_log)) == log);
}

TEST_F(DatabaseTest, AnotherProgramsFileIsRefusedUntouched) {
  for (const char* sql :
       {"CREATE TABLE theirs (x)", "PRAGMA user_version = 1", "PRAGMA user_version = -1"}) {
    ASSERT_OK(RemoveTree(path_));
    ASSERT_OK(Must(Connection::Open(path_, Connection::Mode::kReadWrite))->Script(sql));
    const std::string before = Must(ReadFile(path_));
    EXPECT_THAT(ErrorOf(OpenWith()), HasSubstr("is not a benchlane database")) << sql;
    EXPECT_TRUE(Must(ReadFile(path_)) == before) << sql;
  }
  const fs::path text = folder_.Write("notes.txt", "notes");
  EXPECT_THAT(ErrorOf(Database::Open(text)), HasSubstr("not a database"));
  EXPECT_EQ(Must(ReadFile(text)), "notes");
}

TEST_F(DatabaseTest, AnErrorThatNobodyChecksRollsEverythingBack) {
  const auto database = Must(OpenWith());
  const absl::Status status = database->Write([](Connection& c) {
    AddEvent(c);
    c.Exec("INSERT INTO job_definitions VALUES (99, x'')");
    AddEvent(c);
    EXPECT_EQ(c.Int("SELECT 1"), 0);
    return absl::OkStatus();
  });
  EXPECT_EQ(ErrorOf(status), "database: FOREIGN KEY constraint failed");
  ASSERT_OK(WriteEvent(*database));
  EXPECT_EQ(Ask(*database, "SELECT count(*) FROM events"), 1);
}

TEST_F(DatabaseTest, ReadersNeverSeeAWriteThatIsRefused) {
  const auto database = Must(OpenWith());
  const absl::Status status = database->Write([&](Connection& c) {
    AddEvent(c);
    EXPECT_EQ(Ask(*database, "SELECT count(*) FROM events"), 0);
    return Invalid("no");
  });
  EXPECT_EQ(status, Invalid("no"));
  EXPECT_EQ(Ask(*database, "SELECT count(*) FROM events"), 0);
}

TEST_F(DatabaseTest, AFullDiskIsSaidPlainlyAndHeals) {
  const auto database = Must(OpenWith());
  const absl::Status status = database->Write([](Connection& c) {
    AddEvent(c);
    c.Exec("PRAGMA max_page_count = 1");
    c.Exec("INSERT INTO meta VALUES ('large', zeroblob(100000))");
    return absl::OkStatus();
  });
  EXPECT_EQ(status, absl::ResourceExhaustedError("the server's disk is full; nothing was changed"));
  ASSERT_OK(WriteEvent(*database));
  EXPECT_EQ(Ask(*database, "SELECT count(*) FROM events"), 1);
}

}  // namespace
}  // namespace benchlane::db
