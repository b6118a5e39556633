#include "server/scheduling/matching.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/base/text.h"
#include "lib/spec/lane.h"
#include "lib/vendors/vendors.h"
#include "lib/vendors/visibility.h"

namespace benchlane::server {
namespace {

bool HasNameAndLabels(const disk::Demand& demand, const Offer& offer) {
  const v1::Resources& resources = demand.resources();
  if (!resources.agent().empty() && resources.agent() != offer.name) return false;
  if (!demand.agents().empty() && !absl::c_linear_search(demand.agents(), offer.name)) return false;
  return std::ranges::all_of(resources.labels(), [&](const v1::Param& wanted) {
    return std::ranges::any_of(offer.machine.labels(), [&](const v1::Param& label) {
      return label.name() == wanted.name() && label.value() == wanted.value();
    });
  });
}

std::string DescribeAbsence(const Offer& offer) {
  return offer.name.empty() ? offer.unavailable
                            : absl::StrCat("agent ", offer.name, " is ", offer.unavailable);
}

bool HasTimeFor(const disk::Demand& demand, const Offer& offer) {
  return !offer.remaining_ms || demand.longest_ms() <= *offer.remaining_ms;
}

// Empty if the agent can run the demand's images. A pool's agents are not known before they start.
std::string MissingEngine(const disk::Demand& demand, const Offer& offer) {
  const auto has = [&](const char* engine) {
    return offer.name.empty() || absl::c_linear_search(offer.machine.engines(), engine);
  };
  if (demand.has_image_files() && !has("apptainer")) return "no Apptainer to run a .sif file with";
  if (!demand.has_named_images() || has("docker") || has("podman")) return "";
  return has("apptainer")
             ? "only Apptainer; make a .sif file with `apptainer pull`, and give its path"
             : "no Podman or Docker to run its image with";
}

std::string DescribeLackOfTime(const disk::Demand& demand, const Offer& offer) {
  return absl::StrCat("the timeouts of its runs add up to ",
                      FormatSpan(absl::Milliseconds(demand.longest_ms())), " and agent ",
                      offer.name, " has ",
                      FormatSpan(absl::Milliseconds(offer.remaining_ms.value_or(0))),
                      " left; a shorter `timeout` would let it start there");
}

// The submitter's visibility variable for the vendor, or null.
const v1::Binding* VisibilityOf(const disk::Demand& demand, const std::string& name) {
  for (const v1::Binding& variable : demand.visibility()) {
    const vendors::Vendor* vendor = vendors::Find(name);
    if (vendor != nullptr && variable.name() == vendor->visibility_variable) return &variable;
  }
  return nullptr;
}

// Those out of service too.
DeviceList DevicesOfKind(const disk::Demand& demand, const std::string& vendor,
                         const Offer& offer) {
  DeviceList devices;
  if (!HasNameAndLabels(demand, offer)) return devices;
  for (const v1::Device& device : offer.machine.inventory().devices()) {
    if (device.vendor() == vendor) devices.push_back(&device);
  }
  if (const v1::Binding* variable = VisibilityOf(demand, vendor)) {
    devices = vendors::VisibleDevices(devices, vendor, variable->value());
  }
  const std::string part = absl::AsciiStrToLower(demand.resources().model());
  std::erase_if(devices, [&](const v1::Device* device) {
    if (!demand.pinned_model().empty()) return device->model() != demand.pinned_model();
    return !part.empty() && !absl::StrContains(absl::AsciiStrToLower(device->model()), part);
  });
  return devices;
}

std::string DescribeDemand(const disk::Demand& demand, const std::vector<std::string>& vendors) {
  const v1::Resources& resources = demand.resources();
  const bool cpu = vendors.front() == "cpu";
  std::string text =
      Count(resources.devices(), cpu ? "CPU slot" : absl::StrJoin(vendors, " or ") + " device");
  if (!demand.pinned_model().empty()) {
    absl::StrAppend(&text, " (", demand.pinned_model(), ")");
  } else if (!resources.model().empty()) {
    if (cpu && resources.vendor().empty()) text = Count(resources.devices(), "device");
    absl::StrAppend(&text, " of model ", Quoted(resources.model()));
  }
  if (const v1::Binding* variable = VisibilityOf(demand, vendors.front())) {
    absl::StrAppend(&text, " within ", variable->name(), "=", Quoted(variable->value()));
  }
  return text;
}

// What the agents that pass the name and labels do have.
std::string DescribeStock(const disk::Demand& demand, const Offers& offers) {
  std::map<std::string, int> most;
  for (const auto& [id, offer] : offers) {
    if (!HasNameAndLabels(demand, offer)) continue;
    std::map<std::string, int> counts;
    for (const v1::Device& device : offer.machine.inventory().devices()) {
      const std::string kind = device.vendor() == "cpu" ? "CPU slot" : device.model();
      most[kind] = std::max(most[kind], ++counts[kind]);
    }
  }
  if (most.empty()) return "no devices";
  return Shorten(absl::StrJoin(most, ", ",
                               [](std::string* out, const auto& kind) {
                                 absl::StrAppend(out, kind.second, " x ", kind.first);
                               }),
                 300);
}

// Empty if some agent has the name and the labels.
std::string ExplainMissingAgent(const disk::Demand& demand, const Offers& offers) {
  const v1::Resources& resources = demand.resources();
  if (offers.empty()) return "no agent has joined the server";
  std::vector<std::string> names;
  for (const auto& [id, offer] : offers) {
    if (HasNameAndLabels(demand, offer)) return "";
    names.push_back(offer.name);
  }
  if (!demand.agents().empty()) {
    return absl::StrCat("it resumes on ", absl::StrJoin(demand.agents(), " and "),
                        ", which the fleet no longer has as it was");
  }
  if (!resources.agent().empty() && std::ranges::count(names, resources.agent()) == 0) {
    return absl::StrCat("no agent is named ", Quoted(resources.agent()),
                        DidYouMean(resources.agent(), names));
  }
  return absl::StrCat(
      "no agent ", resources.agent().empty() ? "" : "of that name ", "has the labels ",
      absl::StrJoin(resources.labels(), ", ", [](std::string* out, const v1::Param& label) {
        absl::StrAppend(out, label.name(), "=", label.value());
      }));
}

// By model: how many available agents could each give the demand devices of their own.
std::map<std::string, int> CountNodes(const disk::Demand& demand, const Offers& offers) {
  std::map<std::string, int> counts;
  std::set<absl::string_view> taken;
  for (const std::string& vendor : VendorsFor(demand, offers)) {
    for (const auto& [id, offer] : offers) {
      if (!offer.unavailable.empty()) continue;
      for (DeviceList& devices : SuitableDevices(demand, vendor, offer)) {
        std::erase_if(devices, [&](const v1::Device* each) { return taken.contains(each->id()); });
        if (std::ssize(devices) < demand.resources().devices()) continue;
        devices.resize(demand.resources().devices());
        for (const v1::Device* device : devices) taken.insert(device->id());
        ++counts[devices[0]->model()];
      }
    }
  }
  return counts;
}

}  // namespace

std::vector<std::string> VendorsFor(const disk::Demand& demand, const Offers& offers,
                                    const std::set<std::string>* stock) {
  if (!demand.resources().vendor().empty()) return {demand.resources().vendor()};
  std::vector<std::string> vendors;
  for (const vendors::Vendor& vendor : vendors::All()) {
    if (stock != nullptr && !stock->contains(vendor.name)) continue;
    if (std::ranges::any_of(offers, [&](const auto& agent) {
          return !DevicesOfKind(demand, vendor.name, agent.second).empty();
        })) {
      vendors.push_back(vendor.name);
    }
  }
  if (vendors.empty()) vendors.emplace_back("cpu");
  return vendors;
}

bool MayChangeChoices(const disk::Demand& demand, const std::vector<std::string>& vendors,
                      const std::set<std::string>& models, const Offer& before,
                      const Offer& after) {
  for (const vendors::Vendor& vendor : vendors::All()) {
    if (!demand.resources().vendor().empty()) break;
    if (DevicesOfKind(demand, vendor.name, after).empty()
            ? !DevicesOfKind(demand, vendor.name, before).empty()
            : !absl::c_linear_search(vendors, vendor.name)) {
      return true;
    }
  }
  if (spec::NodeCount(demand.resources()) == 1) return false;
  const auto models_by_device = [&](const Offer& offer) {
    std::map<std::string, std::string> found;
    for (const std::string& vendor : vendors) {
      if (!offer.unavailable.empty()) break;
      for (const DeviceList& devices : SuitableDevices(demand, vendor, offer)) {
        for (const v1::Device* device : devices) found[device->id()] = device->model();
      }
    }
    return found;
  };
  const auto had = models_by_device(before), has = models_by_device(after);
  if (!had.empty()) return had != has;
  return std::ranges::any_of(has, [&](const auto& each) { return !models.contains(each.second); });
}

std::vector<DeviceList> SuitableDevices(const disk::Demand& demand, const std::string& vendor,
                                        const Offer& offer) {
  // Its peers could not be told where it is.
  if (demand.resources().nodes() > 1 && offer.machine.host().address().empty()) return {};
  if (!HasTimeFor(demand, offer) || !MissingEngine(demand, offer).empty()) return {};
  std::map<absl::string_view, DeviceList> by_model;
  for (const v1::Device* device : DevicesOfKind(demand, vendor, offer)) {
    if (device->problem().empty()) by_model[device->model()].push_back(device);
  }
  std::vector<DeviceList> lists;
  for (auto& [model, devices] : by_model) {
    if (std::ssize(devices) >= demand.resources().devices()) lists.push_back(std::move(devices));
  }
  return lists;
}

std::set<std::string> ModelsOnEnoughNodes(const disk::Demand& demand, const Offers& offers) {
  std::set<std::string> models;
  for (const auto& [model, count] : CountNodes(demand, offers)) {
    if (count >= spec::NodeCount(demand.resources())) models.insert(model);
  }
  return models;
}

std::string ExplainWait(const disk::Demand& demand, const Offers& offers) {
  const v1::Resources& resources = demand.resources();
  if (std::string missing = ExplainMissingAgent(demand, offers); !missing.empty()) return missing;
  const std::vector<std::string> vendors = VendorsFor(demand, offers);
  const int nodes = spec::NodeCount(resources);
  const std::string need = DescribeDemand(demand, vendors);
  const std::string whole = nodes == 1 ? need : absl::StrCat(nodes, " nodes, each with ", need);
  int most_nodes = 0;
  if (nodes > 1) {
    for (const auto& [model, count] : CountNodes(demand, offers)) {
      most_nodes = std::max(most_nodes, count);
    }
  }
  std::string obstacle;
  for (const auto& [id, offer] : offers) {
    for (const std::string& vendor : vendors) {
      const DeviceList all = DevicesOfKind(demand, vendor, offer);
      const auto sick = std::ranges::find_if(all, [](auto* d) { return !d->problem().empty(); });
      const std::string lack = MissingEngine(demand, offer);
      if (!lack.empty() && std::ssize(all) >= resources.devices()) {
        if (obstacle.empty()) obstacle = absl::StrCat("agent ", offer.name, " has ", lack);
      } else if (!HasTimeFor(demand, offer) && std::ssize(all) >= resources.devices()) {
        obstacle =
            offer.unavailable.empty() ? DescribeLackOfTime(demand, offer) : DescribeAbsence(offer);
      } else if (SuitableDevices(demand, vendor, offer).empty()) {
        if (std::ssize(all) < resources.devices() || sick == all.end()) continue;
        obstacle = absl::StrCat(
            "device ", (*sick)->index(), " of ", offer.name,
            " is out of service: ", (*sick)->problem(),
            (*sick)->in_use()
                ? " (the agent's --ignore-process, or BENCHLANE_IGNORE_PROCESS, allows that)"
                : "");
      } else if (!offer.unavailable.empty()) {
        obstacle = DescribeAbsence(offer);
      } else if (nodes == 1 || most_nodes >= nodes) {
        return absl::StrCat(
            "waiting for its turn on ", whole, resources.exclusive() ? ", on an idle machine" : "",
            demand.collects() || !demand.build().empty() ? ", and for sole use of its workdir"
                                                         : "");
      }
    }
  }
  if (most_nodes > 0) {
    return absl::StrCat("needs ", whole, ", but the fleet has only ", most_nodes, " of one model",
                        obstacle.empty() ? "" : "; ", obstacle);
  }
  if (!obstacle.empty()) return absl::StrCat("needs ", whole, ", but ", obstacle);
  return absl::StrCat("no agent has ", need, "; the most on one is ",
                      DescribeStock(demand, offers));
}

}  // namespace benchlane::server
