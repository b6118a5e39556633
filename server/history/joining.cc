#include "server/history/joining.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/labels.h"

namespace benchlane::server {
namespace {

// A CSV file cannot tell an empty parameter from one that is absent.
bool HasParamsOf(const v1::Series& series, const v1::Series& other) {
  return std::ranges::all_of(other.params(), [&](const v1::Param& param) {
    const auto own = std::ranges::find(series.params(), param.name(), &v1::Param::name);
    return own == series.params().end() ? param.value().empty() : own->value() == param.value();
  });
}

bool IsSameCase(const v1::Series& stored, const v1::Series& wanted) {
  return stored.name() == wanted.name() && stored.variant() == wanted.variant() &&
         HasParamsOf(stored, wanted) && HasParamsOf(wanted, stored);
}

bool IsWithin(const v1::Series& stored, const v1::Series& wanted) {
  return (wanted.variant().empty() || stored.variant() == wanted.variant()) &&
         HasParamsOf(stored, wanted);
}

std::string BenchmarkOfSeries(const v1::Series& series) {
  return metrics::BenchmarkOf(metrics::LabelsOf(series.params()));
}

}  // namespace

std::string NameSeries(const v1::Series& series) {
  std::vector<std::string> parts;
  for (const v1::Param& param : series.params()) {
    parts.push_back(absl::StrCat(param.name(), "=", Shorten(param.value(), 40)));
  }
  if (!series.variant().empty()) parts.push_back("variant " + series.variant());
  std::string text = absl::StrCat(series.metric(), " of ", series.name());
  if (!parts.empty()) absl::StrAppend(&text, " (", Shorten(absl::StrJoin(parts, " "), 400), ")");
  if (series.device_model().empty()) return text;
  return absl::StrCat(text, " on ", series.devices(), " x ", series.device_model());
}

absl::StatusOr<SeriesFinder::Found> SeriesFinder::Find(const v1::Series& wanted) {
  const auto [entry, first_time] = stored_.try_emplace({wanted.name(), wanted.metric()});
  if (first_time) {
    for (v1::Series& stored : db::UsedSeriesOfMetric(db_, wanted.name(), join_, wanted.metric()))
      entry->second[BenchmarkOfSeries(stored)].push_back(std::move(stored));
  }
  const std::string benchmark = BenchmarkOfSeries(wanted);
  std::vector<const v1::Series*> candidates;
  const auto [begin, end] = benchmark.empty()
                                ? std::pair(entry->second.begin(), entry->second.end())
                                : entry->second.equal_range(benchmark);
  for (auto group = begin; group != end; ++group) {
    for (const v1::Series& stored : group->second) candidates.push_back(&stored);
  }

  // From the closest kind of match to the loosest. The closest is where an earlier import of the
  // same file went, whatever has been measured since.
  std::vector<const v1::Series*> matches[3];
  for (const v1::Series* candidate : candidates) {
    const v1::Series& stored = *candidate;
    const bool same_model = stored.device_model() == wanted.device_model();
    if ((!same_model && !wanted.device_model().empty()) ||
        (wanted.devices() != 0 && stored.devices() != wanted.devices())) {
      continue;
    }
    if (IsSameCase(stored, wanted)) {
      matches[same_model ? 0 : 1].push_back(&stored);
    } else if (join_ && IsWithin(stored, wanted)) {
      matches[2].push_back(&stored);
    }
  }
  for (const std::vector<const v1::Series*>& match : matches) {
    if (match.size() == 1) return Found{*match[0]};
    if (match.empty()) continue;
    return Precondition("the points of ", NameSeries(wanted), " could continue ", match.size(),
                        " series, such as ", NameSeries(*match[0]), ", or ", NameSeries(*match[1]),
                        "; choose with --device-model, --devices, --set, --variant or --name");
  }
  Found fresh{.beside_others = !candidates.empty()};
  fresh.key.set_name(wanted.name());
  fresh.key.set_metric(wanted.metric());
  *fresh.key.mutable_params() = wanted.params();
  std::sort(fresh.key.mutable_params()->begin(), fresh.key.mutable_params()->end(),
            [](const v1::Param& a, const v1::Param& b) { return a.name() < b.name(); });
  fresh.key.set_variant(wanted.variant());
  fresh.key.set_device_model(wanted.device_model());
  fresh.key.set_devices(std::max(wanted.devices(), 1));
  return fresh;
}

}  // namespace benchlane::server
