#include "client/link/queries.h"
#include "client/print/compare/profile_diffs.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "client/print/profile/records.h"
#include "client/print/profile/stored.h"
#include "client/ui/api.h"
#include "lib/verdict/pairing.h"

namespace benchlane::client::ui {
namespace {

constexpr int64_t kTracesAPage = 20;
constexpr int kKernelsShown = 20;

Json DiffJson(const DiffReport& report) {
  Json record = {
      {"title", report.title},
      {"problems", report.problems},
      {"kernels", Json::parse(RenderDiffRecords({report}, kKernelsShown, Format::kJson))}};
  if (!report.diff) return record;
  const trace::Diff& diff = *report.diff;
  record.update(Json{{"scale", DescribeDiffScale(report)},
                     {"of_operators", diff.of_operators},
                     {"cautions", diff.cautions},
                     {"figures", Json::array()}});
  for (const trace::FigureChange& figure : diff.figures) {
    if (figure.before_ns == 0 && figure.after_ns == 0) continue;
    record["figures"].push_back({{"name", figure.name},
                                 {"before_ns", figure.before_ns},
                                 {"after_ns", figure.after_ns},
                                 {"delta_ns", figure.after_ns - figure.before_ns}});
  }
  return record;
}

// Of the variants of one case.
absl::StatusOr<Json> DiffsOfCase(Session& session, const verdict::JobData& data, int64_t number) {
  Json diffs = Json::array();
  if (data.job().variants() < 2) return diffs;
  ASSIGN_OR_RETURN(std::vector<verdict::Match> matches, MatchVariants(data));
  std::erase_if(matches,
                [&](const verdict::Match& match) { return CaseOf(match).number() != number; });
  if (matches.empty()) return diffs;
  ASSIGN_OR_RETURN(const std::vector<DiffReport> reports, DiffMatches(session, matches));
  for (const DiffReport& report : reports) diffs.push_back(DiffJson(report));
  return diffs;
}

Json TraceJson(const ProfileEntry& entry, int top) {
  Json record = Json::parse(RenderProfileRecords({entry}, top, Format::kJson))[0];
  record.update(Json{{"title", entry.title},
                     {"case", entry.stored.case_number()},
                     {"address", AddressOfArtifact(entry.stored.run_id(), entry.stored.node_rank(),
                                                   entry.profile().file())}});
  return record;
}

}  // namespace

// A page of the job's traces, and one of them in full: the `trace`th of `run`, or else the first.
absl::StatusOr<Json> ProfileData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const v1::Job job, JobOfQuery(session, query));
  ASSIGN_OR_RETURN(const int64_t run, query.Number("run", 0));
  ASSIGN_OR_RETURN(const int64_t wanted, query.Number("trace", 0));
  ASSIGN_OR_RETURN(std::vector<v1::Case> cases,
                   FetchCases(session, job.id(), /*unsuccessful=*/false, /*with_specs=*/true));
  ASSIGN_OR_RETURN(const ProfileSet set, FetchJobProfiles(session, job, cases));
  Json answer = {{"job", JobJson(job)}, {"problems", set.problems}, {"traces", Json::array()}};
  ASSIGN_OR_RETURN(const auto page, PageOf(set.entries, kTracesAPage, query, answer));
  if (page.empty()) return answer;

  const auto place_in_run = [&](const ProfileEntry& entry) {
    return std::count_if(set.entries.data(), &entry, [&](const ProfileEntry& earlier) {
      return earlier.stored.run_id() == entry.stored.run_id();
    });
  };
  for (const ProfileEntry& entry : page) {
    answer["traces"].emplace_back(TraceJson(entry, 0))["trace"] = place_in_run(entry);
  }
  const ProfileEntry* shown = run == 0 ? page.data() : nullptr;
  for (const ProfileEntry& entry : set.entries) {
    if (entry.stored.run_id() == run && place_in_run(entry) == wanted) shown = &entry;
  }
  if (shown == nullptr) {
    answer["problems"].push_back(absl::StrCat("run ", run, " has no such trace"));
    return answer;
  }
  answer["shown"] = TraceJson(*shown, kKernelsShown);
  answer["shown"]["trace"] = place_in_run(*shown);
  const verdict::JobData data(job, std::move(cases), {});
  ASSIGN_OR_RETURN(answer["diffs"], DiffsOfCase(session, data, shown->stored.case_number()));
  return answer;
}

}  // namespace benchlane::client::ui
