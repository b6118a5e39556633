#pragma once

#include <string>

#include "benchlane/disk/tracking_records.pb.h"
#include "server/coordinator/submission.h"

namespace benchlane::server {

// That of the inquiry's latest job, so that a restart finds the job and submits no second.
std::string RequestIdOf(const disk::InquiryRecord& record);

// The job that the inquiry's phase calls for. A case's first variant is the older commit. While
// both ends are measured it has a case for each subject, and after that one for the first.
absl::StatusOr<Submission> MakeInquiryJob(const disk::InquiryRecord& record);

}  // namespace benchlane::server
