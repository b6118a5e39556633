#include "db/meanings.h"

#include <set>

#include "benchlane/disk/records.pb.h"
#include "lib/metrics/cpu_time.h"
#include "lib/trace/profile.h"

namespace benchlane::db {
namespace {

// A case's traces are of one workload, so its first stands for all.
std::string MeaningOfKernelKinds(Connection& c, int64_t case_id) {
  Rows row = c.Query(
      "SELECT p.profile FROM cases c JOIN attempts a ON a.lane_id = c.lane_id "
      "JOIN tasks t ON t.attempt_id = a.id JOIN profiles p ON p.task_id = t.id "
      "WHERE c.id = ? LIMIT 1",
      case_id);
  if (!row.Next()) return "";
  v1::Profile profile;
  row.Into(profile);
  return trace::HasCollectivesAsCompute(profile) ? "with some collectives as compute"
                                                 : "with all known collectives as communication";
}

}  // namespace

bool HasSeveralMeanings(const std::string& metric) {
  return metric == "peak_rss" || metric == "profile_compute" || metric == "profile_communication" ||
         metric == "profile_exposed_communication";
}

std::string MeaningOfMetric(Connection& c, const std::string& metric, int64_t case_id) {
  if (!HasSeveralMeanings(metric) || case_id == 0) return "";
  if (metric != "peak_rss") return MeaningOfKernelKinds(c, case_id);
  std::set<int64_t> attempts, of_older_agents;
  Rows row = c.Query(
      "SELECT a.id, t.ending FROM cases c JOIN attempts a ON a.lane_id = c.lane_id "
      "JOIN runs r ON r.id = a.run_id JOIN tasks t ON t.attempt_id = a.id "
      "WHERE c.id = ? AND r.kind = +? AND a.state != ?",
      case_id, v1::RUN_KIND_MEASURE, v1::STATE_LOST);
  while (row.Next()) {
    const int64_t attempt_id = row.Int();
    disk::TaskEnd end;
    row.Into(end);
    attempts.insert(attempt_id);
    if (!end.has_peak_memory_kb()) of_older_agents.insert(attempt_id);
  }
  if (of_older_agents == attempts) return "of the largest process";
  return of_older_agents.empty() ? "of all processes" : "of the largest process or of all";
}

bool HasMeasuredCpuTime(Connection& c, int64_t case_id) {
  // A result file gives no unit, and a rule that gives one is the job's own.
  return c.Int(
             "SELECT 1 FROM points p JOIN series s ON s.id = p.series_id "
             "WHERE p.case_id = ? AND s.metric = ? AND p.unit = 's' AND p.labels = x''",
             case_id, std::string(metrics::kCpuTime)) != 0;
}

}  // namespace benchlane::db
