#pragma once

#include <string>
#include <vector>

#include "client/print/compare/verdicts.h"
#include "client/print/result_table.h"
#include "lib/format/listing.h"

namespace benchlane::client {

struct VerdictView {
  // What was judged, and how.
  std::string caption;
  // A row for each match, and then each side's geometric mean over the cases.
  TextTable table;
  Footnotes footnotes;
};

// `rows` are those of `matches`, here and below.
VerdictView ViewVerdicts(const std::vector<Match>& matches, const std::vector<VerdictRow>& rows);

Json VerdictJson(const VerdictRow& row);

// That view for people, and a record for each match for programs.
std::string RenderVerdicts(const std::vector<Match>& matches, const std::vector<VerdictRow>& rows,
                           Format format);

// What opens a comment in Markdown: the tally, after the count of sides whose parity diverged.
std::string RenderHeadline(const std::vector<VerdictRow>& rows, int diverged, Format format);

// "1 worse, 3 same".
std::string TallyVerdicts(const std::vector<VerdictRow>& rows);

}  // namespace benchlane::client
