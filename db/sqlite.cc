#include "db/sqlite.h"

#include <sqlite3.h>

#include <cerrno>
#include <cmath>
#include <cstring>

#include "lib/base/status.h"

namespace benchlane::db {

constexpr int kBusyTimeoutMs = 10'000;

Rows::~Rows() {
  if (statement_ == nullptr) return;
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
}

void Rows::Bind(int64_t value) {
  if (statement_ != nullptr) sqlite3_bind_int64(statement_, ++bound_, value);
}

void Rows::Bind(double value) {
  if (statement_ != nullptr) sqlite3_bind_double(statement_, ++bound_, value);
}

// NOLINTBEGIN(performance-no-int-to-ptr): SQLITE_TRANSIENT is SQLite's own cast.
void Rows::Bind(absl::string_view text) {
  if (statement_ == nullptr) return;
  sqlite3_bind_text64(statement_, ++bound_, text.empty() ? "" : text.data(), text.size(),
                      SQLITE_TRANSIENT, SQLITE_UTF8);
}

void Rows::Bind(Bytes bytes) {
  if (statement_ == nullptr) return;
  sqlite3_bind_blob64(statement_, ++bound_, bytes.bytes.empty() ? "" : bytes.bytes.data(),
                      bytes.bytes.size(), SQLITE_TRANSIENT);
}
// NOLINTEND(performance-no-int-to-ptr)

void Rows::Bind(std::nullopt_t) { ++bound_; }

void Rows::Bind(const google::protobuf::MessageLite& message) {
  Bind(Bytes{message.SerializeAsString()});
}

bool Rows::Next() {
  if (!connection_.error_.ok()) return false;
  column_ = 0;
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) connection_.error_ = connection_.LastError();
  return code == SQLITE_ROW;
}

bool Rows::SkipNull() {
  const bool null = sqlite3_column_type(statement_, column_) == SQLITE_NULL;
  if (null) ++column_;
  return null;
}

int64_t Rows::Int() { return sqlite3_column_int64(statement_, column_++); }

double Rows::Real() { return SkipNull() ? NAN : sqlite3_column_double(statement_, column_++); }

std::string Rows::Text() {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column_));
  const size_t size = sqlite3_column_bytes(statement_, column_++);
  return size == 0 ? "" : std::string(data, size);
}

std::optional<int64_t> Rows::OptionalInt() {
  return SkipNull() ? std::nullopt : std::optional(Int());
}

std::optional<std::string> Rows::OptionalText() {
  return SkipNull() ? std::nullopt : std::optional(Text());
}

void Rows::Into(google::protobuf::MessageLite& message) {
  if (message.ParseFromString(Text())) return;
  connection_.error_.Update(
      absl::InternalError("the database holds a damaged " + message.GetTypeName()));
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const fs::path& path, Mode mode) {
  const int flags =
      mode == Mode::kReadOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  auto connection = std::make_unique<Connection>(handle);
  if (code != SQLITE_OK) return Annotate(connection->LastError(), path.native());
  sqlite3_busy_timeout(handle, kBusyTimeoutMs);
  return connection;
}

Connection::Connection(sqlite3* handle) : handle_(handle) {}

Connection::~Connection() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

absl::Status Connection::Transact(absl::FunctionRef<absl::Status()> body) {
  Exec("BEGIN");
  const absl::Status verdict = body();
  if (verdict.ok()) Exec("COMMIT");
  const absl::Status error = std::exchange(error_, absl::OkStatus());
  if (sqlite3_get_autocommit(handle_) == 0) Script("ROLLBACK").IgnoreError();
  return error.ok() ? verdict : error;
}

absl::Status Connection::Script(const std::string& sql) {
  const int code = sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr);
  return code == SQLITE_OK ? absl::OkStatus() : LastError();
}

absl::Status Connection::CopyTo(const fs::path& path) {
  Exec("VACUUM INTO ?", path.native());
  return std::exchange(error_, absl::OkStatus());
}

bool Connection::TryEmptyLog() {
  sqlite3_busy_timeout(handle_, 100);
  const int code =
      sqlite3_wal_checkpoint_v2(handle_, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(handle_, kBusyTimeoutMs);
  return code == SQLITE_OK;
}

sqlite3_stmt* Connection::Prepare(absl::string_view sql) {
  if (!error_.ok()) return nullptr;
  if (const auto found = statements_.find(sql); found != statements_.end()) {
    CHECK(sqlite3_stmt_busy(found->second) == 0);
    return found->second;
  }
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v3(handle_, sql.data(), sql.size(), SQLITE_PREPARE_PERSISTENT, &statement,
                         nullptr) != SQLITE_OK) {
    error_ = LastError();
    return nullptr;
  }
  return statements_[sql] = statement;
}

int64_t Connection::LastRowId() const { return sqlite3_last_insert_rowid(handle_); }

absl::Status Connection::LastError() const {
  const int code = sqlite3_errcode(handle_);
  const bool from_system = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
  const int cause = from_system ? sqlite3_system_errno(handle_) : 0;
  if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG) {
    return absl::ResourceExhaustedError("the server's disk is full; nothing was changed");
  }
  return absl::InternalError(absl::StrCat("database: ", sqlite3_errmsg(handle_),
                                          cause == 0 ? "" : ": ",
                                          cause == 0 ? "" : std::strerror(cause)));
}

}  // namespace benchlane::db
