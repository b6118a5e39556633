#include "client/print/compare/job_data.h"

#include <algorithm>
#include <set>

#include "client/link/console.h"
#include "client/link/queries.h"
#include "lib/base/text.h"
#include "lib/stats/resolution.h"

namespace benchlane::client {

const v1::Result* Side::Find(const std::string& metric) const {
  const auto found = results.find(metric);
  return found == results.end() ? nullptr : found->second;
}

absl::StatusOr<JobData> JobData::Fetch(Session& session, const v1::Job& job) {
  // Cases first: one that has succeeded by then has its results in the second answer.
  ASSIGN_OR_RETURN(std::vector<v1::Case> cases,
                   FetchCases(session, job.id(), /*unsuccessful=*/false, /*with_specs=*/true));
  v1::ListResultsRequest request;
  request.set_job_id(job.id());
  request.set_with_samples(true);
  ASSIGN_OR_RETURN(std::vector<v1::Result> results, FetchResults(session, request));
  std::set<std::string> exclusions;
  for (const v1::Case& item : cases) {
    if (item.exclusion().empty() || !exclusions.insert(item.exclusion()).second) continue;
    Say("note: job ", job.id(), " has results that were ", item.exclusion());
  }
  if (job.origin() == "retry" && job.parent_id() != 0) {
    ASSIGN_OR_RETURN(const v1::Job parent, session.FindJob(absl::StrCat(job.parent_id())));
    ASSIGN_OR_RETURN(const JobData earlier, Fetch(session, parent));
    std::set<int64_t> own;
    for (const v1::Case& item : cases) own.insert(item.number());
    for (const v1::Case& item : earlier.cases_) {
      if (own.contains(item.number())) continue;
      cases.push_back(item);
      for (auto [entry, end] = earlier.by_case_.equal_range(item.number()); entry != end; ++entry) {
        results.push_back(*entry->second);
      }
    }
    std::ranges::sort(cases, {}, &v1::Case::number);
    if (cases.size() > own.size()) {
      Say("with ", Count(std::ssize(cases) - std::ssize(own), "case"), " from job ", parent.id());
    }
  }
  return JobData(job, std::move(cases), std::move(results));
}

JobData::JobData(v1::Job job, std::vector<v1::Case> cases, std::vector<v1::Result> results)
    : job_(std::move(job)), cases_(std::move(cases)), results_(std::move(results)) {
  for (const v1::Result& result : results_) by_case_.emplace(result.case_number(), &result);
}

std::vector<Side> JobData::SidesOf(const v1::Case& item) const {
  std::vector<Side> sides;
  for (const v1::VariantSpec& variant : item.spec().variants()) {
    Side& side = sides.emplace_back(Side{&item, variant.name()});
    for (auto [entry, end] = by_case_.equal_range(item.number()); entry != end; ++entry) {
      const v1::Result* result = entry->second;
      if (result->variant() == variant.name()) side.results[result->metric()] = result;
    }
  }
  return sides;
}

std::vector<double> SampleValues(const v1::Result& result) {
  std::vector<double> values;
  for (const v1::Result::Sample& sample : result.samples()) values.push_back(sample.value());
  return values;
}

double SampleTick(const v1::Result& result) {
  double tick = 0;
  for (const v1::Result::Sample& sample : result.samples()) {
    tick = stats::FinerTick(tick, sample.tick());
  }
  return tick;
}

}  // namespace benchlane::client
