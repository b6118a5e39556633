#include "agent/devices/nvidia/driver.h"

#include <string>

#include "agent/devices/driver_library.h"
#include "agent/devices/host.h"
#include "tests/agent/devices/fixture.h"

namespace benchlane::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using NvidiaTest = FakeMachine;

TEST_F(NvidiaTest, ReadsEveryGpu) {
  const v1::Inventory found = Must(ProbeNvidia());
  ASSERT_THAT(Column(found, &v1::Device::index), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_EQ(found.devices(3).ShortDebugString(),
            R"(id: "GPU-00000003-fa4e-4000-8000-0000350ca8af" vendor: "nvidia" index: 3 )"
            R"(model: "NVIDIA A100-SXM4-80GB" memory_total_mb: 81920 memory_used_mb: 103 )"
            R"(health: "ok" driver: "550.54.15" bus_id: "0000:1d:00.0")");
  EXPECT_THAT(found.notes(), IsEmpty());
}

TEST_F(NvidiaTest, SaysWhyThereAreNoGpus) {
  Set("FAKE_NVML_COUNT", "0");
  EXPECT_EQ(ErrorOf(ProbeNvidia()), "the driver lists no GPU");
  Set("FAKE_NVML_FAIL", "nvmlInit_v2=9");
  EXPECT_EQ(ErrorOf(ProbeNvidia()), "the driver is not loaded (NVML error 9)");
  Set("FAKE_NVML_FAIL", "nvmlInit_v2=18");
  EXPECT_THAT(ErrorOf(ProbeNvidia()), HasSubstr("version mismatch"));
  Set("FAKE_NVML_FAIL", "nvmlInit_v2=4");
  EXPECT_THAT(ErrorOf(ProbeNvidia()), HasSubstr("no permission"));
  Set("FAKE_NVML_FAIL", "nvmlDeviceGetCount_v2=999");
  EXPECT_EQ(ErrorOf(ProbeNvidia()), "the driver failed (NVML error 999)");
}

TEST_F(NvidiaTest, LeavesOutAGpuThatItMayNotOpen) {
  Set("FAKE_NVML_COUNT", "3");
  Set("FAKE_NVML_FAIL", "nvmlDeviceGetHandleByIndex_v2@1=4");
  const v1::Inventory found = Must(ProbeNvidia());
  EXPECT_THAT(Column(found, &v1::Device::index), ElementsAre(0, 2));
  EXPECT_THAT(found.notes(), ElementsAre(HasSubstr("cannot open GPU 1: no permission")));
}

TEST_F(NvidiaTest, ALostGpuIsListedWithAProblemWhicheverCallRevealsIt) {
  Set("FAKE_NVML_COUNT", "3");
  Set("FAKE_NVML_FAIL", "nvmlDeviceGetHandleByIndex_v2@0=15,nvmlDeviceGetComputeMode@2=15");
  const v1::Inventory found = Must(ProbeNvidia());
  const std::string lost = "the GPU is lost (NVML error 15)";
  ASSERT_THAT(Column(found, &v1::Device::problem), ElementsAre(lost, "", lost));
  EXPECT_THAT(Column(found, &v1::Device::health), ElementsAre("critical", "ok", "critical"));
  EXPECT_EQ(found.devices(0).id(), HostScopedId("nvidia-0"));
  EXPECT_FALSE(found.devices(0).has_memory_total_mb());
}

TEST_F(NvidiaTest, MigAndProhibitedModeAreProblemsButExclusiveModeIsNot) {
  Set("FAKE_NVML_COUNT", "3");
  Set("FAKE_NVML_MIG", "1,0,0");
  Set("FAKE_NVML_COMPUTE_MODE", "0,2,3");
  EXPECT_THAT(Column(Must(ProbeNvidia()), &v1::Device::problem),
              ElementsAre(HasSubstr("MIG"), HasSubstr("prohibited"), ""));
}

TEST_F(NvidiaTest, AnOlderDriverGivesMemoryThroughTheOlderCall) {
  Set("FAKE_NVML_FAIL", "nvmlDeviceGetMemoryInfo_v2=13");
  const v1::Device gpu = Must(ProbeNvidia()).devices(0);
  EXPECT_EQ(gpu.memory_total_mb(), 81920);
  EXPECT_EQ(gpu.memory_used_mb(), 612);
}

TEST_F(NvidiaTest, UnsupportedReadingsAreAbsentAndTheGpuIsUsable) {
  Set("FAKE_NVML_FAIL",
      "nvmlDeviceGetMemoryInfo_v2=3,nvmlDeviceGetMemoryInfo=3,nvmlDeviceGetMigMode=3,"
      "nvmlDeviceGetPciInfo_v3=3");
  const v1::Device gpu = Must(ProbeNvidia()).devices(0);
  EXPECT_FALSE(gpu.has_memory_total_mb());
  EXPECT_FALSE(gpu.has_memory_used_mb());
  EXPECT_EQ(gpu.bus_id(), "");
  EXPECT_EQ(gpu.problem(), "");
}

TEST_F(NvidiaTest, NamesAreUtf8AndStayInsideTheirBuffer) {
  Set("FAKE_NVML_COUNT", "2");
  Set("FAKE_NVML_MODELS", "H\xff," + std::string(200, 'x'));
  EXPECT_THAT(Column(Must(ProbeNvidia()), &v1::Device::model),
              ElementsAre("H?", std::string(96, 'x')));
}

TEST_F(NvidiaTest, AMissingLibraryIsNamedAndAMissingFunctionIsACode) {
  EXPECT_THAT(ErrorOf(DriverLibrary::Open("libbenchlane-absent.so", 13)),
              HasSubstr("library not found (libbenchlane-absent.so"));
  const DriverLibrary library = Must(DriverLibrary::Open("libnvidia-ml.so.1", 13));
  EXPECT_EQ(library.Call(DriverFunction<>{"nvmlAbsent"}), 13);
}

}  // namespace
}  // namespace benchlane::agent
