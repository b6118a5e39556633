#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchlane/disk/tracking_records.pb.h"
#include "db/sqlite.h"

namespace benchlane::db {

// Adds it and sets its id or, if it has one, replaces it.
void PutSchedule(Connection& c, disk::ScheduleRecord& record);
void DeleteSchedule(Connection& c, int64_t id);

std::optional<disk::ScheduleRecord> GetSchedule(Connection& c, int64_t id);

struct ScheduleName {
  int64_t id = 0;
  std::string name;
};
// By id.
std::vector<ScheduleName> ListScheduleNames(Connection& c);

}  // namespace benchlane::db
