#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "db/sqlite.h"

namespace benchlane::db {

struct Migration {
  const char* name;
  const char* sql;
};

// This release's, in order. The schema's version is the number that have been applied.
absl::Span<const Migration> Migrations();

// The server's database. Exactly one connection writes and checkpoints, since SQLite before 3.51.3
// can lose commits when two do. Safe for many threads.
class Database {
 public:
  using Body = absl::FunctionRef<absl::Status(Connection&)>;

  // Creates or migrates it. One from a newer release is refused and left as it is.
  static absl::StatusOr<std::unique_ptr<Database>> Open(
      const fs::path& path, absl::Span<const Migration> migrations = Migrations());
  // The id of the one at `path`, which is left as it is. Empty if there is none.
  static absl::StatusOr<std::string> IdAt(const fs::path& path);
  Database(fs::path path, std::unique_ptr<Connection> writer, std::string id);

  // A transaction that is on disk when it returns OK, and otherwise changed nothing.
  absl::Status Write(Body body);

  // For work that would hold up every other write: calls `step` until it returns false, in many
  // transactions, between which the others go first. An error undoes only the last of them.
  absl::Status WriteInSteps(absl::FunctionRef<bool(Connection&)> step);

  // WriteInSteps, with a step for each item.
  template <typename Items, typename Function>
  absl::Status WriteEach(const Items& items, Function function) {
    if (items.empty()) return absl::OkStatus();
    auto item = items.begin();
    return WriteInSteps([&](Connection& db) {
      function(db, *item);
      return ++item != items.end();
    });
  }

  // A consistent view, which never waits for the writer. Keep it short: it stops checkpoints.
  absl::Status Read(Body body);

  // Read, for a body that returns a value.
  template <typename Function>
  auto Get(Function function) -> absl::StatusOr<std::invoke_result_t<Function, Connection&>> {
    std::invoke_result_t<Function, Connection&> value{};
    const absl::Status status = Read([&](Connection& connection) {
      value = function(connection);
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
    return value;
  }

  // Read or Write, for a body that returns a StatusOr. An error undoes the transaction.
  template <typename Function>
  auto Answer(bool writes, Function function) {
    std::invoke_result_t<Function, Connection&> answer;
    const auto body = [&](Connection& db) { return (answer = function(db)).status(); };
    const absl::Status status = writes ? Write(body) : Read(body);
    if (!status.ok()) answer = status;
    return answer;
  }

  // Writes a copy, which knows that it is one, while others read and write.
  absl::Status Snapshot(const fs::path& to);

  // After a deletion: rids the files of the copies that SQLite keeps of deleted rows. False if a
  // long read holds up the last step, which FinishErasing then takes.
  bool EraseDeleted();
  // Quick if there is nothing to do.
  bool FinishErasing();

  // Random, and kept by every copy.
  const std::string& id() const { return id_; }

 private:
  // Needs `writer_mutex_`.
  absl::Status Transact(Body body);

  const fs::path path_;
  const std::string id_;
  std::mutex writer_mutex_;
  const std::unique_ptr<Connection> writer_;
  // Of Write: how many calls are under way, and when the last ended.
  std::atomic<int> writing_ = 0;
  std::atomic<std::chrono::steady_clock::time_point> last_write_;
  std::atomic<bool> log_holds_deleted_ = false;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;  // Closed before the writer is.
};

// What SQLite finds wrong with the file's structure and its references; the first few.
std::vector<std::string> CheckIntegrity(Connection& connection);

// Makes sure that no new task gets this id or a lower one.
void ReserveTaskIds(Connection& connection, int64_t last_id);

// The newest task at the time of the Snapshot that this database was restored from, or 0. Agents
// may since have run and forgotten tasks up to that one, so those must not be started.
int64_t LastTaskOfSnapshot(Connection& connection);

}  // namespace benchlane::db
