#pragma once

#include <optional>
#include <vector>

#include "benchlane/disk/tracking_records.pb.h"
#include "db/sqlite.h"
#include "server/storage/mirrors.h"

// The two ways in which an inquiry begins. Neither stores it.
namespace benchlane::server {

// How many variants of cases one inquiry measures, and how many of their series it judges.
inline constexpr int kMaxInquiryCases = 20;
inline constexpr int kMaxSubjects = 1000;

// For a schedule's finished job, if any of its judged metrics is suspect. Of more suspects than an
// inquiry takes, the worst go first and the rest on a later night.
std::optional<disk::InquiryRecord> OpenForNight(db::Connection& db, const v1::Schedule& schedule,
                                                const v1::Job& night);

// The night's results that say that a benchmark failed, or that an SLO was met at no load, unlike
// the time before.
std::vector<v1::Result> NewlyFailedBenchmarks(db::Connection& db, const v1::Job& night);

absl::StatusOr<disk::InquiryRecord> OpenForUser(const std::string& user,
                                                const v1::StartBisectRequest& request,
                                                Mirrors& mirrors, const Abandoned& abandoned);

}  // namespace benchlane::server
