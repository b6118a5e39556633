#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "benchlane/v1/history.pb.h"
#include "benchlane/v1/model.pb.h"
#include "client/print/sweeps/sweep_charts.h"

// What a report shows: series side by side, night by night.
namespace benchlane::client {

// A job and the retries that filled its gaps, or one day's imported points. Two jobs on one date
// are two nights: nothing is averaged.
struct Night {
  // When the job was submitted, so that cases which end after midnight stay together.
  int64_t at_ms = 0;
  std::vector<int64_t> jobs;
  bool imported = false;
  // Of the last of `jobs`.
  v1::State state = v1::STATE_SUCCEEDED;
  std::vector<v1::Case> unsuccessful;
  // The different commits of its points, as FormatCommit gives them.
  std::vector<std::string> commits;
  // What else changed, and values that need a warning.
  std::vector<std::string> notes;
};

// The best run behind a point.
struct BestRun {
  int64_t point_id = 0;
  int64_t run_id = 0;
  // Relative to the report's folder; the first gave the value. Empty with `missing`, which says
  // why.
  std::vector<std::string> logs;
  std::string missing;
};

struct Line {
  // Without its points.
  v1::Series series;
  // What tells its case from the others'. Empty if there are no others.
  std::string label;
  std::map<size_t, v1::Point> points;    // By night. Never empty.
  std::map<size_t, v1::Change> changes;  // By the night of the first point after.
  // Only for the metric that its case is judged by.
  BestRun latest_run;
  BestRun best_run;
};

struct Trend {
  std::string name;
  // 0: from the beginning.
  int64_t since_ms = 0;
  int64_t until_ms = 0;
  absl::TimeZone zone;
  // The parameters that all series have.
  std::map<std::string, std::string> constants;
  std::vector<Night> nights;  // Oldest first.
  std::vector<Line> lines;    // By metric, the job's own first, and then by case.
  // Of the latest job that has results, if it has a load.
  int64_t swept_job = 0;
  std::vector<SweepChart> sweep_charts;
  std::vector<std::string> slo_answers;
};

// What the server knows of the period.
struct TrendRecords {
  // Those that belong in the report, oldest first. Points of other jobs are left out.
  std::vector<v1::Job> jobs;
  std::map<int64_t, std::vector<v1::Case>> unsuccessful;  // By job.
  std::vector<v1::Series> series;
  std::vector<v1::Change> changes;
};

// Fills in the constants, nights and lines.
void ArrangeTrend(TrendRecords records, Trend& trend);

// Whether the line has no point that night because its case did not succeed.
bool FailedThatNight(const Trend& trend, const Line& line, size_t night);

// The night of the best finite value, by `better`; the latest of equals. Absent without either.
std::optional<size_t> BestNight(const Line& line);

// At most `limit` lines, in their order. Those with a change have the first claim.
std::vector<const Line*> LinesToChart(const Trend& trend, size_t limit);

}  // namespace benchlane::client
