#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "benchlane/v1/model.pb.h"

// The rule of `repeat: auto`.
namespace benchlane::verdict {

struct Standing {
  bool has_enough = false;
  // Without its times.
  std::optional<v1::Interim> interim;
  // Of a comparison: the benchmarks that more runs could settle. "" stands for any other row.
  std::set<std::string> undecided;
};

// After a whole block of runs, when the budget has room for `blocks_left` more. A case has enough
// when each row has its verdict and, under a gate, its assurance, or cannot get them in that many
// blocks. Without variants each judged value is to be known within its tolerance. No budget leaves
// a row without an interval. `results` have their samples.
Standing WeighStanding(const v1::CaseSpec& spec, const std::vector<v1::Result>& results,
                       int blocks_left);

}  // namespace benchlane::verdict
