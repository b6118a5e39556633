#include "db/facts.h"

#include "benchlane/disk/records.pb.h"
#include "db/attempts.h"
#include "db/cases.h"
#include "lib/base/hash.h"
#include "lib/metrics/labels.h"

namespace benchlane::db {

void SetReportedFacts(Connection& c, int64_t task_id, const v1::Facts& reported) {
  if (reported.values().empty()) return;
  disk::Params sorted;
  metrics::AppendLabels({reported.values().begin(), reported.values().end()},
                        *sorted.mutable_params());
  const std::string hash = Sha256Hex(sorted.SerializeAsString());
  c.Exec("INSERT OR IGNORE INTO fact_sets VALUES (NULL, ?, ?)", hash, sorted);
  c.Exec("UPDATE tasks SET fact_set_id = (SELECT id FROM fact_sets WHERE hash = ?) WHERE id = ?",
         hash, task_id);
}

std::string FirstFactOfStage(Connection& c, int64_t job_id, const std::string& workspace,
                             const std::string& name) {
  Rows rows = c.Query(
      "SELECT f.facts FROM runs r JOIN attempts a ON a.run_id = r.id "
      "JOIN tasks t ON t.attempt_id = a.id JOIN fact_sets f ON f.id = t.fact_set_id "
      "WHERE r.kind = 1 AND r.job_id = ? AND r.workspace = ? AND a.state = ? "
      "ORDER BY a.finished_at, t.id LIMIT 1",
      job_id, workspace, v1::STATE_SUCCEEDED);
  disk::Params reported;
  if (rows.Next()) rows.Into(reported);
  return metrics::LabelsOf(reported.params())[name];
}

int64_t LastEndOfStage(Connection& c, int64_t job_id, const std::string& workspace) {
  return c.Int(
      "SELECT coalesce(max(a.finished_at), 0) FROM runs r JOIN attempts a ON a.run_id = r.id "
      "WHERE r.kind = 1 AND r.job_id = ? AND r.workspace = ? AND a.state = ?",
      job_id, workspace, v1::STATE_SUCCEEDED);
}

void DeleteUnusedFactSets(Connection& c) {
  c.Exec(
      "DELETE FROM fact_sets WHERE NOT EXISTS (SELECT 1 FROM tasks WHERE fact_set_id = "
      "fact_sets.id)");
}

facts::Sources FactSourcesOfRun(Connection& c, int64_t run_id) {
  facts::Sources sources;
  int64_t case_id = 0;
  for (Rows row = c.Query(
           "SELECT r.case_id, r.variant, r.source, g.name, n.host, n.devices, f.facts, j.secrets "
           "FROM runs r JOIN jobs j ON j.id = r.job_id "
           "JOIN attempts a ON a.id = r.attempt_id JOIN tasks t ON t.attempt_id = a.id "
           "JOIN lane_nodes n ON n.lane_id = a.lane_id AND n.node_rank = t.node_rank "
           "JOIN agents g ON g.id = n.agent_id LEFT JOIN fact_sets f ON f.id = t.fact_set_id "
           "WHERE r.id = ?",
           run_id);
       row.Next();) {
    case_id = row.Int();
    sources.variant = row.Text();
    row.Into(sources.source);
    v1::Task& task = sources.tasks.emplace_back();
    task.set_agent(row.Text());
    row.Into(*task.mutable_host());
    v1::Inventory lane;
    row.Into(lane);
    task.mutable_devices()->Swap(lane.mutable_devices());
    disk::Params reported;
    row.Into(reported);
    sources.reported.push_back(facts::ToMessage(metrics::LabelsOf(reported.params())));
    sources.secrets = SplitLines(row.Text());
  }
  sources.spec = GetCaseSpec(c, case_id);
  return sources;
}

int64_t LastRunOfVariant(Connection& c, int64_t case_id, const std::string& variant) {
  for (const v1::RunKind kind : {v1::RUN_KIND_MEASURE, v1::RUN_KIND_PROFILE}) {
    const int64_t id = c.Int(
        "SELECT r.id FROM runs r JOIN attempts a ON a.id = r.attempt_id JOIN cases c ON c.id = "
        "r.case_id "
        "WHERE r.case_id = ? AND r.kind = +? AND r.variant = ? AND a.lane_id = c.lane_id "
        "ORDER BY r.variant_index DESC, r.repeat DESC LIMIT 1",
        case_id, kind, variant);
    if (id != 0) return id;
  }
  return 0;
}

facts::Facts FactsOfVariant(Connection& c, int64_t case_id, const std::string& variant) {
  return facts::FactsOf(FactSourcesOfRun(c, LastRunOfVariant(c, case_id, variant)));
}

}  // namespace benchlane::db
