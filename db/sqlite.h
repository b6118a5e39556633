#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message_lite.h"
#include "lib/base/file.h"

struct sqlite3;
struct sqlite3_stmt;

namespace benchlane::db {

class Connection;

// Binds as a BLOB what would otherwise bind as text.
struct Bytes {
  absl::string_view bytes;
};

// A statement in progress. Columns are read in order, each by one call.
class Rows {
 public:
  Rows(Connection& connection, sqlite3_stmt* statement)
      : connection_(connection), statement_(statement) {}
  Rows(Rows&& other) noexcept
      : connection_(other.connection_),
        statement_(std::exchange(other.statement_, nullptr)),
        bound_(other.bound_) {}
  ~Rows();

  void Bind(int64_t value);
  void Bind(double value);
  void Bind(absl::string_view text);
  void Bind(Bytes bytes);
  void Bind(std::nullopt_t);
  void Bind(const google::protobuf::MessageLite& message);
  template <typename T>
  void Bind(T value) requires(std::is_integral_v<T> || std::is_enum_v<T>) {
    Bind(static_cast<int64_t>(value));
  }
  template <typename T>
  void Bind(const std::optional<T>& value) {
    value ? Bind(*value) : Bind(std::nullopt);
  }

  // False after the last row, and on an error.
  bool Next();

  // NULL reads as 0, as NaN and as "".
  int64_t Int();
  double Real();
  std::string Text();
  std::optional<int64_t> OptionalInt();
  std::optional<std::string> OptionalText();
  void Into(google::protobuf::MessageLite& message);
  template <typename Enum>
  Enum As() {
    return static_cast<Enum>(Int());
  }

 private:
  bool SkipNull();

  Connection& connection_;
  sqlite3_stmt* statement_;  // Null after an error. The connection owns it.
  int bound_ = 0;
  int column_ = 0;
};

// One SQLite connection, for one thread at a time.
//
// Errors are sticky: after the first, statements do nothing and yield no rows, and the enclosing
// Transact rolls back and returns it. Code inside a transaction therefore checks no statuses, and
// must not act outside the database on what it read until the transaction has succeeded.
class Connection {
 public:
  enum class Mode { kReadOnly, kReadWrite };
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const fs::path& path, Mode mode);
  explicit Connection(sqlite3* handle);
  Connection(const Connection&) = delete;
  ~Connection();

  absl::Status Transact(absl::FunctionRef<absl::Status()> body);

  // Runs statements that take no arguments, inside a transaction or outside.
  absl::Status Script(const std::string& sql);

  // Writes a consistent copy to a new file. Not inside a transaction.
  absl::Status CopyTo(const fs::path& path);

  // Moves the write-ahead log into the database and empties it, unless readers hold it up for more
  // than a moment. Not inside a transaction.
  bool TryEmptyLog();

  template <typename... Args>
  Rows Query(absl::string_view sql, const Args&... args) {
    Rows rows(*this, Prepare(sql));
    (rows.Bind(args), ...);
    return rows;
  }

  template <typename... Args>
  void Exec(absl::string_view sql, const Args&... args) {
    Rows rows = Query(sql, args...);
    while (rows.Next()) continue;
  }

  // The first column of the first row, or 0.
  template <typename... Args>
  int64_t Int(absl::string_view sql, const Args&... args) {
    Rows rows = Query(sql, args...);
    return rows.Next() ? rows.Int() : 0;
  }

  // Returns the new row's id.
  template <typename... Args>
  int64_t Insert(absl::string_view sql, const Args&... args) {
    Exec(sql, args...);
    return LastRowId();
  }

  const absl::Status& error() const { return error_; }

 private:
  friend class Rows;

  sqlite3_stmt* Prepare(absl::string_view sql);
  int64_t LastRowId() const;
  absl::Status LastError() const;

  sqlite3* handle_;
  absl::flat_hash_map<std::string, sqlite3_stmt*> statements_;
  absl::Status error_;
};

}  // namespace benchlane::db
