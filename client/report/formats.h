#pragma once

#include <string>

#include "client/report/trend.h"
#include "lib/base/file.h"
#include "lib/format/listing.h"

// A trend as each of a report's files. Whatever users named things, it stays text in all of them.
namespace benchlane::client {

inline constexpr char kPageFile[] = "report.html";
inline constexpr char kWorkbookFile[] = "report.xlsx";
inline constexpr char kDataFile[] = "report.json";

// A sheet has 16,384 columns.
inline constexpr size_t kMostReportSeries = 16'000;

// It has no script and loads nothing.
std::string RenderPage(const Trend& trend);

// The file appears only when it is whole.
absl::Status WriteWorkbook(const Trend& trend, const fs::path& path);

Json TrendJson(const Trend& trend);

}  // namespace benchlane::client
