#pragma once

#include "db/database.h"
#include "server/history/changes.h"

// history.proto says what each of these does. Both record an event.
namespace benchlane::server {

// Joins the messages of an import, within its limits.
class ImportStream {
 public:
  absl::Status Add(const v1::ImportRequest& part);
  const v1::ImportRequest& whole() const { return whole_; }

 private:
  v1::ImportRequest whole_;
  size_t bytes_ = 0;
  int64_t points_ = 0;
};

// Writes nothing in a dry run. Other writes go on meanwhile, but no other import may. One that
// fails, or that a crash cuts short, is taken back.
absl::StatusOr<v1::ImportResponse> Import(db::Database& database, const Actor& actor,
                                          const v1::ImportRequest& request);

absl::StatusOr<v1::UndoImportResponse> UndoImport(db::Connection& db, const Actor& actor,
                                                  bool is_admin,
                                                  const v1::UndoImportRequest& request);

}  // namespace benchlane::server
