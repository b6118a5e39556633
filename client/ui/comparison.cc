#include <cmath>
#include <numeric>

#include "client/link/queries.h"
#include "client/link/verdicts.h"
#include "client/print/compare/answer.h"
#include "client/print/compare/differences.h"
#include "client/print/compare/match_labels.h"
#include "client/print/compare/parity_table.h"
#include "client/print/compare/verdict_table.h"
#include "client/ui/api.h"
#include "client/ui/curve.h"
#include "lib/verdict/order.h"
#include "lib/verdict/pairing.h"
#include "lib/verdict/tally.h"

namespace benchlane::client::ui {
namespace {

constexpr int64_t kVerdictsAPage = 25;
constexpr int64_t kParitiesAPage = 10;

Json PlaceOf(const v1::Pairing& pairing) {
  const v1::Side& side = verdict::ListedSide(pairing);
  return {{"job", side.job_id()}, {"case", side.case_number()}};
}

// A gate that did not open, or else the worst that was found.
std::string WordFor(const v1::Judgement& judgement) {
  if (judgement.has_gate() && judgement.gate().outcome() != v1::GateResult::OUTCOME_OPEN)
    return NameOutcome(judgement.gate());
  if (std::ranges::count(judgement.parity(), v1::VERDICT_DIVERGED, &v1::ParityRow::verdict) > 0)
    return verdict::NameOf(v1::VERDICT_DIVERGED);
  return verdict::NameOf(judgement.rows(verdict::WorstFirst(judgement)[0]).verdict());
}

// The logarithm of the factor by which it got worse. A row without one comes before all.
double LossOf(const v1::VerdictRow& row) {
  if (!row.has_ratio() || !(row.ratio() >= 0)) return INFINITY;
  return (row.better() == v1::BETTER_HIGHER ? -1 : 1) * std::log(row.ratio());
}

}  // namespace

absl::StatusOr<Json> AnswerData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const v1::Job job, JobOfQuery(session, query));
  ASSIGN_OR_RETURN(const v1::Judgement judgement, FetchOwnVerdict(session, job));
  if (judgement.rows().empty()) return Json::object();
  return Json{{"word", WordFor(judgement)}, {"text", AnswerOf(judgement)}};
}

absl::StatusOr<v1::Judgement> VerdictOfQuery(Session& session, const v1::Job& job,
                                             const Query& query) {
  v1::GetVerdictRequest request;
  request.set_job_id(job.id());
  request.set_without_parity(true);
  if (!query.Text("metric").empty()) request.add_metrics(query.Text("metric"));
  if (query.Has("across")) {
    request.set_across(query.Text("across"));
  } else if (query.Has("baseline")) {
    ASSIGN_OR_RETURN(const v1::Job baseline, session.FindJob(query.Text("baseline")));
    request.set_baseline_job_id(baseline.id());
  }
  return FetchVerdict(session, request);
}

absl::StatusOr<Json> ComparisonData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const v1::Job job, JobOfQuery(session, query));
  ASSIGN_OR_RETURN(const v1::Judgement judgement, VerdictOfQuery(session, job, query));
  if (judgement.rows().empty()) return Json{{"none", "No verdict, since `repeat` is 0."}};
  const VerdictView view = ViewVerdicts(judgement);
  Json answer = {{"caption", view.caption},
                 {"tally", verdict::Tally(judgement)},
                 {"headers", view.table.headers},
                 {"rows", Json::array()},
                 {"means", std::vector(view.table.rows.begin() + judgement.rows_size(),
                                       view.table.rows.end())},
                 {"footnotes", view.footnotes.Render(Format::kTable)}};
  for (const std::string& line : OutlookLines(judgement))
    answer["footnotes"].get_ref<std::string&>() += RenderLine(line, Format::kTable);
  if (judgement.has_gate()) {
    answer["gate"] = {{"outcome", NameOutcome(judgement.gate())},
                      {"text", DescribeGate(judgement.gate())}};
  }
  std::vector<int> lines(judgement.rows_size());
  std::iota(lines.begin(), lines.end(), 0);
  if (const std::string order = query.Text("order"); !order.empty()) {
    std::ranges::stable_sort(lines, std::greater(), [&](int line) {
      const v1::VerdictRow& row = judgement.rows(view.places[line]);
      return (order == "gain" ? -1 : 1) * LossOf(row);
    });
  }
  ASSIGN_OR_RETURN(const auto page, PageOf(lines, kVerdictsAPage, query, answer));
  for (const int line : page) {
    const v1::VerdictRow& row = judgement.rows(view.places[line]);
    Json& record = answer["rows"].emplace_back(VerdictJson(row, judgement.gate()));
    record.update(PlaceOf(row.pairing()));
    record["cells"] = view.table.rows[line];
  }
  if (!judgement.rows(0).pairing().paired()) {
    const TextTable facts = TableOfDifferences(judgement, /*with_software=*/true);
    answer["differences"] = {{"headers", facts.headers},
                             {"rows", facts.rows},
                             {"cautions", CautionsOnDifferences(judgement)}};
  }
  return answer;
}

absl::StatusOr<Json> ParityData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const v1::Job job, JobOfQuery(session, query));
  ASSIGN_OR_RETURN(int64_t page, query.Number("page", 0, INT32_MAX));
  v1::GetParityRequest request;
  request.set_job_id(job.id());
  request.set_limit(kParitiesAPage);
  request.set_skip(page * kParitiesAPage);
  ASSIGN_OR_RETURN(v1::Judgement judgement, FetchParity(session, request));
  if (judgement.parity().empty()) {
    page = (judgement.parity_count() - 1) / kParitiesAPage;
    request.set_skip(page * kParitiesAPage);
    ASSIGN_OR_RETURN(judgement, FetchParity(session, request));
  }
  Json answer = {
      {"paging", {{"page", page}, {"size", kParitiesAPage}, {"total", judgement.parity_count()}}}};
  for (const v1::ParityRow& row : judgement.parity()) {
    answer["rows"].emplace_back(ParityJson(row)).update(PlaceOf(row.pairing()));
  }
  return answer;
}

// One repeat of a variant and of its baseline: of the job's `parity`, where it first diverged, or
// else the first of `metric`.
absl::StatusOr<Json> CurvesData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const v1::Job job, JobOfQuery(session, query));
  ASSIGN_OR_RETURN(const int64_t number, query.Number("case"));
  v1::GetParityRequest request;
  request.set_job_id(job.id());
  request.set_case_number(number);
  request.set_metric(query.Text("metric"));
  ASSIGN_OR_RETURN(const v1::Judgement judgement, FetchParity(session, request));
  const auto row = std::ranges::find_if(judgement.parity(), [&](const v1::ParityRow& each) {
    return each.pairing().side().variant() == query.Text("variant");
  });
  if (row == judgement.parity().end()) return NotFound("case ", number, " has no such variant");
  const bool marked = request.metric().empty() && row->has_first_step();
  const std::optional<int64_t> step = marked ? std::optional(row->first_step()) : std::nullopt;
  const int repeat = marked ? row->repeat() : 0;
  Json answer = {{"repeat", repeat}, {"first_step", step ? Json(*step) : Json()}};
  for (const auto& [side, runs] : {std::pair{&row->pairing().baseline(), &row->baseline_run_ids()},
                                   {&row->pairing().side(), &row->run_ids()}}) {
    std::vector<double> steps;
    if (repeat < runs->size() && runs->at(repeat) != 0) {
      ASSIGN_OR_RETURN(steps, FetchSteps(session, runs->at(repeat), row->rule().metric(),
                                         row->pairing().labels()));
    }
    answer["curves"].emplace_back(CurveJson(steps, step))["name"] = side->name();
  }
  return answer;
}

}  // namespace benchlane::client::ui
