#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "benchlane/disk/records.pb.h"
#include "benchlane/v1/fleet.pb.h"

// Which agents and devices suit a demand, whether or not they are free.
namespace benchlane::server {

// An agent as the scheduler sees it.
struct Offer {
  // Empty for what stands for a pool's future agents.
  std::string name;
  // Why it takes no new case, such as "offline". Empty if it does.
  std::string unavailable;
  v1::Machine machine;
  // How long its allocation still lasts, if it has one with an end.
  std::optional<int64_t> remaining_ms;
};

// By the agent's id.
using Offers = std::map<std::string, Offer>;

using DeviceList = std::vector<const v1::Device*>;

// The demand's vendor. Without one: each accelerator vendor that would suit on some known agent,
// online or not, else the CPU. A job must not land on a CPU because a GPU box is rebooting.
// `stock`, if the caller knows it, spares a search for the vendors that are not in it.
std::vector<std::string> VendorsFor(const disk::Demand& demand, const Offers& offers,
                                    const std::set<std::string>* stock = nullptr);

// Whether VendorsFor and ModelsOnEnoughNodes, which gave `vendors` and `models`, may answer
// otherwise after this change of one agent. It looks at no other agent.
bool MayChangeChoices(const disk::Demand& demand, const std::vector<std::string>& vendors,
                      const std::set<std::string>& models, const Offer& before, const Offer& after);

// The agent's devices in service that suit, one list for each model, since a lane never mixes
// models. A list that is too short for the demand is left out, and all are if the agent's time is.
std::vector<DeviceList> SuitableDevices(const disk::Demand& demand, const std::string& vendor,
                                        const Offer& offer);

// The models of which enough available agents have enough devices for a lane of several nodes.
std::set<std::string> ModelsOnEnoughNodes(const disk::Demand& demand, const Offers& offers);

// Why a case with this demand is not running, for a person to read.
std::string ExplainWait(const disk::Demand& demand, const Offers& offers);

}  // namespace benchlane::server
