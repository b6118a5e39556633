#include "server/inquiries/measurement.h"

#include <array>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/stats/resolution.h"
#include "lib/trace/diff.h"
#include "lib/trace/names.h"

namespace benchlane::server {
namespace {

constexpr size_t kKernelsNamed = 5;

PairedRuns WithoutResult(const CaseResults& measured, int variant, const std::string& metric) {
  const v1::Case& item = measured.item;
  if (item.state() == v1::STATE_SUCCEEDED) {
    return {absl::StrCat(item.spec().variants(variant).name(), " does not give ", metric,
                         " in every run"),
            variant};
  }
  if (item.state() != v1::STATE_FAILED) return {"its case was cancelled"};
  if (absl::StartsWith(item.reason(), "lost ")) return {item.reason()};
  return {item.reason(), item.failed_variant() == item.spec().variants(0).name() ? 0 : 1};
}

}  // namespace

PairedRuns ReadPairedRuns(const CaseResults& measured, const std::string& metric) {
  const v1::CaseSpec& spec = measured.item.spec();
  stats::Question question{.tolerance = spec.compare().tolerance(),
                           .alpha = stats::StoppingAlpha(spec),
                           .sequential = spec.has_auto_repeat(),
                           .latest_start = stats::LatestStart(spec),
                           .ended = true};
  std::array<std::vector<double>, 2> values;
  for (const int variant : {0, 1}) {
    const v1::Result* result = measured.Find(variant, metric);
    if (result == nullptr || result->n() != measured.Find(variant, "wall_time")->n()) {
      return WithoutResult(measured, variant, metric);
    }
    if (result->disturbed()) return {result->notes(0)};
    question.better = result->better();
    for (const v1::Result::Sample& sample : result->samples()) {
      if (!std::isfinite(sample.value()) || sample.value() <= 0) {
        return {absl::StrCat(result->variant(), " gave ", metric, " as ", sample.value(),
                             ", of which no ratio can be taken"),
                variant};
      }
      values[variant].push_back(sample.value());
      question.tick = stats::FinerTick(question.tick, sample.tick());
    }
  }
  const auto comparison = stats::ComparePaired(values[0], values[1], question);
  if (!comparison.ok()) return {std::string(comparison.status().message())};
  PairedRuns runs{.comparison = *comparison, .resolution = question.tick / comparison->baseline};
  for (size_t i = 0; i < values[0].size(); ++i) {
    runs.log_ratios.push_back(std::log(values[1][i] / values[0][i]));
  }
  return runs;
}

std::vector<std::string> ChangedKernels(const v1::Case& item,
                                        const std::vector<v1::RunProfile>& profiles) {
  std::array<std::vector<const v1::Profile*>, 2> sides;
  for (const v1::RunProfile& each : profiles) {
    if (each.case_number() != item.number()) continue;
    sides[each.variant() == item.spec().variants(0).name() ? 0 : 1].push_back(&each.profile());
  }
  if (sides[0].empty() || sides[1].empty()) return {};
  const absl::StatusOr<trace::Diff> diff = trace::DiffProfiles(sides[0], sides[1]);
  if (!diff.ok())
    return {absl::StrCat("the profiles cannot be compared: ", diff.status().message())};
  std::vector<std::string> lines;
  for (const trace::KernelChange& kernel : diff->kernels) {
    using Presence = trace::KernelChange::Presence;
    if (lines.size() == kKernelsNamed || kernel.added_ns() == 0) break;
    lines.push_back(
        absl::StrCat(kernel.added_ns() > 0 ? "+" : "", trace::FormatMilliseconds(kernel.added_ns()),
                     diff->per_step ? " ms a step " : " ms ", trace::ReadableName(kernel.name),
                     kernel.presence == Presence::kNew    ? " (new)"
                     : kernel.presence == Presence::kGone ? " (gone)"
                                                          : ""));
  }
  return lines;
}

}  // namespace benchlane::server
