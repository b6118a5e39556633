#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "benchlane/disk/tracking_records.pb.h"
#include "lib/source/git_trees.h"
#include "lib/stats/bisection.h"
#include "lib/verdict/job_data.h"

// A pure core: from an inquiry and what its latest job measured to its next phase.
namespace benchlane::server {

struct InquiryJob {
  v1::Job job;
  // It has not finished, and none of its cases runs.
  bool stalled = false;
  // These two are there once it has finished.
  verdict::JobData data{{}, {}};
  std::vector<v1::RunProfile> profiles;
};

using CommitList = absl::StatusOr<std::vector<source::CommitLine>>;
// Gives the commits from a subject's good one to its bad one, or nothing if they are not known yet.
using CommitLister = absl::FunctionRef<std::optional<CommitList>(const std::string& url,
                                                                 const v1::Subject& subject)>;

// `list_commits` is called once a change is confirmed. If it gives nothing the result is false, and
// the record is as it was.
bool AbsorbJob(const InquiryJob& finished, CommitLister list_commits, disk::InquiryRecord& record);

void SetCommits(const std::vector<source::CommitLine>& lines, disk::InquiryRecord& record);

// Puts it in one of the ends. `remark` is added to what is known by then.
void EndInquiry(v1::Inquiry::Phase phase, const std::string& remark, v1::Inquiry& inquiry);

inline bool HasEnded(const v1::Inquiry& inquiry) {
  return inquiry.phase() >= v1::Inquiry::PHASE_NOT_REPRODUCED;
}

stats::CommitSearch SearchOf(const disk::InquiryRecord& record);

// The case of the inquiry's first job that measures the subject at this place, and its spec.
int CaseNumberOf(const disk::InquiryRecord& record, int place);
const v1::CaseSpec& SpecOfRecipe(const disk::InquiryRecord& record, int place);

}  // namespace benchlane::server
