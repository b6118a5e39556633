#include "lib/verdict/job_data.h"

#include <algorithm>

#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/names.h"
#include "lib/verdict/extension.h"
#include "lib/verdict/question.h"

namespace benchlane::verdict {
namespace {

// Only a gate records how much the whole job compares.
bool HasEveryGatedCase(const std::vector<v1::Case>& cases) {
  if (cases.empty() || cases[0].spec().gated_comparisons() == 0) return false;
  int64_t comparisons = 0;
  for (const v1::Case& item : cases) comparisons += CountComparisons(item.spec());
  return comparisons >= cases[0].spec().gated_comparisons();
}

}  // namespace

const v1::Result* Side::Find(const std::string& metric, const metrics::Labels& labels) const {
  const auto of_metric = results.find(metric);
  if (of_metric == results.end()) return nullptr;
  const auto found = of_metric->second.find(labels);
  return found == of_metric->second.end() ? nullptr : found->second;
}

void Side::AddGivenMetrics(GivenMetrics& given) const {
  for (const auto& [metric, by_labels] : results) {
    for (const auto& [labels, result] : by_labels) {
      GivenMetric& known = given[metric];
      if (known.better == v1::BETTER_UNSPECIFIED) known = {result->better(), result->unit()};
      if (known.better != v1::BETTER_UNSPECIFIED) break;
    }
  }
}

std::vector<std::string> Side::JudgedMetrics() const {
  GivenMetrics given;
  AddGivenMetrics(given);
  return verdict::JudgedMetrics(item->spec(), given);
}

int Side::CountWholeRuns() const {
  const v1::Result* every_run = Find("wall_time");
  return every_run == nullptr ? 0 : every_run->n();
}

int CountBlocks(const std::vector<v1::Result>& results) {
  int blocks = 0;
  for (const v1::Result& result : results) {
    if (!result.samples().empty() && !metrics::IsProfileMetric(result.metric()))
      blocks = std::max(blocks, result.samples().rbegin()->repeat() + 1);
  }
  return blocks;
}

std::vector<Side> SidesOf(const v1::Case& item, const std::vector<v1::Result>& results) {
  std::vector<Side> sides;
  for (const v1::VariantSpec& variant : item.spec().variants()) {
    Side& side = sides.emplace_back(Side{&item, variant.name()});
    for (const v1::Result& result : results) {
      if (result.variant() != variant.name()) continue;
      metrics::Labels labels = metrics::LabelsOf(result.labels());
      if (const v1::Doubt* mishap = metrics::MishapAmong(result.doubts()))
        side.mishaps[labels] = mishap;
      side.results[result.metric()][std::move(labels)] = &result;
    }
  }
  return sides;
}

absl::StatusOr<JobData> JobData::Read(const v1::Job& job, const Reader& reader) {
  if (reader.extensions && job.origin_kind() == v1::ORIGIN_EXTEND && job.parent_id() != 0) {
    ASSIGN_OR_RETURN(const v1::Job extended, reader.job(job.parent_id()));
    return Read(extended, reader);
  }
  JobData data(job, {});
  std::set<int64_t> extensions;
  std::set<int64_t> numbers;
  for (v1::Job from = job;;) {
    ASSIGN_OR_RETURN(std::vector<v1::Case> cases, reader.cases(from.id()));
    std::set<int64_t> taken;
    std::set<std::string> exclusions;
    for (v1::Case& item : cases) {
      if (!numbers.insert(item.number()).second) continue;
      taken.insert(item.number());
      if (!item.exclusion().empty() && exclusions.insert(item.exclusion()).second) {
        data.remarks_.push_back(
            absl::StrCat("note: job ", from.id(), " has results that were ", item.exclusion()));
      }
      data.cases_.push_back(std::move(item));
    }
    if (from.id() != job.id() && !taken.empty()) {
      data.remarks_.push_back(
          absl::StrCat("with ", Count(std::ssize(taken), "case"), " from job ", from.id()));
    }
    if (reader.results) {
      ASSIGN_OR_RETURN(std::vector<v1::Result> results, reader.results(from.id()));
      for (v1::Result& result : results) {
        const int64_t number = result.case_number();
        if (taken.contains(number)) data.results_[number].push_back(std::move(result));
      }
    }
    if (reader.extensions) {
      for (const int64_t id : reader.extensions(from.id())) extensions.insert(id);
    }
    if (from.origin_kind() != v1::ORIGIN_RETRY) break;
    if (from.parent_id() == 0) {
      data.whole_ = HasEveryGatedCase(data.cases_);
      if (!data.whole_) {
        data.remarks_.push_back(absl::StrCat(
            "note: job ", from.id(), " is a retry of a deleted job, whose other cases are gone"));
      }
      break;
    }
    ASSIGN_OR_RETURN(from, reader.job(from.parent_id()));
  }
  std::ranges::sort(data.cases_, {}, &v1::Case::number);
  for (const int64_t id : extensions) RETURN_IF_ERROR(data.AddExtension(id, reader));
  // An extension holds only the cases that were not settled.
  if (job.origin_kind() == v1::ORIGIN_EXTEND && job.parent_id() == 0) {
    data.whole_ = false;
    data.remarks_.push_back(absl::StrCat("note: job ", job.id(), " extends a deleted job"));
  }
  return data;
}

absl::Status JobData::AddExtension(int64_t job_id, const Reader& reader) {
  ASSIGN_OR_RETURN(std::vector<v1::Case> cases, reader.cases(job_id));
  ASSIGN_OR_RETURN(std::vector<v1::Result> results, reader.results(job_id));
  JobData added({}, std::move(cases), std::move(results));
  int64_t pairs = 0;
  std::set<std::string> reasons;
  for (const v1::Case& later : added.cases_) {
    const auto item = std::ranges::lower_bound(cases_, later.number(), {}, &v1::Case::number);
    // A retry that came after the extension has measured the case anew.
    if (item == cases_.end() || item->number() != later.number() || item->job_id() > job_id)
      continue;
    std::vector<v1::Result>& own = results_[later.number()];
    if (std::string why = WhyNotJoined(*item, own, later, added.ResultsOf(later)); !why.empty()) {
      if (reasons.size() < 3) reasons.insert(std::move(why));
      continue;
    }
    JoinPairs(added.ResultsOf(later), own);
    pairs += CountBlocks(added.ResultsOf(later));
    // Somebody chose to go on after a look, so a count that was fixed no longer is.
    v1::CaseSpec& spec = *item->mutable_spec();
    *spec.mutable_auto_repeat() = later.spec().auto_repeat();
    spec.set_repeat(spec.repeat() + later.spec().repeat());
  }
  if (pairs > 0)
    remarks_.push_back(absl::StrCat("with ", Count(pairs, "more pair"), " from job ", job_id));
  for (const std::string& why : reasons)
    remarks_.push_back(absl::StrCat("note: a case of job ", job_id, " adds no pairs, since ", why));
  return absl::OkStatus();
}

JobData::JobData(v1::Job job, std::vector<v1::Case> cases, std::vector<v1::Result> results)
    : job_(std::move(job)), cases_(std::move(cases)) {
  for (v1::Result& result : results) {
    const int64_t number = result.case_number();
    results_[number].push_back(std::move(result));
  }
}

std::vector<Side> JobData::SidesOf(const v1::Case& item) const {
  const auto own = results_.find(item.number());
  return own == results_.end() ? verdict::SidesOf(item, {}) : verdict::SidesOf(item, own->second);
}

std::set<std::string> ParamsThatVary(const std::vector<v1::Case>& cases) {
  std::map<std::pair<std::string, std::string>, size_t> counts;
  for (const v1::Case& item : cases) {
    for (const v1::Param& param : item.params()) ++counts[{param.name(), param.value()}];
  }
  std::set<std::string> names;
  for (const auto& [param, count] : counts) {
    if (count != cases.size()) names.insert(param.first);
  }
  return names;
}

}  // namespace benchlane::verdict
