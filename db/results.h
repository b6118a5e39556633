#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchlane/disk/records.pb.h"
#include "benchlane/v1/user_service.pb.h"
#include "db/sqlite.h"
#include "lib/metrics/metrics.h"

namespace benchlane::db {

// After those that the attempt has. One whose name and labels it has already is left out.
void InsertMetrics(Connection& c, int64_t attempt_id,
                   const std::vector<metrics::MetricValue>& metrics);

void ReplaceMetrics(Connection& c, int64_t attempt_id,
                    const std::vector<metrics::MetricValue>& metrics);

// Without their steps.
std::vector<metrics::MetricValue> MetricsOfAttempt(Connection& c, int64_t attempt_id);

// Of the run's latest attempt.
std::optional<disk::Steps> GetSteps(Connection& c, int64_t run_id, const std::string& metric,
                                    const metrics::Labels& labels = {});

// The id of the series that the result belongs to; from the first, 0 if there is none yet.
int64_t FindSeries(Connection& c, const v1::Result& result);
int64_t FindOrStartSeries(Connection& c, const v1::Result& result);

// Adds a point to the result's series, which it starts if need be.
void InsertResult(Connection& c, int64_t case_id, const v1::Result& result);

// Makes these the case's only points. One whose series stays keeps its id, date and agent.
void ReplaceResults(Connection& c, int64_t case_id, const std::vector<v1::Result>& results);

v1::ListResultsResponse ListResults(Connection& c, const v1::ListResultsRequest& request);
// Those of all its pages.
std::vector<v1::Result> AllResults(Connection& c, v1::ListResultsRequest request);

}  // namespace benchlane::db
