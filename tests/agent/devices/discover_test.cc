#include "agent/devices/discover.h"

#include <unistd.h>

#include <string>

#include "agent/devices/host.h"
#include "tests/agent/devices/fixture.h"

namespace benchlane::agent {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using DiscoverTest = FakeMachine;

v1::Inventory Offered(const Environment& inherited, int cpu_slots = 0) {
  return OfferDevices(OpenDrivers({}).inventory, {.cpu_slots = cpu_slots}, inherited);
}

TEST_F(DiscoverTest, OffersBothVendorsAndThenCpuSlots) {
  Set("FAKE_NVML_COUNT", "1");
  Set("FAKE_DCMI_COUNT", "1");
  const v1::Inventory offered = Offered({}, 2);
  ASSERT_THAT(Column(offered, &v1::Device::vendor), ElementsAre("nvidia", "ascend", "cpu", "cpu"));
  EXPECT_EQ(offered.devices(3).ShortDebugString(),
            R"(id: "cpu-1" vendor: "cpu" index: 1 model: ")" + CpuModel() + R"(" health: "ok")");
  EXPECT_THAT(offered.notes(), IsEmpty());
}

TEST_F(DiscoverTest, SaysInALineForEachVendorWhyItHasNoDevices) {
  Set("FAKE_NVML_FAIL", "nvmlInit_v2=9");
  Set("FAKE_DCMI_FAIL", "dcmi_init=-8020");
  const v1::Inventory offered = Offered({}, 1);
  EXPECT_THAT(Column(offered, &v1::Device::id), ElementsAre("cpu-0"));
  EXPECT_THAT(offered.notes(),
              ElementsAre("nvidia: no devices: the driver is not loaded (NVML error 9)",
                          "ascend: no devices: DCMI: the device is in use elsewhere, such as by "
                          "another container (DCMI error -8020); npu-smi: not found on PATH"));
}

TEST_F(DiscoverTest, InheritedListsHideDevicesWithoutRenumberingTheRest) {
  const v1::Inventory offered =
      Offered({{"CUDA_VISIBLE_DEVICES", "5,GPU-00000004"}, {"ASCEND_RT_VISIBLE_DEVICES", "7"}});
  EXPECT_THAT(Column(offered, &v1::Device::index), ElementsAre(4, 5, 7));
  EXPECT_THAT(offered.notes(),
              ElementsAre(R"(nvidia: CUDA_VISIBLE_DEVICES="5,GPU-00000004" hides 6 of 8 devices)",
                          R"(ascend: ASCEND_RT_VISIBLE_DEVICES="7" hides 7 of 8 devices)"));
}

TEST_F(DiscoverTest, AnEmptyListHidesOnlyItsOwnVendor) {
  Set("FAKE_DCMI_COUNT", "1");
  EXPECT_THAT(Column(Offered({{"CUDA_VISIBLE_DEVICES", ""}}, 1), &v1::Device::vendor),
              ElementsAre("ascend", "cpu"));
}

TEST_F(DiscoverTest, WarnsOfIntegersOnlyOnMixedModelsWithoutPciOrder) {
  const auto warning = Contains(HasSubstr("mixed models"));
  EXPECT_THAT(Offered({{"CUDA_VISIBLE_DEVICES", "1"}}).notes(), Not(warning));
  Set("FAKE_NVML_MODELS", "Tesla T4,NVIDIA H100");
  EXPECT_THAT(Offered({{"CUDA_VISIBLE_DEVICES", "1"}}).notes(), warning);
  EXPECT_THAT(Offered({{"CUDA_VISIBLE_DEVICES", "GPU-00000001"}}).notes(), Not(warning));
  EXPECT_THAT(Offered({{"CUDA_VISIBLE_DEVICES", "1"}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}).notes(),
              Not(warning));
  EXPECT_THAT(Offered({}).notes(), IsEmpty());
}

TEST_F(DiscoverTest, AGpuThatCannotBeOpenedStillHasAModelForTheServer) {
  Set("FAKE_NVML_LOST", "0");
  EXPECT_EQ(Offered({}).devices(0).model(), "unknown model");
}

TEST(Host, NamesX86AndArmProcessors) {
  EXPECT_EQ(ParseCpuModel("model\t: 1\nmodel name\t: Intel(R)  Xeon(R) \nmodel name\t: Other\n"),
            "Intel(R) Xeon(R)");
  EXPECT_EQ(ParseCpuModel("CPU implementer\t: 0x48\nCPU part\t: 0xd01\n"), "HiSilicon Kunpeng-920");
  EXPECT_EQ(ParseCpuModel("CPU implementer\t: 0x70\nCPU part\t: 0x662\n"), "Arm 0x70 0x662");
  EXPECT_EQ(ParseCpuModel(""), "unknown CPU");
}

TEST(Host, AMadeUpIdStartsWithTheHostName) {
  char name[256] = {};
  ASSERT_EQ(gethostname(name, sizeof name), 0);
  EXPECT_EQ(HostScopedId("ascend-1-0"), std::string(name) + "/ascend-1-0");
}

}  // namespace
}  // namespace benchlane::agent
