#pragma once

#include <vector>

#include "benchlane/v1/model.pb.h"
#include "db/sqlite.h"

namespace benchlane::db {

// The retries, confirmations and steps of a bisect that came from the job.
std::vector<int64_t> ChildrenOfJob(Connection& c, int64_t job_id);

// The inquiries that look into the job, or that ran it.
std::vector<int64_t> InquiriesOfJob(Connection& c, const v1::Job& job);

// Whether the table, such as "jobs", once had a row with that id, and has none now.
bool WasDeleted(Connection& c, const std::string& table, int64_t id);

// Removes every row of a finished job that no open inquiry uses, and the series and inquiries that
// then have nothing left. Its files become loose.
void DeleteJob(Connection& c, const v1::Job& job);

}  // namespace benchlane::db
