#include "lib/spec/resources.h"

#include <array>
#include <map>
#include <string>

#include "lib/base/status.h"
#include "lib/spec/lane.h"
#include "lib/spec/limits.h"
#include "lib/vendors/vendors.h"

namespace benchlane::spec {
namespace {

absl::Status ReadLabels(const Node& labels, Scope& scope, v1::Resources& resources) {
  RETURN_IF_ERROR(ExpectMap(labels));
  std::map<std::string, std::string> sorted;
  for (const Node& label : labels.children()) {
    ASSIGN_OR_RETURN(sorted[label.key], scope.Label(label));
  }
  for (const auto& [name, value] : sorted) {
    v1::Param& label = *resources.add_labels();
    label.set_name(name);
    label.set_value(value);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Resources> ReadResources(const Node& job, Scope& scope) {
  v1::Resources resources;
  resources.set_devices(1);
  const Node* node = job.Find("resources");
  if (node == nullptr) return resources;
  RETURN_IF_ERROR(
      ExpectKeys(*node, {"vendor", "model", "devices", "nodes", "agent", "labels", "exclusive"}));
  for (const Node& field : node->children()) {
    if (field.key == "vendor") {
      const std::vector<std::string> names = vendors::NamesWithCpu();
      const std::vector<absl::string_view> choices(names.begin(), names.end());
      ASSIGN_OR_RETURN(const size_t vendor, scope.Choice(field, "vendor", choices));
      resources.set_vendor(names[vendor]);
    } else if (field.key == "model") {
      ASSIGN_OR_RETURN(*resources.mutable_model(), scope.Label(field));
    } else if (field.key == "devices") {
      ASSIGN_OR_RETURN(const int devices, scope.Integer(field, 1, kMaxDevices));
      resources.set_devices(devices);
    } else if (field.key == "nodes") {
      ASSIGN_OR_RETURN(const int nodes, scope.Integer(field, 1, kMaxNodes));
      if (nodes > 1) resources.set_nodes(nodes);
    } else if (field.key == "agent") {
      ASSIGN_OR_RETURN(*resources.mutable_agent(), scope.Label(field));
    } else if (field.key == "labels") {
      RETURN_IF_ERROR(ReadLabels(field, scope, resources));
    } else {
      ASSIGN_OR_RETURN(const bool exclusive, scope.Boolean(field));
      resources.set_exclusive(exclusive);
    }
  }
  if (resources.nodes() > 1 && !resources.agent().empty()) {
    return node->Find("agent")->where.Error(
        R"("agent" names one node, and "nodes" asks for )", resources.nodes(),
        R"(; give those agents a --label, and ask for it with "labels")");
  }
  if (NodeCount(resources) * resources.devices() > kMaxLaneDevices) {
    return node->where.Error("more devices on all nodes together than the limit of ",
                             kMaxLaneDevices, R"(; "devices" counts those of one node)");
  }
  return resources;
}

}  // namespace benchlane::spec
