#pragma once

#include "db/sqlite.h"

namespace benchlane::db {

// The part of the migration to `schema` that rewrites stored messages, which SQL cannot do.
void UpgradeRecords(Connection& c, int64_t schema);

}  // namespace benchlane::db
