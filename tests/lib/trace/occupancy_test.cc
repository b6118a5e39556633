#include "lib/trace/occupancy.h"

#include "tests/lib/trace/tracing.h"

namespace benchlane::trace {
namespace {

DeviceProperties Nvidia(int major, int minor, int threads) {
  return {.major = major, .minor = minor, .warp_size = 32, .threads_per_sm = threads};
}

TEST(Occupancy, EachLimitBindsInTurn) {
  const DeviceProperties a100 = Nvidia(8, 0, 2048);
  EXPECT_EQ(Occupancy({.threads = 256, .registers = 32}, a100), 100);
  EXPECT_EQ(Occupancy({.threads = 32, .registers = 16}, a100), 50);
  EXPECT_EQ(Occupancy({.threads = 768, .registers = 16}, a100), 75);
  EXPECT_EQ(Occupancy({.threads = 256, .registers = 33}, a100), 75);
  EXPECT_EQ(Occupancy({.threads = 256, .registers = 32, .shared_bytes = 48 << 10}, a100), 37.5);
}

TEST(Occupancy, ItDependsOnTheDevice) {
  const Launch small{.threads = 32, .registers = 16};
  EXPECT_EQ(Occupancy(small, Nvidia(7, 5, 1024)), 50);
  EXPECT_EQ(Occupancy(small, Nvidia(8, 6, 1536)), 100.0 / 3);
  EXPECT_EQ(Occupancy(small, Nvidia(8, 9, 1536)), 50);
  const Launch tiled{.threads = 256, .registers = 32, .shared_bytes = 41 << 10};
  EXPECT_EQ(Occupancy(tiled, Nvidia(7, 0, 2048)), 25);
  EXPECT_EQ(Occupancy(tiled, Nvidia(9, 0, 2048)), 62.5);
  // Four blocks fit only if the driver's KiB in each is forgotten.
  EXPECT_EQ(Occupancy(tiled, Nvidia(8, 0, 2048)), 37.5);
  EXPECT_EQ(OccupancyOnSm80(tiled), 50);
}

TEST(Occupancy, ItIsAbsentRatherThanGuessed) {
  const Launch launch{.threads = 256, .registers = 32};
  EXPECT_EQ(Occupancy(launch, Nvidia(99, 0, 2048)), std::nullopt);
  EXPECT_EQ(Occupancy(launch, {}), std::nullopt);
  EXPECT_EQ(Occupancy({.threads = 256}, Nvidia(8, 0, 2048)), std::nullopt);
  EXPECT_EQ(Occupancy({.threads = 1024, .registers = 255}, Nvidia(8, 0, 2048)), std::nullopt);
}

TEST(Occupancy, KernelsWeighByTimeOnTheTracesDevice) {
  const std::vector<std::string> kernels = {
      Kernel("k", 1, 30, R"("registers per thread": 16, "block": [8, 4, 1])"),
      Kernel("k", 50, 10, R"("registers per thread": 16, "block": [128, 1, 1])")};
  const v1::Timeline all = Analysed(Kineto(kernels, R"("computeProperties": [{"id": 0, "major": 8,
      "minor": 6, "warpSize": 32, "maxThreadsPerMultiProcessor": 1536}],)"))
                               .all();
  EXPECT_DOUBLE_EQ(all.occupancy_pct(), 50);
  EXPECT_DOUBLE_EQ(all.occupancy_sm80_pct(), 62.5);
  EXPECT_FALSE(Analysed(Kineto(kernels)).all().has_occupancy_pct());
  EXPECT_FALSE(Analysed(Kineto({kernels[0], Kernel("k", 50, 10)})).all().has_occupancy_sm80_pct());
}

}  // namespace
}  // namespace benchlane::trace
