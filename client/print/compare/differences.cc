#include "client/print/compare/differences.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "client/link/queries.h"
#include "client/print/labels.h"
#include "lib/base/text.h"

namespace benchlane::client {
namespace {

using Facts = std::map<std::string, std::string>;

std::string TextOf(const v1::Command& command) {
  return command.argv().empty() ? command.script() : absl::StrJoin(command.argv(), " ");
}

void AddSpecFacts(const Side& side, Facts& facts) {
  const v1::CaseSpec& spec = side.item->spec();
  facts["warmup"] = absl::StrCat(spec.warmup());
  facts["exclusive"] = spec.resources().exclusive() ? "true" : "false";
  for (v1::MetricRule rule : spec.metrics()) {
    const std::string name = rule.name();
    rule.clear_name();
    facts["metric " + name] = rule.ShortDebugString();
  }
  for (const v1::VariantSpec& variant : spec.variants()) {
    if (variant.name() != side.variant) continue;
    const v1::Command& command = variant.command();
    facts["run"] = TextOf(command);
    facts["setup"] = command.setup();
    facts["workdir"] = variant.workdir();
    for (const v1::Stage& stage : variant.prepare())
      facts["prepare " + stage.name()] = TextOf(stage.command());
    for (const v1::Param& param : command.params()) facts["param " + param.name()] = param.value();
    for (const v1::Binding& variable : command.env())
      facts["env " + variable.name()] = variable.value();
    for (const v1::Binding& link : command.links()) facts["link " + link.name()] = link.value();
  }
}

void AddRunFacts(const v1::Run& run, Facts& facts) {
  const v1::Task& task = FirstTask(LastAttempt(run));
  facts["agent"] = task.agent();
  facts["host"] = task.host().hostname();
  facts["cpu"] = task.host().cpu();
  facts["kernel"] = task.host().kernel();
  facts["commit"] = FormatCommit(run.source().commit(), run.source().dirty());
  facts["source"] = run.source().manifest().substr(0, 12);
  if (task.devices().empty()) return;
  facts["device"] = FormatDevices(task.devices(0).model(), task.devices_size());
  facts["driver"] = task.devices(0).driver();
}

// Each case's and variant's last measured run, fetched a job at a time.
class MeasuredRuns {
 public:
  explicit MeasuredRuns(Session& session) : session_(session) {}

  absl::StatusOr<Facts> FactsOf(const Side& side) {
    if (fetched_.insert(side.item->job_id()).second) {
      ASSIGN_OR_RETURN(std::vector<v1::Run> runs, FetchRuns(session_, side.item->job_id()));
      for (v1::Run& run : runs) {
        if (run.kind() == v1::RUN_KIND_MEASURE && !run.superseded()) {
          runs_[{run.case_id(), run.variant()}].Swap(&run);
        }
      }
    }
    Facts facts;
    AddSpecFacts(side, facts);
    AddRunFacts(runs_[{side.item->id(), side.variant}], facts);
    return facts;
  }

 private:
  Session& session_;
  std::set<int64_t> fetched_;
  std::map<std::pair<int64_t, std::string>, v1::Run> runs_;
};

// Two long texts from just before where they part.
std::vector<std::string> ContrastRow(const std::string& what, const std::string& a,
                                     const std::string& b) {
  const size_t common = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  size_t from = 0;
  if (std::max(a.size(), b.size()) > 60 && common > 30) {
    from = common - 30;
    const size_t edge = a.find_first_of(" \n/", from);
    if (edge < common) from = edge + 1;
    // Not inside a character.
    while (from < common && (a[from] & 0xC0) == 0x80) ++from;
  }
  const auto cell = [&](const std::string& text) -> std::string {
    if (text.empty()) return "(none)";
    return (from == 0 ? "" : "...") + Shorten(absl::StripAsciiWhitespace(text.substr(from)), 60);
  };
  return {what, cell(a), cell(b)};
}

}  // namespace

absl::StatusOr<std::string> RenderDifferences(Session& session, const std::vector<Match>& matches,
                                              Format format) {
  constexpr size_t kMostRows = 40;
  MeasuredRuns runs(session);
  std::set<std::vector<std::string>> rows;
  bool one_side = true;
  bool looked = false;
  for (const Match& match : matches) {
    one_side &= match.side_name == matches.front().side_name;
    if (match.baseline.results.empty() || match.side.results.empty()) continue;
    looked = true;
    ASSIGN_OR_RETURN(Facts baseline, runs.FactsOf(match.baseline));
    ASSIGN_OR_RETURN(Facts side, runs.FactsOf(match.side));
    Facts all = baseline;
    all.insert(side.begin(), side.end());
    for (const auto& [what, ignored] : all) {
      if (baseline[what] != side[what]) rows.insert(ContrastRow(what, baseline[what], side[what]));
    }
  }
  TextTable table{{"differs", matches.front().baseline_name,
                   one_side ? matches.front().side_name : "other side"},
                  {rows.begin(), rows.end()}};
  table.rows.resize(std::min(rows.size(), kMostRows));
  std::string text = RenderLine(
      "These runs are unpaired: they did not alternate on one lane, so drift can pass for a "
      "change, "
      "and the intervals do not allow for it.",
      format);
  if (!rows.empty()) {
    text += RenderTable(table, format);
  } else if (looked) {
    text += RenderLine("Nothing that was recorded differs between the sides.", format);
  }
  if (rows.size() > kMostRows)
    text += RenderLine(absl::StrCat("and ", rows.size() - kMostRows, " more"), format);
  return text;
}

}  // namespace benchlane::client
