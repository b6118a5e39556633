#pragma once

#include <string>
#include <vector>

#include "google/protobuf/text_format.h"
#include "server/scheduling/matching.h"
#include "tests/support/testing.h"

namespace benchlane::server {

// An agent with one device of each model, whose ids are its name and their index. "cpu" is a CPU
// slot, "910B" an NPU and any other a GPU.
inline Offer Box(const std::string& name, const std::vector<std::string>& models) {
  Offer offer{name};
  offer.machine.mutable_host()->set_address(name + ".lan");
  for (int index = 0; const std::string& model : models) {
    v1::Device& device = *offer.machine.mutable_inventory()->add_devices();
    device.set_id(absl::StrCat(name, index));
    device.set_index(index++);
    device.set_model(model);
    device.set_vendor(model == "cpu" ? "cpu" : model == "910B" ? "ascend" : "nvidia");
  }
  return offer;
}

// Both arguments are fields in Protobuf's text format. One device unless they say otherwise.
inline disk::Demand Wants(const std::string& resources = "", const std::string& rest = "") {
  disk::Demand demand;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      absl::StrCat("resources {", resources, "} ", rest), &demand));
  if (demand.resources().devices() == 0) demand.mutable_resources()->set_devices(1);
  return demand;
}

}  // namespace benchlane::server
