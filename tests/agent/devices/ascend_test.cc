#include "agent/devices/ascend/driver.h"

#include <string>

#include "absl/strings/str_replace.h"
#include "agent/devices/ascend/npu_smi.h"
#include "agent/devices/host.h"
#include "tests/agent/devices/fixture.h"
#include "tests/agent/devices/npu_smi_samples.h"

namespace benchlane::agent {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using AscendTest = FakeMachine;

v1::Inventory ThroughDcmi() { return Must(ProbeAscend({.ascend = "dcmi"})); }
v1::Inventory ThroughNpuSmi() { return Must(ProbeAscend({.ascend = "npu-smi"})); }

TEST_F(AscendTest, KeepsCardLogicAndPhysicalIdsApart) {
  const v1::Inventory found = Must(ProbeAscend({}));
  ASSERT_THAT(Column(found, &v1::Device::index), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(Column(found, &v1::Device::card), ElementsAre(20, 20, 23, 23, 26, 26, 29, 29));
  EXPECT_EQ(found.devices(3).ShortDebugString(),
            R"(id: "350CA8AF-0000D1E1-00000000-00000000-00000003" vendor: "ascend" index: 3 )"
            R"(model: "Ascend 910B3" memory_total_mb: 65536 memory_used_mb: 3003 health: "ok" )"
            R"(driver: "24.1.0" bus_id: "0000:c4:00.0" card: 23 physical_id: 11)");
  EXPECT_THAT(found.notes(), IsEmpty());
}

TEST_F(AscendTest, ReadsThe950ThroughVersion2) {
  Set("FAKE_DCMI_V2", "1");
  Set("FAKE_DCMI_MODELS", "Ascend950PR");
  const v1::Inventory found = ThroughDcmi();
  ASSERT_EQ(found.devices_size(), 8);
  EXPECT_EQ(found.devices(5).ShortDebugString(),
            R"(id: "350CA8AF-0000D1E2-00000000-00000000-00000005" vendor: "ascend" index: 5 )"
            R"(model: "Ascend 950PR" memory_total_mb: 65536 memory_used_mb: 3005 health: "ok" )"
            R"(bus_id: "0000:c6:00.0" card: 5 physical_id: 13)");
}

TEST_F(AscendTest, AnOlderDriverGivesTheSameChips) {
  const std::string expected = ThroughDcmi().DebugString();
  Set("FAKE_DCMI_FAIL",
      "dcmi_get_card_list=-8255,dcmi_get_device_chip_info_v2=-8255,dcmi_get_device_type=-8255");
  EXPECT_EQ(ThroughDcmi().DebugString(), expected);
}

TEST_F(AscendTest, OnlyOkAndWarningAreUsableUnlessAlarmIsAllowed) {
  Set("FAKE_DCMI_COUNT", "5");
  Set("FAKE_DCMI_HEALTH", "0,1,2,3,-1");
  EXPECT_THAT(Column(ThroughDcmi(), &v1::Device::health),
              ElementsAre("ok", "warning", "alarm", "critical", "unknown"));
  EXPECT_THAT(
      Column(ThroughDcmi(), &v1::Device::problem),
      ElementsAre("", "", HasSubstr("--allow-alarm"), HasSubstr("Critical"), HasSubstr("unknown")));
  EXPECT_THAT(Column(Must(ProbeAscend({.allow_alarm = true})), &v1::Device::problem),
              ElementsAre("", "", "", HasSubstr("Critical"), HasSubstr("unknown")));
}

TEST_F(AscendTest, ZeroOrRepeatedDieIdsGiveWayToHostCardAndChip) {
  Set("FAKE_DCMI_COUNT", "2");
  for (const char* kind : {"zero", "same"}) {
    Set("FAKE_DCMI_DIE", kind);
    EXPECT_THAT(Column(ThroughDcmi(), &v1::Device::id),
                ElementsAre(HostScopedId("ascend-20-0"), HostScopedId("ascend-20-1")));
  }
}

TEST_F(AscendTest, OnlyA310CountsItsDdr) {
  Set("FAKE_DCMI_MODELS", "310P3,910A");
  Set("FAKE_DCMI_FAIL", "dcmi_get_device_hbm_info=-8006");
  const v1::Inventory found = ThroughDcmi();
  EXPECT_EQ(found.devices(0).memory_total_mb(), 15000);
  EXPECT_EQ(found.devices(0).memory_used_mb(), 1000);
  EXPECT_FALSE(found.devices(1).has_memory_total_mb());
  EXPECT_FALSE(found.devices(1).has_memory_used_mb());
}

TEST_F(AscendTest, AnImplausibleMemorySizeIsAbsent) {
  for (const char* size : {"0", "33554432"}) {
    Set("FAKE_DCMI_HBM_MB", size);
    EXPECT_THAT(Column(ThroughDcmi(), &v1::Device::has_memory_total_mb), Each(false));
  }
}

TEST_F(AscendTest, ALogicIdThatDcmiWithholdsIsNotGuessed) {
  Set("FAKE_DCMI_COUNT", "2");
  Set("FAKE_DCMI_FAIL", "dcmi_get_device_logic_id@0=-8005");
  const v1::Inventory found = ThroughDcmi();
  EXPECT_THAT(Column(found, &v1::Device::index), ElementsAre(-1, 1));
  EXPECT_THAT(Column(found, &v1::Device::problem), ElementsAre(HasSubstr("logic id"), ""));
  EXPECT_THAT(Column(found, &v1::Device::has_physical_id), ElementsAre(false, true));
}

TEST_F(AscendTest, AnUnreadableCardIsNotedAndTheRestRemain) {
  Set("FAKE_DCMI_FAIL", "dcmi_get_device_id_in_card@2=-8002");
  const v1::Inventory found = ThroughDcmi();
  EXPECT_THAT(Column(found, &v1::Device::index), ElementsAre(0, 1, 4, 5, 6, 7));
  EXPECT_THAT(found.notes(), ElementsAre(HasSubstr("card 23 is left out: no permission")));
}

TEST_F(AscendTest, FallsBackToNpuSmiUnlessDcmiIsForced) {
  Set("FAKE_DCMI_FAIL", "dcmi_init=-8002");
  InstallNpuSmi(samples::kTwoChipCard, samples::kTwoChipCardMap);
  const v1::Inventory found = Must(ProbeAscend({}));
  ASSERT_THAT(Column(found, &v1::Device::index), ElementsAre(2, 3));
  EXPECT_EQ(found.devices(1).ShortDebugString(),
            "id: \"" + HostScopedId("ascend-5-1") +
                R"(" vendor: "ascend" index: 3 model: "Ascend 910" memory_total_mb: 65536 )"
                R"(memory_used_mb: 2900 health: "warning" driver: "25.1.7" )"
                R"(bus_id: "0000:ad:00.0" card: 5 physical_id: 11)");
  EXPECT_THAT(found.notes(), ElementsAre(HasSubstr("npu-smi in place of DCMI: no permission")));
  EXPECT_THAT(ErrorOf(ProbeAscend({.ascend = "dcmi"})), HasSubstr("no permission"));
}

TEST_F(AscendTest, WithoutTheMapALogicIdIsNotGuessed) {
  InstallNpuSmi(samples::kTwoChipCard, "unknown option");
  const v1::Inventory found = ThroughNpuSmi();
  EXPECT_THAT(Column(found, &v1::Device::index), ElementsAre(-1, -1));
  EXPECT_THAT(Column(found, &v1::Device::problem), Each(HasSubstr("logic id")));
  EXPECT_THAT(found.notes(), ElementsAre(HasSubstr("unknown option")));
}

TEST_F(AscendTest, ATableWithLogicIdsNeedsNoMap) {
  InstallNpuSmi(samples::kInferenceCard, "");
  const v1::Inventory found = ThroughNpuSmi();
  EXPECT_THAT(Column(found, &v1::Device::index), ElementsAre(1));
  EXPECT_THAT(Column(found, &v1::Device::model), ElementsAre("Ascend 310P3"));
  EXPECT_THAT(found.notes(), IsEmpty());
}

TEST_F(AscendTest, ALogicIdThatIsDisputedOrSharedIsUnknown) {
  InstallNpuSmi(samples::kInferenceCard, "NPU ID  Chip ID  Chip Logic ID\n2304  0  0\n");
  EXPECT_THAT(Column(ThroughNpuSmi(), &v1::Device::index), ElementsAre(-1));
  InstallNpuSmi(samples::kTwoChipCard,
                absl::StrReplaceAll(samples::kTwoChipCardMap, {{" 3 ", " 2 "}}));
  EXPECT_THAT(Column(ThroughNpuSmi(), &v1::Device::index), ElementsAre(-1, -1));
}

TEST_F(AscendTest, The950sMapIsJoinedByItsOneId) {
  InstallNpuSmi(samples::kFlatCard, samples::kFlatCardMap);
  const v1::Inventory found = ThroughNpuSmi();
  EXPECT_THAT(Column(found, &v1::Device::index), ElementsAre(3));
  EXPECT_THAT(Column(found, &v1::Device::physical_id), ElementsAre(7));
  EXPECT_THAT(Column(found, &v1::Device::model), ElementsAre("Ascend 950PR"));
}

TEST_F(AscendTest, SaysWhyNpuSmiGaveNothing) {
  InstallNpuSmiScript("echo 'init failed. ret is -8020' >&2; exit 187");
  EXPECT_THAT(ErrorOf(ProbeAscend({.ascend = "npu-smi"})), HasSubstr("in use elsewhere"));
  InstallNpuSmiScript("kill -KILL $$");
  EXPECT_EQ(ErrorOf(ProbeAscend({.ascend = "npu-smi"})), "npu-smi: was ended by signal 9");
  InstallNpuSmiScript("exec sleep 1000");
  EXPECT_TRUE(absl::IsDeadlineExceeded(SurveyWithNpuSmi(absl::Milliseconds(1)).status()));
}

}  // namespace
}  // namespace benchlane::agent
