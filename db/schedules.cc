#include "db/schedules.h"

namespace benchlane::db {

void PutSchedule(Connection& c, disk::ScheduleRecord& record) {
  v1::Schedule& schedule = *record.mutable_schedule();
  if (schedule.id() == 0) {
    schedule.set_id(c.Insert("INSERT INTO schedules VALUES (NULL, ?, '', x'')", schedule.name()));
  }
  c.Exec("UPDATE schedules SET manifest = ?, record = ? WHERE id = ?", record.source().manifest(),
         record, schedule.id());
}

void DeleteSchedule(Connection& c, int64_t id) { c.Exec("DELETE FROM schedules WHERE id = ?", id); }

std::optional<disk::ScheduleRecord> GetSchedule(Connection& c, int64_t id) {
  Rows rows = c.Query("SELECT record FROM schedules WHERE id = ?", id);
  if (!rows.Next()) return std::nullopt;
  disk::ScheduleRecord record;
  rows.Into(record);
  return record;
}

std::vector<ScheduleName> ListScheduleNames(Connection& c) {
  std::vector<ScheduleName> names;
  Rows rows = c.Query("SELECT id, name FROM schedules ORDER BY id");
  while (rows.Next()) names.push_back({rows.Int(), rows.Text()});
  return names;
}

}  // namespace benchlane::db
