#pragma once

#include <algorithm>
#include <vector>

#include "absl/types/span.h"
#include "benchlane/v1/verdict.pb.h"
#include "client/link/session.h"
#include "client/ui/http/message.h"
#include "lib/format/listing.h"

// What the pages fetch. Records are those of the commands' `--format json`, and no figure is worked
// out here that a command works out too. The pages are the only readers, so keys may change.
namespace benchlane::client::ui {

// An asset, or one of the answers below. `session` is only copied, so threads may share it.
Response Route(const Session& session, const Request& request);

// overview.cc
absl::StatusOr<Json> OverviewData(Session& session, const Query& query);
absl::StatusOr<Json> JobsData(Session& session, const Query& query);
absl::StatusOr<Json> FleetData(Session& session, const Query& query);

// job.cc
absl::StatusOr<Json> JobPageData(Session& session, const Query& query);
absl::StatusOr<Json> CaseData(Session& session, const Query& query);
absl::StatusOr<Json> SweepData(Session& session, const Query& query);
// Of the one case, each with its samples.
absl::StatusOr<std::vector<v1::Result>> ResultsOfCase(
    Session& session, int64_t job_id, int64_t number,
    const google::protobuf::RepeatedPtrField<v1::Param>& params);
// The job that `job` names: an id, or "last".
absl::StatusOr<v1::Job> JobOfQuery(Session& session, const Query& query);

// axes.cc
// Every result of the metric `drawn`, with the value that the job's page shows.
absl::StatusOr<Json> AxesData(Session& session, const Query& query);

// comparison.cc
// As `benchlane compare` asks: with `baseline` a second job, `across` an axis, or a `metric`.
absl::StatusOr<v1::Judgement> VerdictOfQuery(Session& session, const v1::Job& job,
                                             const Query& query);
// What a job of several variants comes to: a word for a badge, and the answer.
absl::StatusOr<Json> AnswerData(Session& session, const Query& query);
absl::StatusOr<Json> ComparisonData(Session& session, const Query& query);
absl::StatusOr<Json> ParityData(Session& session, const Query& query);
absl::StatusOr<Json> CurvesData(Session& session, const Query& query);

// run.cc
absl::StatusOr<Json> RunData(Session& session, const Query& query);
absl::StatusOr<Json> StepsData(Session& session, const Query& query);
absl::StatusOr<Json> TelemetryData(Session& session, const Query& query);

// output.cc
// The bytes of a log from `offset` on, or else its last. Headers say where they lie in the whole.
absl::StatusOr<Response> LogWindow(Session& session, const Query& query);
// A whole log or artifact, as an attachment.
absl::StatusOr<Response> Download(Session& session, const Query& query);
std::string AddressOfArtifact(int64_t run_id, int node_rank, const std::string& name);

// profile.cc
absl::StatusOr<Json> ProfileData(Session& session, const Query& query);

// history.cc
absl::StatusOr<Json> NamesData(Session& session, const Query& query);
absl::StatusOr<Json> HistoryData(Session& session, const Query& query);
absl::StatusOr<Json> ChangesData(Session& session, const Query& query);

// The part of `all` that `page` asks for, or else the last. Notes in `answer` which that is.
template <typename Item>
absl::StatusOr<absl::Span<const Item>> PageOf(const std::vector<Item>& all, int64_t size,
                                              const Query& query, Json& answer) {
  ASSIGN_OR_RETURN(const int64_t asked, query.Number("page", 0));
  const int64_t page = std::min(asked, std::max<int64_t>(0, std::ssize(all) - 1) / size);
  answer["paging"] = {{"page", page}, {"size", size}, {"total", all.size()}};
  return absl::MakeConstSpan(all).subspan(page * size, size);
}

}  // namespace benchlane::client::ui
