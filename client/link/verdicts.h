#pragma once

#include "benchlane/v1/verdict.pb.h"
#include "client/link/session.h"
#include "lib/verdict/job_data.h"

namespace benchlane::client {

// The server's whole answers.
absl::StatusOr<v1::Judgement> FetchVerdict(Session& session, const v1::GetVerdictRequest& request);
// That on its variants. Empty if it has none.
absl::StatusOr<v1::Judgement> FetchOwnVerdict(Session& session, const v1::Job& job,
                                              v1::Gate gate = v1::GATE_UNSPECIFIED);
absl::StatusOr<v1::Judgement> FetchUnpaired(Session& session, const v1::Job& baseline,
                                            const v1::Job& job);
absl::StatusOr<v1::Judgement> FetchParity(Session& session, const v1::GetParityRequest& request);

// The cases that a verdict on the job covers, with their specs and without results. It says which
// of them come from earlier jobs.
absl::StatusOr<verdict::JobData> FetchJudgedCases(Session& session, const v1::Job& job);

void SayRemarks(const v1::Judgement& judgement);

}  // namespace benchlane::client
