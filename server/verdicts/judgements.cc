#include "server/verdicts/judgements.h"

#include <map>

#include "db/facts.h"
#include "db/results.h"
#include "lib/base/status.h"
#include "lib/verdict/judgement.h"
#include "server/verdicts/stored_jobs.h"

namespace benchlane::server {
namespace {

using verdict::JobData;
using verdict::Match;

constexpr size_t kMostDifferences = 1000;
constexpr size_t kMostDifferenceBytes = size_t{1} << 20;

absl::StatusOr<JobData> ReadMeasuredJob(db::Database& database, int64_t job_id) {
  ASSIGN_OR_RETURN(JobData data, database.Answer(/*writes=*/false, [&](db::Connection& db) {
    return ReadJobData(db, job_id);
  }));
  if (!data.cases().empty()) return data;
  return Invalid("job ", job_id, " (", data.job().name(), ") is an import, which has no runs");
}

// Each run's steps are a read of their own, so that no long one holds up the database's
// checkpoints.
verdict::StepReader StepsFrom(db::Database& database, absl::Status& trouble) {
  return [&](const v1::Result& result, int64_t run_id) {
    verdict::Steps steps;
    trouble.Update(database.Read([&](db::Connection& db) {
      const auto stored =
          db::GetSteps(db, run_id, result.metric(), metrics::LabelsOf(result.labels()));
      if (!stored) return Precondition("the job changed while it was being read; ask again");
      steps.assign(stored->values().begin(), stored->values().end());
      return absl::OkStatus();
    }));
    return steps;
  };
}

void AddDifferences(db::Connection& db, const std::vector<Match>& matches, const std::string& axis,
                    v1::Judgement& judgement) {
  std::map<std::string, v1::FactChange> distinct;
  size_t bytes = 0;
  for (const Match& match : matches) {
    if (match.baseline.results.empty() || match.side.results.empty()) continue;
    for (v1::FactChange& change :
         facts::Diff(db::FactsOfVariant(db, match.baseline.item->id(), match.baseline.variant),
                     db::FactsOfVariant(db, match.side.item->id(), match.side.variant))) {
      if (change.name() == "spec.params." + axis) continue;
      if (distinct.size() == kMostDifferences || bytes > kMostDifferenceBytes) break;
      const std::string key =
          absl::StrCat(change.name(), "\n", change.before(), "\n", change.after());
      if (distinct.emplace(key, std::move(change)).second) bytes += key.size();
    }
  }
  for (auto& [key, change] : distinct) *judgement.add_differences() = std::move(change);
}

void AddRemarks(const JobData& data, v1::Judgement& judgement) {
  for (const std::string& remark : data.remarks()) judgement.add_remarks(remark);
}

}  // namespace

absl::StatusOr<v1::Judgement> JudgeStored(db::Database& database,
                                          const v1::GetVerdictRequest& request) {
  ASSIGN_OR_RETURN(const JobData data, ReadMeasuredJob(database, request.job_id()));
  std::optional<JobData> baseline;
  if (request.has_baseline_job_id()) {
    ASSIGN_OR_RETURN(baseline, ReadMeasuredJob(database, request.baseline_job_id()));
  }
  ASSIGN_OR_RETURN(const std::vector<Match> matches, baseline ? MatchJobs(*baseline, data)
                                                     : request.has_across()
                                                         ? MatchAcross(data, request.across())
                                                         : MatchVariants(data));
  absl::Status trouble;
  ASSIGN_OR_RETURN(v1::Judgement judgement,
                   verdict::Judge(matches, request, StepsFrom(database, trouble),
                                  data.whole() && (!baseline || baseline->whole())));
  RETURN_IF_ERROR(trouble);
  if (baseline) AddRemarks(*baseline, judgement);
  AddRemarks(data, judgement);
  if (matches.front().paired) return judgement;
  RETURN_IF_ERROR(database.Read([&](db::Connection& db) {
    AddDifferences(db, matches, request.across(), judgement);
    return absl::OkStatus();
  }));
  return judgement;
}

absl::StatusOr<v1::Judgement> JudgeStored(db::Database& database,
                                          const v1::GetParityRequest& request) {
  ASSIGN_OR_RETURN(const JobData data, ReadMeasuredJob(database, request.job_id()));
  if (data.job().variants() < 2)
    return Invalid("job ", request.job_id(), " has no variants to set against each other");
  ASSIGN_OR_RETURN(const std::vector<Match> matches, MatchVariants(data));
  absl::Status trouble;
  ASSIGN_OR_RETURN(v1::Judgement judgement,
                   verdict::JudgeParity(matches, request, StepsFrom(database, trouble)));
  RETURN_IF_ERROR(trouble);
  AddRemarks(data, judgement);
  return judgement;
}

}  // namespace benchlane::server
