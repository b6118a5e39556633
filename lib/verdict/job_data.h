#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/model.pb.h"
#include "lib/metrics/labels.h"
#include "lib/verdict/selection.h"

namespace benchlane::verdict {

// One variant of one case, with what it measured. It points into the case and the results.
struct Side {
  const v1::Case* item = nullptr;
  std::string variant;
  // By metric and labels. Empty unless the case's measurements succeeded.
  std::map<std::string, std::map<metrics::Labels, const v1::Result*>> results;
  // Why each of these benchmarks failed or was skipped, in one run or more.
  std::map<metrics::Labels, const v1::Doubt*> mishaps;

  const v1::Result* Find(const std::string& metric, const metrics::Labels& labels = {}) const;
  void AddGivenMetrics(GivenMetrics& given) const;
  // Those that the case judges this side by, taken alone.
  std::vector<std::string> JudgedMetrics() const;
  // How many of its measured runs had no filter.
  int CountWholeRuns() const;
};

// How many blocks of measured runs the results rest on.
int CountBlocks(const std::vector<v1::Result>& results);

// The case's variants in order, so the baseline is first. `results` are the case's.
std::vector<Side> SidesOf(const v1::Case& item, const std::vector<v1::Result>& results);

// A job's cases with their specs, and its results with their samples.
class JobData {
 public:
  struct Reader {
    std::function<absl::StatusOr<v1::Job>(int64_t job_id)> job;
    // One job's own, in order.
    std::function<absl::StatusOr<std::vector<v1::Case>>(int64_t job_id)> cases;
    // May be null.
    std::function<absl::StatusOr<std::vector<v1::Result>>(int64_t job_id)> results;
    // The ids of the jobs that extend it, oldest first. Null if `results` is.
    std::function<std::vector<int64_t>(int64_t job_id)> extensions;
  };

  // A retry also gets the cases that had succeeded before it, so that a verdict covers them all.
  // A job gets the pairs of its extensions, and an extension stands for the job that it extends.
  static absl::StatusOr<JobData> Read(const v1::Job& job, const Reader& reader);

  JobData(v1::Job job, std::vector<v1::Case> cases, std::vector<v1::Result> results = {});
  // Sides point into it.
  JobData(const JobData&) = delete;
  JobData(JobData&&) = default;
  JobData& operator=(JobData&&) = default;

  const v1::Job& job() const { return job_; }
  const std::vector<v1::Case>& cases() const { return cases_; }
  // Which cases come from earlier jobs, and which were excluded; a sentence each.
  const std::vector<std::string>& remarks() const { return remarks_; }
  // False for a retry that may have lost cases with the job that it came from.
  bool whole() const { return whole_; }

  std::vector<Side> SidesOf(const v1::Case& item) const;

  const std::vector<v1::Result>& ResultsOf(const v1::Case& item) { return results_[item.number()]; }

 private:
  absl::Status AddExtension(int64_t job_id, const Reader& reader);

  v1::Job job_;
  std::vector<v1::Case> cases_;
  std::map<int64_t, std::vector<v1::Result>> results_;  // By the case's number.
  std::vector<std::string> remarks_;
  bool whole_ = true;
};

// The names of the parameters that not all the cases have with one value.
std::set<std::string> ParamsThatVary(const std::vector<v1::Case>& cases);

}  // namespace benchlane::verdict
