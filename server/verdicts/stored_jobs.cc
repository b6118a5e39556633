#include "server/verdicts/stored_jobs.h"

#include "db/cases.h"
#include "db/jobs.h"
#include "db/meanings.h"
#include "db/results.h"
#include "lib/base/status.h"
#include "lib/verdict/doubts.h"

namespace benchlane::server {
namespace {

std::vector<v1::Case> AllCases(db::Connection& db, int64_t job_id, int64_t number) {
  std::vector<v1::Case> cases;
  if (number != 0) {
    const int64_t id = db::CaseIdsByNumber(db, job_id)[number];
    if (id != 0) cases = db::ListCases(db, job_id, id - 1, /*unsuccessful=*/false, 1);
    for (v1::Case& item : cases) *item.mutable_spec() = db::GetCaseSpec(db, id);
    return cases;
  }
  while (true) {
    std::vector<v1::Case> page = db::ListCases(db, job_id, cases.empty() ? 0 : cases.back().id(),
                                               /*unsuccessful=*/false, 1000);
    if (page.empty()) return cases;
    for (v1::Case& item : page) {
      *item.mutable_spec() = db::GetCaseSpec(db, item.id());
      cases.push_back(std::move(item));
    }
  }
}

void AddMeanings(db::Connection& db, int64_t job_id, std::vector<v1::Result>& results) {
  std::map<int64_t, int64_t> case_ids = db::CaseIdsByNumber(db, job_id);
  for (v1::Result& result : results) {
    if (!db::HasSeveralMeanings(result.metric())) continue;
    (*result.mutable_facts()->mutable_values())[verdict::kMeaningFact] =
        db::MeaningOfMetric(db, result.metric(), case_ids[result.case_number()]);
  }
}

std::vector<v1::Result> ResultsToJudge(db::Connection& db, int64_t job_id, int64_t number) {
  v1::ListResultsRequest request;
  request.set_job_id(job_id);
  request.set_case_number(number);
  request.set_with_samples(true);
  std::vector<v1::Result> results = db::AllResults(db, request);
  AddMeanings(db, job_id, results);
  return results;
}

}  // namespace

absl::StatusOr<verdict::JobData> ReadJobData(db::Connection& db, int64_t job_id,
                                             int64_t case_number) {
  const verdict::JobData::Reader reader = {
      [&](int64_t id) -> absl::StatusOr<v1::Job> {
        if (std::optional<v1::Job> job = db::GetJob(db, id)) return *std::move(job);
        return NotFound("there is no job ", id);
      },
      [&](int64_t id) { return AllCases(db, id, case_number); },
      [&](int64_t id) { return ResultsToJudge(db, id, case_number); },
      [&](int64_t id) { return db::ExtensionsOf(db, id); }};
  ASSIGN_OR_RETURN(const v1::Job job, reader.job(job_id));
  return verdict::JobData::Read(job, reader);
}

}  // namespace benchlane::server
