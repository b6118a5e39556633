#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/model.pb.h"
#include "db/sqlite.h"

namespace benchlane::server {

// A case of a finished job, with its spec and all that it measured.
struct CaseResults {
  v1::Case item;
  // With their samples.
  std::vector<v1::Result> results;

  const v1::Result* Find(int variant, const std::string& metric) const;
  // The metric that the variant is judged by.
  std::string Judged(int variant) const;
};

// In order of their numbers.
std::vector<CaseResults> ReadJobResults(db::Connection& db, int64_t job_id);

}  // namespace benchlane::server
