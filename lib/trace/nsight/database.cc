#include "lib/trace/nsight/database.h"

#include <sqlite3.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "lib/base/process.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/trace/limits.h"

namespace benchlane::trace {
namespace {

// Together these bound the memory for a schema. An export has some 100 tables of up to 5 kB.
constexpr int kMostDefinitionBytes = 32 << 10;
constexpr int64_t kSchemaWork = 30;
// Reading an export takes under one of SQLite's steps for each of its bytes.
constexpr int64_t kStepsAByte = 20;

absl::Status TooCostly() {
  return Invalid("its tables take far longer to read than those of an export of its size");
}

}  // namespace

int64_t ForeignDatabase::Row::Int(int column, int64_t otherwise) const {
  return sqlite3_column_type(statement_, column) == SQLITE_INTEGER
             ? sqlite3_column_int64(statement_, column)
             : otherwise;
}

absl::string_view ForeignDatabase::Row::Text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  const size_t size = sqlite3_column_bytes(statement_, column);
  return {text == nullptr ? "" : text, std::min(size, kMaxNameBytes)};
}

ForeignDatabase::~ForeignDatabase() {
  sqlite3_finalize(lookup_);
  sqlite3_close(handle_);
}

absl::StatusOr<std::unique_ptr<ForeignDatabase>> ForeignDatabase::Open(const fs::path& path) {
  auto db = std::make_unique<ForeignDatabase>();
  std::string uri = "file:";
  for (const unsigned char byte : path.native())
    absl::StrAppend(&uri, "%", absl::Hex(byte, absl::kZeroPad2));
  if (sqlite3_open_v2((uri + "?immutable=1").c_str(), &db->handle_,
                      SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                      nullptr) != SQLITE_OK) {
    return absl::DataLossError(absl::StrCat(path.native(), ": ", sqlite3_errmsg(db->handle_)));
  }
  sqlite3_db_config(db->handle_, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(db->handle_, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(db->handle_, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_limit(db->handle_, SQLITE_LIMIT_LENGTH, static_cast<int>(kMaxEventBytes));
  sqlite3_limit(db->handle_, SQLITE_LIMIT_SQL_LENGTH, kMostDefinitionBytes);
  sqlite3_drop_modules(db->handle_, nullptr);
  sqlite3_progress_handler(
      db->handle_, 1000,
      [](void* own) {
        auto& self = *static_cast<ForeignDatabase*>(own);
        return --self.work_left_ < 0 || Monotonic() > self.deadline_ ? 1 : 0;
      },
      db.get());
  // One step may copy a long value, so time is bounded too.
  const int64_t bytes = FileSize(path);
  db->deadline_ = Monotonic() + absl::Seconds(20 + (bytes >> 20));
  db->work_left_ = kSchemaWork;
  RETURN_IF_ERROR(db->ListTables());
  db->work_left_ = 1000 + bytes * kStepsAByte / 1000;
  ASSIGN_OR_RETURN(const std::set<std::string> columns, db->ColumnsOf("StringIds"));
  if (columns.contains("id") && columns.contains("value")) {
    sqlite3_prepare_v2(db->handle_, "SELECT value FROM StringIds WHERE id = ?", -1, &db->lookup_,
                       nullptr);
  }
  return db;
}

absl::Status ForeignDatabase::Query(const std::string& sql,
                                    absl::FunctionRef<void(const Row&)> take) {
  sqlite3_stmt* statement = nullptr;
  const absl::Cleanup finalize = [&] { sqlite3_finalize(statement); };
  int code = sqlite3_prepare_v2(handle_, sql.c_str(), -1, &statement, nullptr);
  while (statement != nullptr && !lookup_failed_ && (code = sqlite3_step(statement)) == SQLITE_ROW)
    take(Row(statement));
  if (work_left_ < 0 || code == SQLITE_INTERRUPT || Monotonic() > deadline_) return TooCostly();
  if (code == SQLITE_DONE && !lookup_failed_) return absl::OkStatus();
  return Invalid("the database is damaged or cut short (",
                 Printable(Shorten(sqlite3_errmsg(handle_), 200)), "); copy or export it again");
}

absl::Status ForeignDatabase::ListTables() {
  RETURN_IF_ERROR(Query("PRAGMA cell_size_check = ON", [](const Row&) {}));
  std::string unread;
  RETURN_IF_ERROR(Query("SELECT name, rootpage FROM sqlite_master WHERE type IN ('table', 'view')",
                        [&](const Row& row) {
                          if (row.Int(1) > 0) {
                            tables_.emplace(row.Text(0));
                          } else if (row.Text(0).rfind("CUPTI_ACTIVITY_", 0) == 0) {
                            unread = Quoted(row.Text(0));
                          }
                        }));
  if (unread.empty()) return absl::OkStatus();
  return Invalid("its ", unread, " is a view, and not the table that nsys writes; export it again");
}

absl::StatusOr<std::set<std::string>> ForeignDatabase::ColumnsOf(const std::string& table) {
  std::set<std::string> columns;
  if (!tables_.contains(table)) return columns;
  // This form leaves out generated columns.
  RETURN_IF_ERROR(Query("PRAGMA table_info(" + table + ")",
                        [&](const Row& row) { columns.emplace(row.Text(1)); }));
  return columns;
}

absl::Status ForeignDatabase::Scan(const std::string& table,
                                   const std::vector<std::string>& columns, size_t needed,
                                   absl::FunctionRef<void(const Row&)> take) {
  if (!tables_.contains(table)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::set<std::string> present, ColumnsOf(table));
  std::vector<std::string> selected;
  for (const std::string& column : columns) {
    if (!present.contains(column) && selected.size() < needed)
      return Invalid("its table ", table, " has no column ", column, "; export it again");
    selected.push_back(present.contains(column) ? "[" + column + "]" : "NULL");
  }
  return Query(
      absl::StrCat("SELECT ", absl::StrJoin(selected, ","), " FROM ", table, " NOT INDEXED"), take);
}

const std::string& ForeignDatabase::String(int64_t id) {
  if (const auto kept = strings_.find(id); kept != strings_.end()) return kept->second;
  if (string_bytes_ > kMaxLabelBytes) {
    strings_.clear();
    string_bytes_ = 0;
  }
  std::string& text = strings_[id];
  if (lookup_ == nullptr) return text;
  sqlite3_bind_int64(lookup_, 1, id);
  const int code = sqlite3_step(lookup_);
  if (code == SQLITE_ROW) text = std::string(Row(lookup_).Text(0));
  lookup_failed_ |= (code != SQLITE_ROW && code != SQLITE_DONE) || Monotonic() > deadline_;
  sqlite3_reset(lookup_);
  string_bytes_ += text.size() + 64;
  return text;
}

}  // namespace benchlane::trace
