#pragma once

#include <string>

#include "client/report/trend.h"

// The words that the page, the workbook and the data share. All are plain text.
namespace benchlane::client {

// The same for the series of one case, variant and kind of device, whatever their metric.
std::string CaseKey(const v1::Series& series);

// Sets `constants`, and each line's label.
void LabelLines(Trend& trend);

// "frontend_time: network=bert".
std::string TitleOf(const Line& line);
// "s, lower is better".
std::string DescribeScale(const v1::Series& series);

// "worse", "better" or, without `better`, "changed".
std::string WordForChange(const v1::Change& change);
// "1a2b3c4d..5e6f7a8b", one commit if both ends have it, or empty.
std::string CommitRange(const v1::Change& change);

// "succeeded", "succeeded on retry", "failed", "imported"...
std::string DescribeState(const Night& night);
// Why cases did not succeed, and the night's notes: the first few.
std::vector<std::string> RemarksOn(const Trend& trend, const Night& night);

// `form` is strftime's.
std::string FormatInZone(const Trend& trend, int64_t ms, const char* form);

}  // namespace benchlane::client
