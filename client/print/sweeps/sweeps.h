#pragma once

#include <map>
#include <string>
#include <vector>

#include "benchlane/v1/verdict.pb.h"
#include "client/link/session.h"
#include "lib/metrics/load/load.h"

// A job's results, arranged by load.
namespace benchlane::client {

struct SweepPoint {
  metrics::Labels labels;
  std::map<std::string, v1::Result> results;
  // What each run found there, by its repeat.
  std::map<int, metrics::LoadPoint> runs;
  // Why a run has no result there, if one has none.
  std::string failure;

  // How many of its runs met the SLO.
  int CountMet(const v1::Load& load) const;
};

struct SweepCurve {
  int64_t case_number = 0;
  std::string variant;
  // What tells it from the job's other curves, apart from its variant.
  metrics::Labels setting;
  v1::Load load;
  // By level.
  std::vector<SweepPoint> points;

  // Its setting and its variant. Empty if it is the only one.
  std::string name() const;
};

struct Sweeps {
  // By case, setting and variant. Empty if the job has no load, or several benchmarks at each.
  std::vector<SweepCurve> curves;
  // The results that belong to no load, such as time_to_ready.
  std::vector<v1::Result> others;
};

Sweeps ArrangeSweeps(const std::vector<v1::Case>& cases, const std::vector<v1::Result>& results);

// Results that the judgement has a ratio for get the values that it shows.
absl::StatusOr<Sweeps> FetchSweeps(Session& session, int64_t job_id,
                                   const v1::Judgement& judgement = {});

// A result of each metric that says most: the throughput, those of `judged`, those of the
// SLO, and up to four in all. `sweeps` has curves.
std::vector<const v1::Result*> LeadingMetrics(const Sweeps& sweeps,
                                              std::vector<std::string> judged = {});

// For each curve, the highest load that met the SLO and the next one, going by its middle run.
std::vector<std::string> SloAnswers(const Sweeps& sweeps);

}  // namespace benchlane::client
