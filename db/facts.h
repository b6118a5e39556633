#pragma once

#include <string>

#include "db/sqlite.h"
#include "lib/facts/facts.h"

namespace benchlane::db {

// Keeps what the task's agent reported. Equal sets are stored once.
void SetReportedFacts(Connection& c, int64_t task_id, const v1::Facts& reported);
// What the first of the job's stages to succeed in the workspace reported under that name, or "".
std::string FirstFactOfStage(Connection& c, int64_t job_id, const std::string& workspace,
                             const std::string& name);
// When the latest of them ended, or 0.
int64_t LastEndOfStage(Connection& c, int64_t job_id, const std::string& workspace);
void DeleteUnusedFactSets(Connection& c);

// Of the run's latest attempt. Empty if there is no such run.
facts::Sources FactSourcesOfRun(Connection& c, int64_t run_id);

// The last run behind the results of a variant: a measured one if the case has any. 0 without.
int64_t LastRunOfVariant(Connection& c, int64_t case_id, const std::string& variant);

facts::Facts FactsOfVariant(Connection& c, int64_t case_id, const std::string& variant);

}  // namespace benchlane::db
