#include "client/print/compare/differences.h"
#include "client/print/compare/parity_table.h"
#include "client/print/compare/profile_diffs.h"
#include "client/print/compare/verdict_table.h"
#include "client/print/labels.h"
#include "client/ui/api.h"
#include "client/ui/curve.h"

namespace benchlane::client::ui {
namespace {

constexpr int64_t kVerdictsAPage = 25;
constexpr int64_t kParitiesAPage = 10;

// As `benchlane compare` pairs them: with `baseline` a second job, or `across` an axis.
absl::StatusOr<std::vector<Match>> MatchesOfQuery(Session& session, const Query& query,
                                                  const JobData& data,
                                                  std::optional<JobData>& baseline) {
  if (query.Has("across")) return MatchAcross(data, query.Text("across"));
  if (!query.Has("baseline")) return MatchVariants(data);
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(query.Text("baseline")));
  ASSIGN_OR_RETURN(baseline, JobData::Fetch(session, job));
  return MatchJobs(*baseline, data);
}

Json PlaceOfMatch(const Match& match) {
  return {{"job", CaseOf(match).job_id()}, {"case", CaseOf(match).number()}};
}

absl::StatusOr<JobData> JobDataOfQuery(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const v1::Job job, JobOfQuery(session, query));
  if (job.origin() == "import") return Invalid(SummariseJob(job));
  return JobData::Fetch(session, job);
}

// The repeat that a parity's first step is from, and that step. The first repeat if all match.
std::pair<size_t, std::optional<int64_t>> FirstDivergence(
    const std::vector<verdict::Steps>& baseline, const std::vector<verdict::Steps>& side,
    const v1::ParityRule& rule) {
  const std::optional<int64_t> step = verdict::CheckParity(baseline, side, rule).first_step;
  for (size_t i = 0; step && i < std::min(baseline.size(), side.size()); ++i) {
    if (verdict::CheckParity({baseline[i]}, {side[i]}, rule).first_step == step) return {i, step};
  }
  return {0, step};
}

}  // namespace

absl::StatusOr<Json> ComparisonData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const JobData data, JobDataOfQuery(session, query));
  std::optional<JobData> baseline;
  ASSIGN_OR_RETURN(const std::vector<Match> matches,
                   MatchesOfQuery(session, query, data, baseline));
  const Judging judging{.metric = query.Text("metric")};
  if (HasNoVerdict(matches, judging)) return Json{{"none", "No verdict, since `repeat` is 0."}};
  ASSIGN_OR_RETURN(const std::vector<VerdictRow> rows, JudgeMatches(matches, judging));
  const VerdictView view = ViewVerdicts(matches, rows);
  Json answer = {
      {"caption", view.caption},
      {"tally", TallyVerdicts(rows)},
      {"headers", view.table.headers},
      {"rows", Json::array()},
      {"means", std::vector(view.table.rows.begin() + std::ssize(rows), view.table.rows.end())},
      {"footnotes", view.footnotes.Render(Format::kTable)}};
  ASSIGN_OR_RETURN(const auto page, PageOf(rows, kVerdictsAPage, query, answer));
  std::vector<Match> shown;
  for (const VerdictRow& row : page) {
    Json& record = answer["rows"].emplace_back(VerdictJson(row));
    record.update(PlaceOfMatch(*row.match));
    record["cells"] = view.table.rows[&row - rows.data()];
    shown.push_back(*row.match);
  }
  if (!matches.front().paired) {
    ASSIGN_OR_RETURN(answer["differences"], RenderDifferences(session, shown, Format::kTable));
  }
  return answer;
}

absl::StatusOr<Json> ParityData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const JobData data, JobDataOfQuery(session, query));
  ASSIGN_OR_RETURN(const std::vector<Match> matches, MatchVariants(data));
  Json answer;
  ASSIGN_OR_RETURN(const auto page, PageOf(matches, kParitiesAPage, query, answer));
  ASSIGN_OR_RETURN(const ParityReport report,
                   ReportParity(session, {page.begin(), page.end()}, {}, Format::kJson));
  answer["rows"] = Json::parse(report.text);
  for (size_t i = 0; i < page.size(); ++i) answer["rows"][i].update(PlaceOfMatch(page[i]));
  return answer;
}

// One repeat of a variant and of its baseline.
absl::StatusOr<Json> CurvesData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const JobData data, JobDataOfQuery(session, query));
  ASSIGN_OR_RETURN(const std::vector<Match> matches, MatchVariants(data));
  ASSIGN_OR_RETURN(const int64_t number, query.Number("case"));
  const auto match = std::ranges::find_if(matches, [&](const Match& each) {
    return CaseOf(each).number() == number && each.side.variant == query.Text("variant");
  });
  if (match == matches.end()) return NotFound("case ", number, " has no such variant");
  const std::string metric = query.Text("metric");
  const v1::ParityRule& rule = CaseOf(*match).spec().parity();
  ASSIGN_OR_RETURN(const auto baseline, StepsOfSide(session, match->baseline, metric));
  ASSIGN_OR_RETURN(const auto side, StepsOfSide(session, match->side, metric));
  const auto [repeat, step] = rule.metric() == metric ? FirstDivergence(baseline, side, rule)
                                                      : std::pair<size_t, std::optional<int64_t>>();
  Json answer = {{"repeat", repeat}, {"first_step", step ? Json(*step) : Json()}};
  for (const auto& [name, repeats] :
       {std::pair{match->baseline_name, &baseline}, {match->side_name, &side}}) {
    answer["curves"].emplace_back(CurveJson(
        repeat < repeats->size() ? (*repeats)[repeat] : verdict::Steps(), step))["name"] = name;
  }
  return answer;
}

}  // namespace benchlane::client::ui
