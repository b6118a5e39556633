#pragma once

#include <string>

#include "benchlane/v1/verdict.pb.h"

namespace benchlane::verdict {

// "worse", "newly_failed".
std::string NameOf(v1::Verdict verdict);

// Whether any row is about one benchmark of several.
bool IsSuite(const v1::Judgement& judgement);

// "1 worse, 3 same". A suite counts each benchmark once, by its worst row, and names those that the
// side no longer measures: "2 slower, 1 gone (BM_copy), 1 faster, 197 unchanged".
std::string Tally(const v1::Judgement& judgement);

}  // namespace benchlane::verdict
