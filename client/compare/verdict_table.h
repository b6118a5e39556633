#pragma once

#include <string>
#include <vector>

#include "client/compare/verdicts.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// A row for each match. For people it has a caption that says what was judged and how, and closes
// with each side's geometric mean over the cases. `rows` are those of `matches`.
std::string RenderVerdicts(const std::vector<Match>& matches, const std::vector<VerdictRow>& rows,
                           Format format);

// What opens a comment in Markdown: the tally, after the count of sides whose parity diverged.
std::string RenderHeadline(const std::vector<VerdictRow>& rows, int diverged, Format format);

// "1 worse, 3 same".
std::string TallyVerdicts(const std::vector<VerdictRow>& rows);

}  // namespace benchlane::client
