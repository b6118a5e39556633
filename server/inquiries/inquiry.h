#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "benchlane/disk/tracking_records.pb.h"
#include "lib/stats/bisection.h"
#include "server/inquiries/job_results.h"

// A pure core: from an inquiry and what its latest job measured to its next phase.
namespace benchlane::server {

struct InquiryJob {
  v1::Job job;
  // It has not finished, and none of its cases runs.
  bool stalled = false;
  // These two are there once it has finished.
  std::vector<CaseResults> cases;
  std::vector<v1::RunProfile> profiles;
};

// `list_commits` fills in the record's commits, and is called once a change is confirmed.
void AbsorbJob(const InquiryJob& finished,
               absl::FunctionRef<absl::Status(disk::InquiryRecord&)> list_commits,
               disk::InquiryRecord& record);

// Puts it in one of the ends. `remark` is added to what is known by then.
void EndInquiry(v1::Inquiry::Phase phase, const std::string& remark, v1::Inquiry& inquiry);

inline bool HasEnded(const v1::Inquiry& inquiry) {
  return inquiry.phase() >= v1::Inquiry::PHASE_NOT_REPRODUCED;
}

stats::CommitSearch SearchOf(const disk::InquiryRecord& record);

}  // namespace benchlane::server
