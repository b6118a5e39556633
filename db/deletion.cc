#include "db/deletion.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "db/facts.h"
#include "db/file_uses.h"
#include "db/inquiries.h"
#include "db/joins.h"
#include "db/page.h"

namespace benchlane::db {
namespace {

// An inquiry has a copy of the job file, so it goes with the last of its jobs.
void DetachFromInquiries(Connection& c, const v1::Job& job) {
  for (const int64_t id : InquiriesOfJob(c, job)) {
    disk::InquiryRecord record = GetInquiry(c, id).value_or(disk::InquiryRecord());
    v1::Inquiry& inquiry = *record.mutable_inquiry();
    auto& ids = *inquiry.mutable_job_ids();
    ids.erase(std::remove(ids.begin(), ids.end(), job.id()), ids.end());
    if (ids.empty() && (inquiry.night_job_id() == job.id() ||
                        c.Int("SELECT 1 FROM jobs WHERE id = ?", inquiry.night_job_id()) == 0)) {
      DeleteInquiry(c, id);
    } else {
      c.Exec("UPDATE inquiries SET inquiry = ? WHERE id = ?", inquiry, id);
    }
  }
}

void DeletePointsAndSeries(Connection& c, int64_t job_id) {
  const std::vector<int64_t> series =
      ReadIds(c.Query("SELECT DISTINCT series_id FROM points WHERE job_id = ?", job_id));
  c.Exec("DELETE FROM findings WHERE bad_point_id IN (SELECT id FROM points WHERE job_id = ?)",
         job_id);
  // What was found out about a step still holds when the point before it goes.
  c.Exec(
      "UPDATE findings SET good_point_id = coalesce((SELECT p.id FROM points p, points good "
      "WHERE good.id = good_point_id AND p.series_id = good.series_id AND p.job_id != ?1 "
      "AND (p.finished_at, p.id) < (good.finished_at, good.id) "
      "ORDER BY p.finished_at DESC, p.id DESC LIMIT 1), 0) "
      "WHERE good_point_id IN (SELECT id FROM points WHERE job_id = ?1)",
      job_id);
  c.Exec("DELETE FROM points WHERE job_id = ?", job_id);
  for (const int64_t id : series) {
    if (c.Int("SELECT 1 FROM points WHERE series_id = ?", id) != 0) continue;
    for (const char* table : {"findings", "acknowledgements", "series_params", "series_edits"}) {
      c.Exec(absl::StrCat("DELETE FROM ", table, " WHERE series_id = ?"), id);
    }
    c.Exec("DELETE FROM series WHERE id = ?", id);
  }
}

}  // namespace

std::vector<int64_t> ChildrenOfJob(Connection& c, int64_t job_id) {
  return ReadIds(c.Query("SELECT id FROM jobs WHERE parent_id = ? ORDER BY id", job_id));
}

std::vector<int64_t> InquiriesOfJob(Connection& c, const v1::Job& job) {
  std::vector<int64_t> ids;
  for (Rows rows = c.Query("SELECT inquiry FROM inquiries WHERE name = ?", job.name());
       rows.Next();) {
    v1::Inquiry inquiry;
    rows.Into(inquiry);
    if (inquiry.night_job_id() == job.id() ||
        std::ranges::count(inquiry.job_ids(), job.id()) != 0) {
      ids.push_back(inquiry.id());
    }
  }
  return ids;
}

bool WasDeleted(Connection& c, const std::string& table, int64_t id) {
  return c.Int("SELECT seq >= ? FROM sqlite_sequence WHERE name = ?", id, table) != 0 &&
         c.Int(absl::StrCat("SELECT 1 FROM ", table, " WHERE id = ?"), id) == 0;
}

void DeleteJob(Connection& c, const v1::Job& job) {
  const int64_t id = job.id();
  std::set<std::string> workspaces = WorkspacesOfJob(c, id);
  MarkJobPruned(c, id);
  for (const int64_t task_id : TasksOfJob(c, id)) {
    while (PruneTask(c, task_id)) continue;
    AddLooseFile(c, {LooseFile::kSpool, absl::StrCat(task_id)});
  }
  DetachFromInquiries(c, job);
  DeletePointsAndSeries(c, id);
  c.Exec("UPDATE jobs SET parent_id = nullif(?, 0) WHERE parent_id = ?",
         job.origin_kind() == v1::ORIGIN_RETRY ? job.parent_id() : 0, id);

  const std::string tasks = absl::StrCat("IN (SELECT t.id", kJobsAndTasks, "WHERE j.id = ?)");
  const std::string runs = "IN (SELECT id FROM runs WHERE job_id = ?)";
  const std::string attempts = "IN (SELECT id FROM attempts WHERE run_id " + runs + ")";
  const std::string cases = "IN (SELECT id FROM cases WHERE job_id = ?)";
  // Each after those that refer to it.
  for (const std::string& rows : std::vector<std::string>{
           "profiles WHERE job_id = ?", "telemetry WHERE task_id " + tasks,
           "tasks WHERE attempt_id " + attempts, "metrics WHERE attempt_id " + attempts,
           "steps WHERE attempt_id " + attempts, "attempts WHERE run_id " + runs,
           "runs WHERE job_id = ?",
           "lane_nodes WHERE lane_id IN (SELECT id FROM lanes WHERE case_id " + cases + ")",
           "lanes WHERE case_id " + cases, "case_specs WHERE case_id " + cases,
           "cases WHERE job_id = ?", "pins WHERE job_id = ?", "job_definitions WHERE job_id = ?",
           "tags WHERE job_id = ?", "notes WHERE job_id = ?", "jobs WHERE id = ?"}) {
    c.Exec("DELETE FROM " + rows, id);
  }
  DeleteUnusedFactSets(c);
  // A job may be named after its command line.
  c.Exec("UPDATE events SET detail = ? WHERE action IN ('submit', 'retry') AND detail = ?",
         absl::StrCat("job ", id), absl::StrCat("job ", id, " (", job.name(), ")"));
  c.Exec(
      "UPDATE events SET detail = ?1 WHERE action IN ('tag', 'untag') AND detail GLOB ?1 || ', *'",
      absl::StrCat("job ", id));
  SpareUsedWorkspaces(c, workspaces);
  PurgeWorkspaces(c, workspaces);
}

}  // namespace benchlane::db
