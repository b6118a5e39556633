#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/link/session.h"

namespace benchlane::client {

// One variant of one case, with what it measured.
struct Side {
  const v1::Case* item = nullptr;
  std::string variant;
  // By metric. Empty unless the case's measurements succeeded.
  std::map<std::string, const v1::Result*> results;

  const v1::Result* Find(const std::string& metric) const;
};

// A job's cases with their specs, and its results with their samples.
class JobData {
 public:
  // A retry also has the cases that had succeeded before it, so that a verdict covers them all.
  static absl::StatusOr<JobData> Fetch(Session& session, const v1::Job& job);
  JobData(v1::Job job, std::vector<v1::Case> cases, std::vector<v1::Result> results);
  // Sides point into it.
  JobData(const JobData&) = delete;
  JobData(JobData&&) = default;
  JobData& operator=(JobData&&) = default;

  const v1::Job& job() const { return job_; }
  const std::vector<v1::Case>& cases() const { return cases_; }
  // The case's variants in order, so the baseline is first.
  std::vector<Side> SidesOf(const v1::Case& item) const;

 private:
  v1::Job job_;
  std::vector<v1::Case> cases_;
  std::vector<v1::Result> results_;
  std::multimap<int64_t, const v1::Result*> by_case_;
};

std::vector<double> SampleValues(const v1::Result& result);

// The finest of its samples' ticks, or 0.
double SampleTick(const v1::Result& result);

}  // namespace benchlane::client
