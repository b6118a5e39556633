#include "client/layouts/profiles.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/format/listing.h"
#include "lib/trace/torchexpert.h"

namespace benchlane::client {

std::string RenderTorchExpert(const std::vector<ProfileEntry>& entries) {
  std::string text =
      "Model, memcpy, active, busy, total, memcpy ratio, active ratio, busy ratio, average "
      "occupancy\n";
  for (const ProfileEntry& entry : entries) {
    if (trace::WhyNoRow(entry.profile())) continue;
    absl::StrAppend(&text, CsvField(entry.model), ",",
                    absl::StrJoin(trace::TorchExpertFigures(entry.profile()), ","), "\n");
  }
  return text;
}

std::string RenderRatios(const std::vector<ProfileEntry>& entries) {
  std::vector<std::string> order;
  std::map<std::string, std::vector<const v1::Profile*>> by_model;
  for (const ProfileEntry& entry : entries) {
    if (trace::WhyNoRow(entry.profile())) continue;
    if (!by_model.contains(entry.model)) order.push_back(entry.model);
    by_model[entry.model].push_back(&entry.profile());
  }
  std::string text = "model,memcpy_ratio,active_ratio,busy_ratio\n";
  for (const std::string& model : order) {
    absl::StrAppend(&text, CsvField(model), ", ",
                    absl::StrJoin(trace::MeanRatios(by_model[model]), ", "), "\n");
  }
  return text;
}

}  // namespace benchlane::client
