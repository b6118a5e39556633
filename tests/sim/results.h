#pragma once

#include <cstdint>

#include "db/sqlite.h"
#include "tests/sim/world.h"

namespace benchlane::sim {

// Checks that a case which has succeeded has each of its results once, and that they are made of
// whole blocks of its latest lane's runs.
void CheckResultsOfCase(World& world, db::Connection& db, int64_t case_id);

}  // namespace benchlane::sim
