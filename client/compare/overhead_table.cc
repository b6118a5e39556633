#include "client/compare/overhead_table.h"

#include <numeric>
#include <set>

#include "absl/strings/str_format.h"
#include "lib/base/text.h"
#include "lib/format/listing.h"

namespace benchlane::client {
namespace {

absl::StatusOr<double> MeanInMilliseconds(const v1::Result& result) {
  if (result.unit() != "ms" && result.unit() != "s") {
    return Invalid("the overhead layout needs a time in ms or s, and ", result.metric(), " is in ",
                   Quoted(result.unit()), "; choose one with --metric");
  }
  const std::vector<double> values = SampleValues(result);
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / result.n();
  return result.unit() == "s" ? 1000 * mean : mean;
}

}  // namespace

absl::StatusOr<std::vector<analysis::OverheadRow>> OverheadOfJob(
    const std::vector<VerdictRow>& rows) {
  std::vector<analysis::OverheadRow> table;
  std::set<std::string> models;
  for (const VerdictRow& row : rows) {
    const v1::Case& item = CaseOf(*row.match);
    if (item.params().empty() || !models.insert(item.params(0).value()).second) {
      return Invalid(
          "the overhead layout has one row a model, so it needs a job of two variants "
          "in which only the first axis, the model, varies");
    }
    analysis::OverheadRow& line = table.emplace_back(analysis::OverheadRow{item.params(0).value()});
    if (row.none) continue;
    ASSIGN_OR_RETURN(line.plain_ms, MeanInMilliseconds(*row.match->baseline.Find(row.metric)));
    ASSIGN_OR_RETURN(line.dcgm_ms, MeanInMilliseconds(*row.match->side.Find(row.metric)));
  }
  return table;
}

std::string RenderOverhead(const std::vector<analysis::OverheadRow>& rows) {
  std::string text = "app, execution time(ms), execution time dcgm(ms), overhead\n";
  for (const analysis::OverheadRow& row : rows) {
    text += CsvField(row.model);
    text += row.plain_ms > 0 && row.dcgm_ms
                ? absl::StrFormat(", %.2f, %.2f, %.2f\n", *row.plain_ms, *row.dcgm_ms,
                                  *row.dcgm_ms / *row.plain_ms)
                : ", -1.00, -1.00, -1.00\n";
  }
  return text;
}

}  // namespace benchlane::client
