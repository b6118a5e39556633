#pragma once

#include <string>
#include <vector>

#include "client/print/compare/verdicts.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// The leading columns of a table of matches: the parameters that tell its cases apart, and the
// side's name where there are several.
class MatchLabels {
 public:
  explicit MatchLabels(const std::vector<Match>& matches);

  std::vector<std::string> Headers() const;
  std::vector<std::string> Cells(const Match& match) const;
  // For a closing row about one side.
  std::vector<std::string> Closing(const std::string& title, const Match& match) const;

  // "compiled", "job 4", or "job 4, compiled".
  static std::string NameOfSide(const Match& match);
  bool one_side() const { return one_side_; }

 private:
  std::vector<std::string> params_;
  bool one_side_ = true;
};

// The keys that say which match a record is about.
Json MatchKey(const Match& match);

}  // namespace benchlane::client
