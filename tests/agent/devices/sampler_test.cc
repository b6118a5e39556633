#include <thread>

#include "agent/devices/topology.h"
#include "tests/agent/devices/fixture.h"
#include "tests/agent/devices/npu_smi_samples.h"

namespace benchlane::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using GpuSamplerTest = FakeMachine;
using ChipSamplerTest = FakeMachine;
using TopologyTest = FakeMachine;

watch::DeviceSample SampleOf(const Driver& driver, int index, const watch::Request& request = {}) {
  watch::Sweep sweep;
  driver.sample(request, sweep);
  return sweep.devices().at(index);
}

watch::DeviceSample GpuSample(int index = 0) { return SampleOf(Must(OpenNvidia()), index); }

watch::DeviceSample ChipSample(int index, const char* way = "dcmi") {
  return SampleOf(Must(OpenAscend({.ascend = way})), index);
}

std::string Figures(watch::DeviceSample sample) {
  sample.mutable_reading()->clear_device_id();
  return sample.reading().ShortDebugString();
}

TEST_F(GpuSamplerTest, ReadsAGpuThroughTheNewerCallsOrTheOlder) {
  Set("FAKE_NVML_REASONS", "0x5");
  const std::string expected =
      "utilisation_pct: 63 memory_used_mb: 103 power_w: 200 temperature_c: 53 clock_mhz: 1410 "
      "memory_clock_mhz: 1593 throttle: \"power cap\"";
  EXPECT_EQ(Figures(GpuSample(3)), expected);
  Set("FAKE_NVML_FAIL", "nvmlDeviceGetTemperatureV=13,nvmlDeviceGetCurrentClocksEventReasons=13");
  EXPECT_EQ(Figures(GpuSample(3)), expected);
}

TEST_F(GpuSamplerTest, WhatAGpuDoesNotGiveIsAbsent) {
  Set("FAKE_NVML_FAIL",
      "nvmlDeviceGetUtilizationRates=3,nvmlDeviceGetPowerUsage=3,nvmlDeviceGetClockInfo=3,"
      "nvmlDeviceGetTotalEnergyConsumption=3,nvmlDeviceGetFieldValues=3,"
      "nvmlDeviceGetComputeRunningProcesses_v3=4,nvmlDeviceGetComputeRunningProcesses_v2=4");
  const watch::DeviceSample sample = GpuSample();
  EXPECT_EQ(Figures(sample), "memory_used_mb: 100 temperature_c: 50");
  EXPECT_FALSE(sample.has_energy_mj() || sample.has_thermal_ns() || sample.has_table());
  EXPECT_EQ(sample.health(), "ok");
}

TEST_F(GpuSamplerTest, OnlyHeatAndHardwareSpoilAMeasurement) {
  for (int bit = 1; bit <= 0x100; bit *= 2) {
    Set("FAKE_NVML_REASONS", std::to_string(bit));
    EXPECT_EQ(GpuSample().throttled(), (bit & 0xE0) != 0) << bit;
    EXPECT_EQ(GpuSample().slowed(), bit == 0x8) << bit;
  }
}

TEST_F(GpuSamplerTest, ThrottledTimeIsReadByTheIdsOfTheDriversRelease) {
  Set("FAKE_NVML_THERMAL_NS", "77");
  for (const char* driver :
       {"550.54.15", "575.57.08", "580.65.06", "580.82.07", "580.105.08", "590.44.01"}) {
    Set("FAKE_NVML_DRIVER", driver);
    EXPECT_EQ(GpuSample().thermal_ns(), 77) << driver;
    EXPECT_EQ(GpuSample().power_brake_ns(), 0) << driver;
  }
}

TEST_F(GpuSamplerTest, ListsEachProcessOnceHoweverManyThereAre) {
  Set("FAKE_NVML_PROCESSES", "0:7:10,0:7:10:g,0:8:-1:g,0:9:5:m,1:6:1");
  EXPECT_EQ(
      GpuSample().table().ShortDebugString(),
      "processes { pid: 7 memory_mb: 10 only_draws: true } processes { pid: 8 only_draws: true } "
      "processes { pid: 9 memory_mb: 5 }");
  std::string many;
  for (int pid = 1; pid <= 200; ++pid) absl::StrAppend(&many, "0:", pid, ":1,");
  Set("FAKE_NVML_PROCESSES", many);
  EXPECT_EQ(GpuSample().table().processes_size(), 200);
}

TEST_F(GpuSamplerTest, NamesEachFaultAndLeavesAnUnexplainedFailureOpen) {
  const Driver driver = Must(OpenNvidia());
  Set("FAKE_NVML_LOST", "0");
  Set("FAKE_NVML_REMAP", "0,1,2,0,0");
  Set("FAKE_NVML_RECOVERY", "0,0,0,1,0");
  Set("FAKE_NVML_FAIL", "nvmlDeviceGetMemoryInfo_v2@4=999,nvmlDeviceGetMemoryInfo@4=999");
  EXPECT_THAT(SampleOf(driver, 0).fault(), HasSubstr("lost"));
  EXPECT_THAT(SampleOf(driver, 1).fault(), HasSubstr("waits to be remapped"));
  EXPECT_THAT(SampleOf(driver, 2).fault(), HasSubstr("could not be remapped"));
  EXPECT_THAT(SampleOf(driver, 3).fault(), HasSubstr("asks for a reset"));
  EXPECT_EQ(SampleOf(driver, 4).health() + SampleOf(driver, 4).fault(), "");
  EXPECT_EQ(SampleOf(driver, 5).health() + SampleOf(driver, 5).fault(), "ok");
}

TEST_F(GpuSamplerTest, GpmGivesMeansSinceItsLastSampleAndDropsANan) {
  Set("FAKE_NVML_COUNT", "1");
  Set("FAKE_NVML_GPM", "1");
  const Driver driver = Must(OpenNvidia());
  watch::Request request;
  request.add_activity(driver.inventory.devices(0).id());
  const watch::DeviceSample first = SampleOf(driver, 0, request);
  EXPECT_FALSE(first.reading().has_tensor_pct());
  watch::DeviceSample later = first;
  while (later.at_ns() - first.at_ns() < 60'000'000'000 && !later.reading().has_tensor_pct()) {
    std::this_thread::yield();
    later = SampleOf(driver, 0, request);
  }
  EXPECT_THAT(Figures(later),
              testing::EndsWith("sm_pct: 6 tensor_pct: 15 fp16_pct: 39 fp32_pct: 36"));
  EXPECT_EQ(later.activity_since_ns(), first.at_ns());
}

TEST_F(ChipSamplerTest, ReadsAChipByItsSparseIdsAndGivesPowerOnceForItsCard) {
  EXPECT_EQ(Figures(ChipSample(2)),
            "utilisation_pct: 42 memory_used_mb: 3002 power_w: 150 temperature_c: 32 "
            "clock_mhz: 1800 memory_clock_mhz: 1600");
  EXPECT_FALSE(ChipSample(3).reading().has_power_w());
  EXPECT_EQ(ChipSample(3).meter(), "card 23");
  EXPECT_EQ(ChipSample(3).chips_on_meter(), 2);
}

TEST_F(ChipSamplerTest, A950HasAMeterOfItsOwn) {
  Set("FAKE_DCMI_V2", "1");
  Set("FAKE_DCMI_PROCESSES", "3:77:512");
  const watch::DeviceSample sample = ChipSample(3);
  EXPECT_EQ(sample.reading().power_w(), 150);
  EXPECT_EQ(sample.meter(), "");
  EXPECT_EQ(sample.table().ShortDebugString(), "processes { pid: 77 memory_mb: 512 }");
}

TEST_F(ChipSamplerTest, A310PAsksItsMcuAndTheFirst310HasNoRealPower) {
  Set("FAKE_DCMI_MODELS", "310P3,310P3,310,310");
  EXPECT_EQ(ChipSample(0).reading().power_w(), 70);
  EXPECT_FALSE(ChipSample(2).reading().has_power_w());
}

TEST_F(ChipSamplerTest, ALowClockUnderLoadIsOnlyAHintAndAVirtualChipHasNoUtilisation) {
  Set("FAKE_DCMI_UTILISATION", "90,0,512");
  Set("FAKE_DCMI_CLOCK", "800");
  EXPECT_EQ(ChipSample(0).reading().throttle(), "below rated clock");
  EXPECT_FALSE(ChipSample(0).throttled());
  EXPECT_EQ(ChipSample(1).reading().throttle(), "");
  EXPECT_FALSE(ChipSample(2).reading().has_utilisation_pct());
}

TEST_F(ChipSamplerTest, AFailedCallIsNeitherBadHealthNorAnEmptyTable) {
  const Driver driver = Must(OpenAscend({}));
  Set("FAKE_DCMI_HEALTH", "3");
  Set("FAKE_DCMI_FAIL", "dcmi_get_device_health@1=-8006,dcmi_get_device_resource_info@1=-8013");
  EXPECT_EQ(SampleOf(driver, 0).fault(), "its health is Critical");
  EXPECT_TRUE(SampleOf(driver, 0).has_table());
  EXPECT_EQ(SampleOf(driver, 1).health() + SampleOf(driver, 1).fault(), "");
  EXPECT_FALSE(SampleOf(driver, 1).has_table());
}

TEST_F(ChipSamplerTest, NpuSmiGivesReadingsAndProcessesToo) {
  InstallNpuSmi(samples::kTwoChipCard, samples::kTwoChipCardMap);
  const watch::DeviceSample sample = ChipSample(0, "npu-smi");
  EXPECT_EQ(Figures(sample),
            "utilisation_pct: 37 memory_used_mb: 50001 power_w: 151.5 temperature_c: 41");
  EXPECT_EQ(sample.table().ShortDebugString(), "processes { pid: 4001 memory_mb: 47000 }");
}

TEST_F(TopologyTest, FindsNodesByBusAndAddressesByPhysicalId) {
  const TempFolder root;
  root.Write("sys/bus/pci/devices/0000:c1:00.0/numa_node", "1\n");
  root.Write("sys/bus/pci/devices/0000:c2:00.0/numa_node", "-1\n");
  root.Write("etc/hccn.conf", "address_0=10.0.0.1\naddress_8 = 10.0.0.9\naddress_9=none\n");
  Set("FAKE_NVML_COUNT", "0");
  Set("FAKE_DCMI_COUNT", "2");
  const v1::Inventory found = OpenDrivers({.host_root = root.path()}).inventory;
  EXPECT_THAT(Column(found, &v1::Device::has_numa_node), ElementsAre(true, false));
  EXPECT_EQ(found.devices(0).numa_node(), 1);
  EXPECT_THAT(Column(found, &v1::Device::device_ip), ElementsAre("10.0.0.9", ""));
  Set("FAKE_DCMI_ADDRESSES", "1");
  EXPECT_THAT(Column(OpenDrivers({.host_root = root.path()}).inventory, &v1::Device::device_ip),
              ElementsAre("192.0.2.100", "192.0.2.101"));
}

TEST_F(TopologyTest, NoCpusAreNearUnlessEveryDevicesNodeIsKnown) {
  const TempFolder root;
  root.Write("sys/devices/system/node/node0/cpulist", "0-3\n");
  root.Write("sys/devices/system/node/node2/cpulist", "8-11\n");
  std::vector<v1::Device> lane(2);
  lane[0].set_numa_node(2);
  EXPECT_EQ(CpusNear(root.path(), lane), "");
  lane[1].set_numa_node(0);
  EXPECT_EQ(CpusNear(root.path(), lane), "0-3,8-11");
  lane[1].set_numa_node(1);
  EXPECT_EQ(CpusNear(root.path(), lane), "");
}

}  // namespace
}  // namespace benchlane::agent
