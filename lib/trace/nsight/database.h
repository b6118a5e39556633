#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lib/base/file.h"

struct sqlite3;
struct sqlite3_stmt;

namespace benchlane::trace {

// A SQLite file that anybody may have made, read in bounded time and memory. It shows only stored
// columns of plain tables, so nothing that the file defines is ever run.
class ForeignDatabase {
 public:
  // The values of one row, by their place among the columns that were asked for.
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t Int(int column, int64_t otherwise = -1) const;
    absl::string_view Text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  // The file may be removed once it is open.
  static absl::StatusOr<std::unique_ptr<ForeignDatabase>> Open(const fs::path& path);
  ForeignDatabase(const ForeignDatabase&) = delete;
  ForeignDatabase() = default;
  ~ForeignDatabase();

  const std::set<std::string>& tables() const { return tables_; }

  // Gives each row, and none of a table that is not there. The first `needed` columns must exist,
  // and any other that does not is null.
  absl::Status Scan(const std::string& table, const std::vector<std::string>& columns,
                    size_t needed, absl::FunctionRef<void(const Row&)> take);

  // An entry of Nsight's table of strings, or "". It is valid until the next call.
  const std::string& String(int64_t id);

 private:
  absl::Status Query(const std::string& sql, absl::FunctionRef<void(const Row&)> take);
  absl::Status ListTables();
  absl::StatusOr<std::set<std::string>> ColumnsOf(const std::string& table);

  sqlite3* handle_ = nullptr;
  sqlite3_stmt* lookup_ = nullptr;
  absl::Duration deadline_;
  // In thousands of SQLite's steps.
  int64_t work_left_ = 0;
  std::set<std::string> tables_;
  absl::flat_hash_map<int64_t, std::string> strings_;
  size_t string_bytes_ = 0;
  bool lookup_failed_ = false;
};

}  // namespace benchlane::trace
