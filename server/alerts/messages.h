#pragma once

#include <string>
#include <vector>

#include "benchlane/disk/tracking_records.pb.h"
#include "lib/stats/bisection.h"

// What inquiries and alerts say.
namespace benchlane::server {

// "ips of model=bert is 0.800 (0.780 to 0.821) times at 1a2b3c4d what it is at 5e6f7a8b". It has a
// ratio.
std::string DescribeSubject(const v1::Subject& subject);

// What a search does next, or what it found.
std::string DescribeMove(const stats::Move& move, const disk::InquiryRecord& record);

// Bodies for a webhook: JSON with a `text` for Slack, and the same facts under keys of their own.
std::string AlertOfInquiry(const v1::Inquiry& inquiry);
std::string AlertOfFailure(const v1::Job& job, const std::string& reason);
std::string AlertOfFailedBenchmarks(const v1::Job& job, const std::vector<v1::Result>& results);
std::string AlertOfFailedInquiry(const v1::Inquiry& inquiry);
std::string AlertOfTest(const std::string& user);

}  // namespace benchlane::server
