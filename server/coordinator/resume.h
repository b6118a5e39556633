#pragma once

#include <string>
#include <vector>

#include "db/agents.h"
#include "db/cases.h"
#include "db/lanes.h"

// `retry --from`: finding the workspaces in which a job's cases can go on.
namespace benchlane::server {

// A workspace that a finished job used, as it is now.
struct Leftover {
  db::WorkspaceUse use;
  db::AgentRecord agent;
  // Of a case that used it.
  v1::CaseSpec spec;
  int stages_done = 0;
  // The job that has prepared it anew since, or 0.
  int64_t rebuilt_by = 0;
};
using Leftovers = std::vector<Leftover>;

Leftovers FindLeftovers(db::Connection& db, int64_t job_id);

// Ties `retry`, which repeats the case `case_id` with this spec, to the agents and workspaces in
// which the stages before `spec.from_stage()` were done, or says why there are none.
absl::Status Resume(db::Connection& db, const Leftovers& leftovers, int64_t case_id,
                    const v1::CaseSpec& spec, db::NewCase& retry);

}  // namespace benchlane::server
