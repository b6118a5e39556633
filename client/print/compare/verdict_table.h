#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/verdict.pb.h"
#include "client/print/result_table.h"
#include "lib/format/listing.h"

// How the server's verdicts read. Nothing is judged here.
namespace benchlane::client {

struct VerdictView {
  // What was judged, and how.
  std::string caption;
  // A line for each row, the worst first, and then for each overall ratio.
  TextTable table;
  Footnotes footnotes;
  // Where the row of each of those first lines stands in the judgement.
  std::vector<int> places;
};

// The judgement has rows, here and in RenderVerdicts.
VerdictView ViewVerdicts(const v1::Judgement& judgement);
// The same with only the rows at these places.
VerdictView ViewRows(const v1::Judgement& judgement, std::vector<int> places);
// The worst first: those that moved or have no ratio, and the first few that keep a gate from
// opening.
std::vector<int> RowsToLookAt(const v1::Judgement& judgement);
Json VerdictJson(const v1::VerdictRow& row, const v1::GateResult& gate);

// That view for people, and a record a row for programs. A suite's opens with the tally, as all do
// in Markdown, and without `all` has only the rows that need a look. People get at most
// `most_rows`.
std::string RenderVerdicts(const v1::Judgement& judgement, Format format, bool all = false,
                           size_t most_rows = SIZE_MAX);

// "open", "closed", "unsure", "failed", "pending" or "unable". Empty without a gate.
std::string NameOutcome(const v1::GateResult& gate);
// "the gate is closed: 1 worse, 3 same".
std::string DescribeGate(const v1::GateResult& gate);

// Gives each result that has a ratio in the judgement the value that its row shows, so that an
// output which has both tables shows a side one way.
void TakeJudgedValues(const v1::Judgement& judgement, std::vector<v1::Result>& results);

}  // namespace benchlane::client
