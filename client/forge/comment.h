#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/verdict.pb.h"

namespace benchlane::client {

// What there is to say of a job that has ended.
struct JobAccount {
  v1::Job job;
  v1::Judgement judgement;
  // Only where the judgement has no rows.
  std::vector<v1::Result> results;
  std::vector<v1::Case> unsuccessful;
  // Plain text, one for each of the first few sides that have profiles.
  std::vector<std::string> profile_diffs;
};

// The answer, or for a job that has none, how it ended.
std::string HeadlineOf(const JobAccount& account);

// Markdown that fits a comment on every forge. Rows are left out as need be, the best first.
std::string RenderComment(const JobAccount& account, const std::string& head_commit);

}  // namespace benchlane::client
