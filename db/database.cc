#include "db/database.h"

#include <thread>

#include "db/record_upgrades.h"
#include "lib/base/status.h"

namespace benchlane::db {
namespace {

constexpr Migration kMigrations[] = {
#include "migrations.inc"
};

// "BLAN", in the file's header.
constexpr int64_t kApplicationId = 0x424c414e;

// On a read-only connection, because closing a writable one would checkpoint the file.
absl::StatusOr<int64_t> ReadSchemaVersion(const fs::path& path, int64_t newest) {
  if (FileSize(path) == 0) return 0;
  ASSIGN_OR_RETURN(const auto reader, Connection::Open(path, Connection::Mode::kReadOnly));
  const int64_t version = reader->Int("PRAGMA user_version");
  const bool ours = version > 0
                        ? reader->Int("PRAGMA application_id") == kApplicationId
                        : version == 0 && reader->Int("SELECT count(*) FROM sqlite_schema") == 0;
  RETURN_IF_ERROR(Annotate(reader->error(), path.native()));
  if (!ours) return Precondition(path.native(), " is not a benchlane database");
  if (version > newest) {
    return Precondition(path.native(), " is from a newer release (schema ", version,
                        "; this one knows up to ", newest, "); upgrade benchlane-server");
  }
  return version;
}

std::string ReadId(Connection& connection) {
  Rows rows = connection.Query("SELECT value FROM meta WHERE key = 'database_id'");
  return rows.Next() ? rows.Text() : "";
}

}  // namespace

absl::Span<const Migration> Migrations() { return kMigrations; }

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const fs::path& path,
                                                         absl::Span<const Migration> migrations) {
  const auto newest = static_cast<int64_t>(migrations.size());
  ASSIGN_OR_RETURN(const int64_t version, ReadSchemaVersion(path, newest));
  ASSIGN_OR_RETURN(auto writer, Connection::Open(path, Connection::Mode::kReadWrite));
  RETURN_IF_ERROR(
      writer->Script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                     "PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864;"
                     "PRAGMA secure_delete = ON;"));
  std::string id;
  RETURN_IF_ERROR(writer->Transact([&]() -> absl::Status {
    for (int64_t done = version; done < newest; ++done) {
      // The line feed ends a comment that the migration may close with.
      RETURN_IF_ERROR(Annotate(
          writer->Script(absl::StrCat(migrations[done].sql, "\n; PRAGMA user_version = ", done + 1,
                                      "; PRAGMA application_id = ", kApplicationId)),
          absl::StrCat("migration ", migrations[done].name)));
      UpgradeRecords(*writer, done + 1);
    }
    id = ReadId(*writer);
    return absl::OkStatus();
  }));
  return std::make_unique<Database>(path, std::move(writer), id);
}

absl::StatusOr<std::string> Database::IdAt(const fs::path& path) {
  ASSIGN_OR_RETURN(const int64_t version, ReadSchemaVersion(path, std::ssize(kMigrations)));
  if (version == 0) return "";
  ASSIGN_OR_RETURN(const auto reader, Connection::Open(path, Connection::Mode::kReadOnly));
  std::string id = ReadId(*reader);
  RETURN_IF_ERROR(Annotate(reader->error(), path.native()));
  return id;
}

Database::Database(fs::path path, std::unique_ptr<Connection> writer, std::string id)
    : path_(std::move(path)), id_(std::move(id)), writer_(std::move(writer)) {}

absl::Status Database::Write(Body body) {
  ++writing_;
  const std::lock_guard lock(writer_mutex_);
  absl::Status status = Transact(body);
  last_write_ = std::chrono::steady_clock::now();
  --writing_;
  return status;
}

absl::Status Database::WriteInSteps(absl::FunctionRef<bool(Connection&)> step) {
  using Clock = std::chrono::steady_clock;
  using std::chrono::milliseconds;
  for (bool more = true; more;) {
    std::unique_lock lock(writer_mutex_);
    const Clock::time_point start = Clock::now();
    // Another write must wait for the commit, which takes longer the more has been written.
    const bool busy = start - last_write_.load() < milliseconds(1000);
    RETURN_IF_ERROR(Transact([&](Connection& db) {
      do {
        more = step(db);
      } while (more && db.error().ok() && writing_ == 0 &&
               Clock::now() - start < milliseconds(busy ? 1 : 50));
      return absl::OkStatus();
    }));
    lock.unlock();
    if (!more || (!busy && writing_ == 0)) continue;
    std::this_thread::sleep_for(Clock::now() - start);
    // Left to itself, SQLite would gather a thousand pages, and hold everybody up to write them.
    if (lock.lock(); writing_ == 0) writer_->Script("PRAGMA wal_checkpoint(PASSIVE)").IgnoreError();
  }
  return absl::OkStatus();
}

absl::Status Database::Transact(Body body) {
  absl::Status status = writer_->Transact([&] { return body(*writer_); });
  // On a full disk the log's own space can be used again, once it is checkpointed.
  if (absl::IsResourceExhausted(status)) writer_->Script("PRAGMA wal_checkpoint").IgnoreError();
  return status;
}

absl::Status Database::Read(Body body) {
  std::unique_ptr<Connection> reader;
  if (const std::lock_guard lock(readers_mutex_); !idle_readers_.empty()) {
    reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  if (reader == nullptr) {
    ASSIGN_OR_RETURN(reader, Connection::Open(path_, Connection::Mode::kReadOnly));
  }
  absl::Status status = reader->Transact([&] { return body(*reader); });
  const std::lock_guard lock(readers_mutex_);
  if (idle_readers_.size() < 8) idle_readers_.push_back(std::move(reader));
  return status;
}

absl::Status Database::Snapshot(const fs::path& to) {
  ASSIGN_OR_RETURN(const auto reader, Connection::Open(path_, Connection::Mode::kReadOnly));
  RETURN_IF_ERROR(reader->CopyTo(to));
  ASSIGN_OR_RETURN(const auto copy, Connection::Open(to, Connection::Mode::kReadWrite));
  return copy->Script(
      "REPLACE INTO meta SELECT 'last_task_of_snapshot', coalesce(max(id), 0) FROM tasks");
}

bool Database::EraseDeleted() {
  // `secure_delete` zeroes rows and free pages, but not the stale copies that moving rows between
  // pages leaves in a page's unused room. Only rebuilding the file does, and it holds up every
  // write.
  constexpr int64_t kMostRebuiltBytes = int64_t{64} << 20;
  if (FileSize(path_) <= kMostRebuiltBytes) {
    const std::lock_guard lock(writer_mutex_);
    writer_->Script("VACUUM")
        .IgnoreError();  // It needs room, and a full disk must not stop a prune.
  }
  log_holds_deleted_ = true;
  return FinishErasing();
}

bool Database::FinishErasing() {
  if (!log_holds_deleted_) return true;
  const std::lock_guard lock(writer_mutex_);
  log_holds_deleted_ = !writer_->TryEmptyLog();
  return !log_holds_deleted_;
}

std::vector<std::string> CheckIntegrity(Connection& connection) {
  std::vector<std::string> faults;
  for (Rows rows = connection.Query("PRAGMA integrity_check(10)"); rows.Next();) {
    if (std::string text = rows.Text(); text != "ok") faults.push_back(std::move(text));
  }
  for (Rows rows = connection.Query("SELECT DISTINCT \"table\" || ' refer to missing ' || parent "
                                    "FROM pragma_foreign_key_check");
       rows.Next();) {
    faults.push_back(rows.Text());
  }
  return faults;
}

void ReserveTaskIds(Connection& connection, int64_t last_id) {
  if (connection.Int("SELECT seq FROM sqlite_sequence WHERE name = 'tasks'") >= last_id) return;
  connection.Exec("DELETE FROM sqlite_sequence WHERE name = 'tasks'");
  connection.Exec("INSERT INTO sqlite_sequence VALUES ('tasks', ?)", last_id);
}

int64_t LastTaskOfSnapshot(Connection& connection) {
  return connection.Int("SELECT value FROM meta WHERE key = 'last_task_of_snapshot'");
}

}  // namespace benchlane::db
