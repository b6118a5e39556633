#include "agent/devices/variables.h"

#include <vector>

#include "tests/agent/devices/fixture.h"

namespace benchlane::agent {
namespace {

// What a run on `lane` gets from an agent that itself inherited a choice of devices.
Environment VariablesFor(const std::vector<v1::Device>& lane) {
  Environment environment = {{"CUDA_VISIBLE_DEVICES", "2,10"},
                             {"ASCEND_RT_VISIBLE_DEVICES", "1,3"},
                             {"ASCEND_VISIBLE_DEVICES", "0-7"},
                             {"DEVICE_ID", "3"},
                             {"FLAGS_selected_gpus", "1"}};
  SetDeviceVariables(lane, 41000, environment);
  return environment;
}

v1::Device ChipAt(int logic_id, int physical_id) {
  v1::Device chip = MakeDevice("ascend", logic_id);
  chip.set_physical_id(physical_id);
  return chip;
}

TEST(Variables, AGpuRunGetsAscendingIntegersInPciOrder) {
  EXPECT_EQ(VariablesFor({MakeDevice("nvidia", 10), MakeDevice("nvidia", 2)}),
            (Environment{{"CUDA_VISIBLE_DEVICES", "2,10"},
                         {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"},
                         {"ASCEND_RT_VISIBLE_DEVICES", ""},
                         {"BENCHLANE_DEVICES", "2"},
                         {"BENCHLANE_DEVICE_IDS", "2,10"}}));
}

TEST(Variables, ARunsListReplacesTheInheritedOneAndDoesNotIndexIt) {
  EXPECT_EQ(VariablesFor({MakeDevice("nvidia", 10)})["CUDA_VISIBLE_DEVICES"], "10");
}

TEST(Variables, ACpuRunSeesNoAccelerator) {
  EXPECT_EQ(VariablesFor({MakeDevice("cpu", 4)}), (Environment{{"CUDA_VISIBLE_DEVICES", ""},
                                                               {"ASCEND_RT_VISIBLE_DEVICES", ""},
                                                               {"BENCHLANE_DEVICES", "1"},
                                                               {"BENCHLANE_DEVICE_IDS", "4"}}));
}

TEST(Variables, ARunOnOneChipFindsItAtZero) {
  EXPECT_EQ(VariablesFor({ChipAt(3, 11)}), (Environment{{"ASCEND_RT_VISIBLE_DEVICES", "3"},
                                                        {"ASCEND_VISIBLE_DEVICES", "11"},
                                                        {"DEVICE_ID", "0"},
                                                        {"ASCEND_DEVICE_ID", "0"},
                                                        {"FLAGS_selected_npus", "0"},
                                                        {"PADDLE_XCCL_BACKEND", "npu"},
                                                        {"HCCL_IF_BASE_PORT", "41000"},
                                                        {"BENCHLANE_DEVICES", "1"},
                                                        {"BENCHLANE_DEVICE_IDS", "3"}}));
}

TEST(Variables, ARunOnSeveralChipsLeavesTheChoiceToItsLauncher) {
  EXPECT_EQ(VariablesFor({ChipAt(3, 11), ChipAt(1, 9)}),
            (Environment{{"ASCEND_RT_VISIBLE_DEVICES", "1,3"},
                         {"ASCEND_VISIBLE_DEVICES", "9,11"},
                         {"PADDLE_XCCL_BACKEND", "npu"},
                         {"HCCL_IF_BASE_PORT", "41000"},
                         {"BENCHLANE_DEVICES", "2"},
                         {"BENCHLANE_DEVICE_IDS", "1,3"}}));
}

TEST(Variables, PhysicalIdsAreNotGuessed) {
  EXPECT_FALSE(
      VariablesFor({ChipAt(3, 11), MakeDevice("ascend", 1)}).contains("ASCEND_VISIBLE_DEVICES"));
}

TEST(Variables, DropsWhatLaunchersSetAndKeepsLookalikes) {
  const Environment kept = {{"RANKING_MODEL", "a"},
                            {"MASTER_KEY", "b"},
                            {"PADDLE_XCCL_BACKEND", "c"},
                            {"MS_ENABLE_GE", "d"}};
  Environment environment = kept;
  for (const char* name : {"RANK", "RANK_TABLE_FILE", "LOCAL_RANK", "WORLD_SIZE", "MASTER_PORT",
                           "PET_NNODES", "PADDLE_TRAINER_ID", "PADDLE_TRAINERS_NUM", "MS_ROLE",
                           "MS_SCHED_HOST", "DEVICE_ID", "FLAGS_selected_npus"}) {
    environment[name] = "1";
  }
  DropLauncherVariables(environment);
  EXPECT_EQ(environment, kept);
}

}  // namespace
}  // namespace benchlane::agent
