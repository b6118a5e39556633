#pragma once

#include "lib/stats/compare.h"
#include "lib/verdict/pairing.h"

// What more runs could make of a row.
namespace benchlane::verdict {

// Of a paired row that has an interval and is not `exact`.
stats::Estimate EstimateOf(const v1::VerdictRow& row);

// Whether the row would have a verdict, or be assured, if it had this interval.
bool WouldDecide(const v1::VerdictRow& row, const stats::Interval& interval);
bool WouldAssure(const v1::VerdictRow& row, const stats::Interval& interval);

// Gives a row that has a ratio its `outlook`, if it needs one. `gated`: assurance matters.
void AddOutlook(const Match& match, bool gated, v1::VerdictRow& row);

// Whether the row neither closes a gate nor lets it open.
bool LacksAssurance(const v1::VerdictRow& row);

}  // namespace benchlane::verdict
