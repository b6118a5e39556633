#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/print/profile/profile_set.h"
#include "lib/format/listing.h"
#include "lib/trace/diff.h"

namespace benchlane::client {

// Two sets of traces, set against each other.
struct DiffReport {
  // "compiled against eager (model=vit)".
  std::string title;
  // The first keys of its records.
  Json key = Json::object();
  // "2 traces of 6 steps", for each.
  std::string before_extent, after_extent;
  std::optional<trace::Diff> diff;
  // Why there is none, or what is missing from it.
  std::vector<std::string> problems;
  int exit_code = 0;
};

// Traces that are unfit to compare are left out and named.
DiffReport MakeDiffReport(std::string title, Json key, const ProfileSet& before,
                          const ProfileSet& after);

// "ms per step and device, from 2 traces before and 2 traces after". Empty without a diff.
std::string DescribeDiffScale(const DiffReport& report);

// For people: the timeline's parts, the `top` largest changes and, unless `brief`, the new and the
// gone. Empty without a diff.
std::string RenderDiffTables(const DiffReport& report, int top, bool brief, Format format);

// A record for each kernel of each report, or for only the `top` ones.
std::string RenderDiffRecords(const std::vector<DiffReport>& reports, std::optional<int> top,
                              Format format);

}  // namespace benchlane::client
