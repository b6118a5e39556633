#pragma once

namespace benchlane::db {

// A row for each task, with its attempt `a`, run `r` and job `j`.
inline constexpr char kJobsAndTasks[] =
    " FROM jobs j JOIN runs r ON r.job_id = j.id JOIN attempts a ON a.run_id = r.id "
    "JOIN tasks t ON t.attempt_id = a.id ";

}  // namespace benchlane::db
