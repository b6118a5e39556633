#include "server/inquiries/job_results.h"

#include <algorithm>

#include "db/cases.h"
#include "db/results.h"
#include "lib/verdict/judged_metrics.h"

namespace benchlane::server {

const v1::Result* CaseResults::Find(int variant, const std::string& metric) const {
  const auto found = std::ranges::find_if(results, [&](const v1::Result& result) {
    return result.metric() == metric && result.variant() == item.spec().variants(variant).name();
  });
  return found == results.end() ? nullptr : &*found;
}

std::string CaseResults::Judged(int variant) const {
  return verdict::JudgedMetric(
      item.spec(), [&](const std::string& metric) { return Find(variant, metric) != nullptr; });
}

std::vector<CaseResults> ReadJobResults(db::Connection& db, int64_t job_id) {
  std::vector<CaseResults> cases;
  for (size_t before = SIZE_MAX; std::exchange(before, cases.size()) != cases.size();) {
    const int64_t after = cases.empty() ? 0 : cases.back().item.id();
    for (v1::Case& item : db::ListCases(db, job_id, after, /*unsuccessful=*/false, 1000)) {
      *item.mutable_spec() = db::GetCaseSpec(db, item.id());
      cases.push_back({std::move(item)});
    }
  }
  v1::ListResultsRequest request;
  request.set_job_id(job_id);
  request.set_with_samples(true);
  do {
    const v1::ListResultsResponse page = db::ListResults(db, request);
    for (const v1::Result& result : page.results()) {
      const auto owner =
          std::ranges::lower_bound(cases, result.case_number(), {},
                                   [](const CaseResults& each) { return each.item.number(); });
      if (owner != cases.end()) owner->results.push_back(result);
    }
    request.set_after(page.next());
  } while (request.after() != 0);
  return cases;
}

}  // namespace benchlane::server
