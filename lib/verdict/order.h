#pragma once

#include <vector>

#include "benchlane/v1/verdict.pb.h"

// Which rows come first: for people, and for what has room for one metric.
namespace benchlane::verdict {

// Lower is worse.
int RankOf(v1::Verdict verdict);
// The same where most rows are expected to stand still, so that all which moved comes first.
int RankInASuite(v1::Verdict verdict);

// The places of the judgement's rows, by their verdict. Of those that are or may be worse, the
// largest loss comes first, and in a suite so does the largest gain. All others keep their order.
std::vector<int> WorstFirst(const v1::Judgement& judgement);

// Of each two sides' rows, those of their first metric.
std::vector<v1::VerdictRow> RowsOfFirstMetric(const std::vector<v1::VerdictRow>& rows);

}  // namespace benchlane::verdict
