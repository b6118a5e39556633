#include "server/scheduling/matching.h"

#include "tests/server/scheduling/fleet.h"

namespace benchlane::server {
namespace {

// The ids of each list, with "|" after it.
std::string Suitable(const disk::Demand& demand, const Offer& offer,
                     const std::string& vendor = "nvidia") {
  std::string text;
  for (const DeviceList& list : SuitableDevices(demand, vendor, offer)) {
    for (const v1::Device* device : list) text += device->id();
    text += "|";
  }
  return text;
}

TEST(Matching, DefaultsToAnAcceleratorEvenWhileItsAgentIsOffline) {
  Offers offers = {{"c", Box("c", {"cpu"})}};
  EXPECT_THAT(VendorsFor(Wants(), offers), testing::ElementsAre("cpu"));
  (offers["g"] = Box("g", {"H100"})).unavailable = "offline";
  EXPECT_THAT(VendorsFor(Wants(), offers), testing::ElementsAre("nvidia"));
  EXPECT_THAT(VendorsFor(Wants("agent: 'c'"), offers), testing::ElementsAre("cpu"));
  EXPECT_THAT(VendorsFor(Wants("vendor: 'cpu'"), offers), testing::ElementsAre("cpu"));
  offers["n"] = Box("n", {"910B"});
  EXPECT_THAT(VendorsFor(Wants(), offers), testing::ElementsAre("nvidia", "ascend"));
}

TEST(Matching, NeverMixesModelsNorUsesADeviceOutOfService) {
  Offer offer = Box("a", {"A100", "H100", "A100", "cpu"});
  EXPECT_EQ(Suitable(Wants(), offer), "a0a2|a1|");
  EXPECT_EQ(Suitable(Wants("devices: 2"), offer), "a0a2|");
  EXPECT_EQ(Suitable(Wants("devices: 3"), offer), "");
  EXPECT_EQ(Suitable(Wants("model: 'h1'"), offer), "a1|");
  offer.machine.mutable_inventory()->mutable_devices(0)->set_problem("hot");
  EXPECT_EQ(Suitable(Wants(), offer), "a2|a1|");
}

TEST(Matching, StaysWithinTheSubmittersVisibilityLists) {
  const Offer offer = Box("a", {"H100", "H100", "910B", "910B"});
  EXPECT_EQ(Suitable(Wants("", "visibility {name: 'CUDA_VISIBLE_DEVICES' value: '1'}"), offer),
            "a1|");
  EXPECT_EQ(Suitable(Wants("", "visibility {name: 'CUDA_VISIBLE_DEVICES' value: ''}"), offer), "");
  EXPECT_EQ(Suitable(Wants("",
                           "visibility {name: 'CUDA_VISIBLE_DEVICES' value: ''} visibility {name: "
                           "'ASCEND_RT_VISIBLE_DEVICES' value: '3'}"),
                     offer, "ascend"),
            "a3|");
}

TEST(WaitingReason, NamesAMissingAgentOrLabel) {
  EXPECT_EQ(ExplainWait(Wants(), {}), "no agent has joined the server");
  const Offers offers = {{"1", Box("alpha", {"H100"})}};
  EXPECT_EQ(ExplainWait(Wants("agent: 'alphs'"), offers),
            R"(no agent is named "alphs"; did you mean "alpha"?)");
  EXPECT_EQ(ExplainWait(Wants("labels {name: 'rack' value: '2'}"), offers),
            "no agent has the labels rack=2");
  EXPECT_EQ(ExplainWait(Wants("agent: 'alpha' labels {name: 'rack' value: '2'}"), offers),
            "no agent of that name has the labels rack=2");
}

TEST(WaitingReason, SaysWhatTheFleetHasInstead) {
  const Offers offers = {{"1", Box("a", {"H100", "H100", "cpu"})}};
  const std::string stock = "; the most on one is 1 x CPU slot, 2 x H100";
  EXPECT_EQ(ExplainWait(Wants("devices: 4"), offers), "no agent has 4 nvidia devices" + stock);
  EXPECT_EQ(ExplainWait(Wants("model: 'V100'"), offers),
            "no agent has 1 device of model \"V100\"" + stock);
  EXPECT_EQ(ExplainWait(Wants("devices: 2", "visibility {name: 'CUDA_VISIBLE_DEVICES' value: '0'}"),
                        offers),
            "no agent has 2 nvidia devices within CUDA_VISIBLE_DEVICES=\"0\"" + stock);
}

TEST(WaitingReason, NamesTheAgentOrDeviceThatIsUnavailable) {
  Offers offers = {{"1", Box("a", {"H100"})}};
  offers["1"].unavailable = "draining";
  EXPECT_EQ(ExplainWait(Wants(), offers), "needs 1 nvidia device, but agent a is draining");
  offers["1"].machine.mutable_inventory()->mutable_devices(0)->set_problem("hot");
  EXPECT_EQ(ExplainWait(Wants(), offers),
            "needs 1 nvidia device, but device 0 of a is out of service: hot");
}

TEST(WaitingReason, IsItsTurnWhereAnAgentWouldDo) {
  const Offers offers = {{"1", Box("a", {"H100", "cpu"})}};
  EXPECT_EQ(ExplainWait(Wants("", "pinned_model: 'H100'"), offers),
            "waiting for its turn on 1 nvidia device (H100)");
  EXPECT_EQ(ExplainWait(Wants("vendor: 'cpu' exclusive: true", "collects: true"), offers),
            "waiting for its turn on 1 CPU slot, on an idle machine, and for sole use of its "
            "workdir");
}

}  // namespace
}  // namespace benchlane::server
