#include "db/imports.h"

#include <cmath>

#include "db/deletion.h"
#include "db/jobs.h"
#include "db/page.h"
#include "db/results.h"
#include "lib/base/hash.h"

namespace benchlane::db {
namespace {

std::vector<int64_t> UnfinishedImports(Connection& c) {
  return ReadIds(
      c.Query("SELECT id FROM jobs WHERE finished_at IS NULL AND origin = ?", v1::ORIGIN_IMPORT));
}

}  // namespace

int64_t InsertImportJob(Connection& c, const std::string& user, const std::string& name,
                        int64_t now) {
  v1::Job job;
  job.set_user(user);
  job.set_name(name);
  job.set_origin_kind(v1::ORIGIN_IMPORT);
  job.set_created_at_ms(now);
  job.set_variants(1);
  const int64_t id = InsertJob(c, job, RandomHex(16), {});
  MarkJobStarted(c, id, now);
  return id;
}

void FinishImports(Connection& c, int64_t now) {
  for (const int64_t id : UnfinishedImports(c)) CountEndedCases(c, id, v1::STATE_SUCCEEDED, 0, now);
}

void DropUnfinishedImports(Connection& c) {
  for (const int64_t id : UnfinishedImports(c)) DeleteJob(c, GetJob(c, id).value_or(v1::Job()));
}

void InsertImportedPoints(Connection& c, int64_t job_id, const v1::Series& series, int first,
                          int count) {
  v1::Result key;
  key.set_name(series.name());
  key.set_metric(series.metric());
  *key.mutable_params() = series.params();
  key.set_variant(series.variant());
  key.set_device_model(series.device_model());
  key.set_devices(series.devices());
  key.set_incidental(series.incidental());
  const int64_t series_id = FindOrStartSeries(c, key);
  v1::PrintedUnit printed_unit;
  if (!series.unit().empty()) printed_unit.set_use(v1::PrintedUnit::USE_MATCHED);
  for (int i = first; i < first + count; ++i) {
    const v1::Point& point = series.points(i);
    c.Exec(
        "INSERT INTO points (series_id, job_id, value, n, min, max, stddev, unit, better, "
        "finished_at, git_commit, dirty, agent, doubts, disturbed, exclusion, printed_unit) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', ?, ?, ?)",
        series_id, job_id, point.value(), point.n(), point.min(), point.max(),
        point.has_stddev() ? point.stddev() : NAN, series.unit(), series.better(),
        point.finished_at_ms(), point.commit(), point.dirty(), point.agent(), point.disturbed(),
        point.exclusion(), printed_unit);
  }
}

std::vector<PointIdentity> IdentitiesOfSeries(Connection& c, int64_t series_id) {
  std::vector<PointIdentity> identities;
  Rows row = c.Query(
      "SELECT finished_at, value, git_commit, unit, job_id, case_id IS NULL FROM points "
      "WHERE series_id = ? ORDER BY finished_at, id",
      series_id);
  while (row.Next()) {
    identities.push_back(
        {row.Int(), row.Real(), row.Text(), row.Text(), row.Int(), row.As<bool>()});
  }
  return identities;
}

int64_t CountPointsOfJob(Connection& c, int64_t job_id) {
  return c.Int("SELECT count(*) FROM points WHERE job_id = ?", job_id);
}

void DeleteImportedPoints(Connection& c, int64_t job_id) {
  c.Exec("DELETE FROM points WHERE job_id = ? AND case_id IS NULL", job_id);
}

}  // namespace benchlane::db
