#include "client/slurm/shape.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/lane.h"
#include "lib/vendors/vendors.h"

namespace benchlane::client::slurm {

int Shape::DevicesFor(const v1::Resources& resources) const {
  const std::string& asked = resources.vendor();
  if (asked == "cpu" || (asked.empty() && vendor.empty())) return cpu_slots;
  return asked.empty() || asked == vendor ? accelerators : 0;
}

absl::Status ReadGres(const std::string& gres, Shape& shape) {
  const absl::Span<const vendors::Vendor> all = vendors::All();
  for (const absl::string_view entry : absl::StrSplit(gres, ',', absl::SkipEmpty())) {
    const std::vector<absl::string_view> parts = absl::StrSplit(entry, ':');
    const auto vendor = std::ranges::find(all, parts[0], &vendors::Vendor::gres);
    if (vendor == all.end()) continue;
    int count = 1;
    // The second of two parts may be a type, and the count is then 1.
    const bool counted = parts.size() > 1 && absl::SimpleAtoi(parts.back(), &count);
    if (!counted) count = 1;
    if (count < 1 || count > 1024 || parts.size() > (counted ? 3 : 2) || parts.back().empty()) {
      return Invalid("--gres takes NAME[:TYPE][:COUNT], such as gpu:8, not ", Quoted(entry));
    }
    if (!shape.vendor.empty()) return Invalid("--gres may name one kind of accelerator");
    shape.vendor = vendor->name;
    shape.accelerators = count;
  }
  return absl::OkStatus();
}

std::string WhyUnfit(const Shape& shape, const v1::Demand& demand) {
  const v1::Resources& resources = demand.resources();
  if (demand.resumes() || !resources.agent().empty()) return "it needs one particular agent";
  for (const v1::Param& label : resources.labels()) {
    const auto own = shape.labels.find(label.name());
    if (own == shape.labels.end() || own->second != label.value()) {
      return absl::StrCat("its agents lack the label ", label.name(), "=", label.value());
    }
  }
  if (const int devices = shape.DevicesFor(resources); devices < resources.devices()) {
    const std::string vendor = resources.vendor().empty() ? shape.vendor : resources.vendor();
    const bool cpu = vendor.empty() || vendor == "cpu";
    return "its agents have " + Count(devices, cpu ? "CPU slot" : vendor + " device");
  }
  if (spec::NodeCount(resources) > shape.max_nodes) {
    return absl::StrCat("its --max-nodes is ", shape.max_nodes);
  }
  const absl::Duration longest = absl::Milliseconds(demand.longest_ms());
  if (longest <= shape.usable_time()) return "";
  return absl::StrCat("the timeouts of the case's runs add up to ", FormatSpan(longest),
                      ", and an allocation has room for ", FormatSpan(shape.usable_time()),
                      "; set a shorter `timeout` (the default is 12h a run)");
}

int64_t NodesFor(const Shape& shape, const std::vector<v1::Demand>& demands) {
  double nodes = 0;
  int widest = 0;
  for (const v1::Demand& demand : demands) {
    const v1::Resources& resources = demand.resources();
    const int side_by_side =
        resources.exclusive() ? 1 : shape.DevicesFor(resources) / std::max(resources.devices(), 1);
    nodes += static_cast<double>(demand.cases()) * spec::NodeCount(resources) / side_by_side;
    widest = std::max(widest, spec::NodeCount(resources));
  }
  // Thirds must add up to a whole.
  return std::max<int64_t>(widest, static_cast<int64_t>(std::ceil(nodes - 1e-6)));
}

}  // namespace benchlane::client::slurm
