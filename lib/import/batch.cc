#include "lib/import/batch.h"

#include <algorithm>

#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/import/limits.h"

namespace benchlane::importing {
namespace {

// Replacing what a file says could pour several series into one.
absl::Status FillIn(absl::string_view flag, const std::string& given, std::string& own) {
  if (own.empty()) own = given;
  if (given.empty() || own == given) return absl::OkStatus();
  return Invalid(flag, " says ", Quoted(given), ", and the file says ", Quoted(own),
                 "; leave the flag out, or --ignore that column");
}

}  // namespace

void AddParam(v1::Series& series, std::string name, std::string value) {
  v1::Param& param = *series.add_params();
  param.set_name(std::move(name));
  param.set_value(std::move(value));
}

absl::Status Batch::Complete(v1::Series& key) const {
  if (!given_.name().empty()) key.set_name(given_.name());
  if ((!given_.unit().empty() || given_.better() != v1::BETTER_UNSPECIFIED) && !series_.empty() &&
      series_[0].metric() != key.metric()) {
    return Invalid("--unit and --better would hold for both ", Quoted(series_[0].metric()), " and ",
                   Quoted(key.metric()), "; import one --column at a time");
  }
  if (!given_.unit().empty()) key.set_unit(given_.unit());
  if (given_.better() != v1::BETTER_UNSPECIFIED) key.set_better(given_.better());
  RETURN_IF_ERROR(FillIn("--variant", given_.variant(), *key.mutable_variant()));
  RETURN_IF_ERROR(FillIn("--device-model", given_.device_model(), *key.mutable_device_model()));
  if (key.devices() == 0) key.set_devices(given_.devices());
  if (given_.devices() != 0 && key.devices() != given_.devices()) {
    return Invalid("--devices says ", given_.devices(), ", and the file says ", key.devices(),
                   "; leave the flag out");
  }
  for (const v1::Param& param : given_.params()) {
    const auto own = std::ranges::find(*key.mutable_params(), param.name(), &v1::Param::name);
    if (own == key.mutable_params()->end()) {
      *key.add_params() = param;
    } else {
      RETURN_IF_ERROR(FillIn("--set " + param.name(), param.value(), *own->mutable_value()));
    }
  }
  return absl::OkStatus();
}

void Batch::EndFile() { ++file_; }

absl::Status Batch::Add(v1::Series key, v1::Point point) {
  RETURN_IF_ERROR(Complete(key));
  const auto [entry, added] = by_key_.emplace(key.SerializeAsString(), series_.size());
  if (added) series_.push_back(std::move(key));
  auto& [most, here, last_file] =
      occurrences_[absl::StrCat(entry->second, " ", point.SerializeAsString())];
  if (std::exchange(last_file, file_) != file_) here = 0;
  if (++here <= most) return absl::OkStatus();
  most = here;
  const std::string occasion =
      absl::StrCat(entry->second, " ", point.finished_at_ms(), " ", point.commit());
  if (first_files_.try_emplace(occasion, file_).first->second != file_ && here == 1 &&
      conflict_.empty()) {
    conflict_ =
        absl::StrCat(Quoted(series_[entry->second].metric()), " is ", point.value(),
                     " here, and an earlier file has another value for the same time and commit");
  }
  if (++points_ > kMaxPoints || std::ssize(series_) > kMaxSeries) {
    return Invalid("an import may have at most ", kMaxPoints, " points and ", kMaxSeries,
                   " series; import it in parts");
  }
  *series_[entry->second].add_points() = std::move(point);
  return absl::OkStatus();
}

}  // namespace benchlane::importing
