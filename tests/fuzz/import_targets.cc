#include <cmath>

#include "lib/import/column.h"
#include "lib/import/csv_points.h"
#include "lib/import/speed_file.h"
#include "lib/stats/change_points.h"
#include "tests/fuzz/targets.h"

namespace benchlane::fuzz {
namespace {

// Protobuf takes only UTF-8, and a series without a metric or a point is none.
void CheckBatchCanBeSent(const importing::Batch& batch) {
  for (const v1::Series& series : batch.series()) {
    CHECK(!series.metric().empty() && !series.points().empty());
    CHECK(v1::Series().ParseFromString(series.SerializeAsString()));
  }
}

void CheckChangesOfColumn(const importing::Column& column) {
  std::vector<double> values;
  for (const v1::Point& point : column.series.points()) {
    if (std::isfinite(point.value())) values.push_back(point.value());
  }
  const stats::Segmentation found = stats::FindChanges(values, 0);
  CHECK(std::isfinite(found.noise) && found.noise >= 0);
  size_t previous = 0;
  for (const stats::ChangePoint& change : found.changes) {
    CHECK(change.index > previous && change.index < values.size());
    CHECK(std::isfinite(change.before) && std::isfinite(change.after));
    previous = change.index;
  }
}

}  // namespace

void FuzzImportCsv(absl::string_view input) {
  const absl::StatusOr<importing::Sheet> sheet = importing::ReadSheet("old.csv", input);
  if (!sheet.ok()) return CHECK(absl::IsInvalidArgument(sheet.status()));
  for (const importing::Row& row : sheet->rows)
    CHECK(row.cells.size() == sheet->header.cells.size());
  importing::CsvOptions options{.dates = {.year = 2020}};
  importing::Batch batch({});
  if (AddCsvPoints(*sheet, options, /*with_repeats=*/false, batch).ok()) CheckBatchCanBeSent(batch);
  options.metric = sheet->header.cells.back();
  if (const auto column = ReadColumn(*sheet, options, {}); column.ok())
    CheckChangesOfColumn(*column);
}

void FuzzSpeedFile(absl::string_view input) {
  importing::Batch batch({});
  const absl::StatusOr<bool> measured = AddSpeedFile("Repo_det_db_bs8_speed", input, 1, batch);
  if (measured.ok()) CHECK(*measured != batch.series().empty());
  CheckBatchCanBeSent(batch);
  importing::DateInPath(std::string(input), absl::UTCTimeZone());
}

}  // namespace benchlane::fuzz
