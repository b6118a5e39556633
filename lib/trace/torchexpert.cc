#include "lib/trace/torchexpert.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "lib/trace/profile.h"

namespace benchlane::trace {
namespace {

std::string TwoDecimals(double value, bool known) {
  return known ? absl::StrFormat("%.2f", value) : "";
}

}  // namespace

std::optional<std::string> WhyNoRow(const v1::Profile& profile) {
  if (auto why = WhyNotComparable(profile)) return why;
  if (!profile.has_all()) return "the trace is of the CPU only";
  return std::nullopt;
}

std::vector<std::string> TorchExpertFigures(const v1::Profile& profile) {
  const v1::Timeline& all = profile.all();
  const auto busy = static_cast<double>(all.busy_ns());
  const auto total = static_cast<double>(all.total_ns());
  const double copies =
      static_cast<double>(all.memcpy_sum_ns()) + static_cast<double>(all.memset_sum_ns());
  const bool has_copies = RecordsCopies(profile);
  return {TwoDecimals(copies / 1e6, has_copies),
          TwoDecimals((busy - copies) / 1e6, true),
          TwoDecimals(busy / 1e6, true),
          TwoDecimals(total / 1e6, true),
          TwoDecimals(copies * 100 / total, has_copies && total > 0),
          TwoDecimals((busy - copies) * 100 / total, total > 0),
          TwoDecimals(busy * 100 / total, total > 0),
          TwoDecimals(all.occupancy_sm80_pct(), all.has_occupancy_sm80_pct())};
}

std::vector<std::string> MeanRatios(const std::vector<const v1::Profile*>& profiles) {
  std::vector<std::string> means;
  for (const size_t column : {4, 5, 6}) {
    double sum = 0;
    bool known = true;
    for (const v1::Profile* profile : profiles) {
      double ratio = 0;
      known &= absl::SimpleAtod(TorchExpertFigures(*profile)[column], &ratio);
      sum += ratio;
    }
    means.push_back(TwoDecimals(sum / static_cast<double>(profiles.size()), known));
  }
  return means;
}

}  // namespace benchlane::trace
