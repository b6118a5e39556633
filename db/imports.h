#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/history.pb.h"
#include "db/sqlite.h"

namespace benchlane::db {

// A job of ORIGIN_IMPORT, with no case. It runs until FinishImports.
int64_t InsertImportJob(Connection& c, const std::string& user, const std::string& name,
                        int64_t now);

void FinishImports(Connection& c, int64_t now);
// Deletes the jobs that are unfinished, with their points.
void DropUnfinishedImports(Connection& c);

// Adds `count` points of `series` to the stored series with that key, which it starts if need be.
void InsertImportedPoints(Connection& c, int64_t job_id, const v1::Series& series, int first,
                          int count);

// All that tells one point from another.
struct PointIdentity {
  int64_t finished_at_ms = 0;
  double value = 0;
  std::string commit;
  std::string unit;
  int64_t job_id = 0;
  bool imported = false;
};
// Those of jobs outside the trend too.
std::vector<PointIdentity> IdentitiesOfSeries(Connection& c, int64_t series_id);

int64_t CountPointsOfJob(Connection& c, int64_t job_id);
void DeleteImportedPoints(Connection& c, int64_t job_id);

}  // namespace benchlane::db
