#include "server/inquiries/measurement.h"

#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "lib/trace/diff.h"
#include "lib/trace/names.h"
#include "lib/verdict/doubts.h"
#include "lib/verdict/order.h"
#include "lib/verdict/rows.h"

namespace benchlane::server {
namespace {

constexpr size_t kKernelsNamed = 5;

// Orders the rows of one metric by how well each would serve a search.
std::tuple<bool, bool, double> Movement(const v1::VerdictRow& row) {
  const bool moved = verdict::ShowsAChange(row);
  return {moved, moved && (row.ratio() > 1) == (row.better() == v1::BETTER_LOWER),
          row.has_ratio() ? std::abs(std::log(row.ratio())) : -1};
}

}  // namespace

std::vector<v1::VerdictRow> JudgeCommits(const std::vector<verdict::Side>& sides) {
  return verdict::RowsOfFirstMetric(verdict::JudgeMatches(verdict::MatchSides(sides)));
}

PairedRuns ReadPairedRuns(const std::vector<v1::VerdictRow>& rows, const v1::Subject& subject) {
  const metrics::Labels labels = metrics::LabelsOf(subject.labels());
  const auto own = std::ranges::find(rows, labels, [](const v1::VerdictRow& row) {
    return metrics::LabelsOf(row.pairing().labels());
  });
  PairedRuns runs{.row = own != rows.end() ? *own : std::ranges::max(rows, {}, Movement)};
  const v1::VerdictRow& row = runs.row;
  if (!row.has_ratio()) {
    runs.problem = row.reason();
    runs.broken_variant = row.baseline().at_fault() ? 0 : row.side().at_fault() ? 1 : -1;
  } else if (own == rows.end() && !labels.empty()) {
    runs.problem = absl::StrCat("neither commit gives ", row.metric(), " under those labels");
  } else if (row.doubted()) {
    runs.problem = verdict::ChiefDoubt(row);
  }
  return runs;
}

std::string WhyUntrusted(const google::protobuf::RepeatedPtrField<v1::Doubt>& doubts) {
  for (const v1::Doubt& doubt : doubts) {
    if (std::isinf(doubt.reach())) return doubt.text();
  }
  return "";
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
