#include "lib/verdict/extension.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "lib/metrics/contention.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/labels.h"
#include "lib/stats/summary.h"
#include "lib/verdict/job_data.h"

namespace benchlane::verdict {
namespace {

std::string RulesOf(const v1::Case& item) {
  std::string rules;
  for (const v1::MetricRule& rule : item.spec().metrics()) rules += rule.SerializeAsString();
  for (const v1::ResultFormat& format : item.spec().formats()) rules += format.SerializeAsString();
  return rules;
}

// Of contention one doubt remains, which reaches as far as that of both sets of runs on average.
void JoinDoubts(const v1::Result& later, v1::Result& result) {
  const double contention = (metrics::ContentionReach(result.doubts()) * result.n() +
                             metrics::ContentionReach(later.doubts()) * later.n()) /
                            (result.n() + later.n());
  for (const v1::Doubt& doubt : later.doubts()) {
    const auto twin = std::ranges::find(*result.mutable_doubts(), doubt.kind(), &v1::Doubt::kind);
    if (twin == result.mutable_doubts()->end()) {
      metrics::AddDoubt(doubt, result);
    } else if (doubt.reach() > twin->reach()) {
      *twin = doubt;
    }
  }
  for (v1::Doubt& doubt : *result.mutable_doubts()) {
    if (doubt.kind() != v1::Doubt::KIND_CONTENTION) continue;
    doubt.set_reach(contention);
    doubt.set_text("runs lost time waiting for CPUs that others had");
  }
}

}  // namespace

std::string WhyNotJoined(const v1::Case& item, const std::vector<v1::Result>& results,
                         const v1::Case& later, const std::vector<v1::Result>& later_results) {
  if (later.state() == v1::STATE_FAILED) return "it failed: " + later.reason();
  if (later.state() == v1::STATE_CANCELLED) return "it was cancelled";
  if (later.state() != v1::STATE_SUCCEEDED) return "it has not finished";
  if (RulesOf(item) != RulesOf(later)) return "its logs were read by other rules";
  std::map<std::string, std::pair<std::string, bool>> sources;
  for (const std::vector<v1::Result>* all : {&results, &later_results}) {
    for (const v1::Result& result : *all) {
      const std::pair source(result.commit(), result.dirty());
      if (sources.try_emplace(result.variant(), source).first->second != source)
        return "its workdir held other code";
    }
  }
  return "";
}

void JoinPairs(const std::vector<v1::Result>& later, std::vector<v1::Result>& results) {
  const auto key = [](const v1::Result& result) {
    return std::tuple(result.variant(), result.metric(), metrics::LabelsOf(result.labels()));
  };
  std::map<decltype(key({})), size_t> places;
  const int pairs = CountBlocks(results);
  for (size_t i = 0; i < results.size(); ++i) places[key(results[i])] = i;
  for (const v1::Result& more : later) {
    const auto place = places.find(key(more));
    if (place == places.end()) {
      results.push_back(more);
      continue;
    }
    v1::Result& result = results[place->second];
    JoinDoubts(more, result);
    for (v1::Result::Sample sample : more.samples()) {
      sample.set_repeat(pairs + sample.repeat());
      *result.add_samples() = sample;
    }
    std::vector<double> values;
    for (const v1::Result::Sample& sample : result.samples()) values.push_back(sample.value());
    const stats::Summary summary = stats::Summarise(values, v1::REDUCE_MEDIAN);
    result.set_n(result.samples_size());
    result.set_min(summary.min);
    result.set_max(summary.max);
    if (summary.stddev) result.set_stddev(*summary.stddev);
    result.set_disturbed(result.disturbed() || more.disturbed());
  }
}

}  // namespace benchlane::verdict
