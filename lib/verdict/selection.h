#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "benchlane/v1/spec.pb.h"

// Which metrics a case is judged by. It asks for names and globs, and what its runs gave decides
// which metrics those stand for.
namespace benchlane::verdict {

struct GivenMetric {
  v1::Better better = v1::BETTER_UNSPECIFIED;
  std::string unit;
};

// The metrics that have a result, by name.
using GivenMetrics = std::map<std::string, GivenMetric>;

// What `compare` names, or else the headline metrics. A case with neither, such as one that an
// earlier release stored, asks for its first metric that has `better`, or else for wall_time.
std::vector<std::string> AskedMetrics(const v1::CaseSpec& spec);

// Whether the case leaves wall_time to be judged, for want of any other choice.
bool JudgesWallTimeByDefault(const v1::CaseSpec& spec);

// The given metrics that a name or glob of `compare` stands for. Where a metric has a glob's very
// text as its name, as `sort[100]` may, that is the only one. A glob leaves out those that are
// known to have no direction. It takes in a key of a result file that nobody declared, so that the
// lack of its `better` shows.
std::vector<std::string> MetricsNamedBy(const v1::CaseSpec& spec, const std::string& asked,
                                        const GivenMetrics& given);

struct SelectedMetric {
  std::string name;
  // How many metrics divide one comparison's share of the error rate with it, itself included.
  int64_t sharers = 1;
};

// The metrics of `named`, or without any the case's own, less those that are not given. Where that
// leaves none, the first that was asked for stands alone, so that a row says that it is missing.
std::vector<SelectedMetric> SelectMetrics(const v1::CaseSpec& spec, const GivenMetrics& given,
                                          const std::vector<std::string>& named = {});

// The names of the case's own selection.
std::vector<std::string> JudgedMetrics(const v1::CaseSpec& spec, const GivenMetrics& given);

// Those that a preset's formats, or the probes of a search, give beside the metrics that the case
// judges.
std::set<std::string> IncidentalMetrics(const v1::CaseSpec& spec, const GivenMetrics& given);

}  // namespace benchlane::verdict
