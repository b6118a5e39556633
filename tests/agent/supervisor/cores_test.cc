#include "agent/supervisor/serving/cores.h"

#include "tests/support/testing.h"

namespace benchlane::agent {
namespace {

CoreShares SharesOfCores(int count) {
  std::vector<Cpus> cores;
  cores.reserve(count);
  for (int core = 0; core < count; ++core) cores.push_back({core, core + count});
  return DivideCores(cores);
}

TEST(Cores, AClientSharesNoCoreWithItsServiceWhereThereAreEnough) {
  EXPECT_EQ(FormatCpuList(SharesOfCores(7).client), "");
  EXPECT_EQ(FormatCpuList(SharesOfCores(7).service), "");
  EXPECT_EQ(FormatCpuList(SharesOfCores(8).client), "6-7,14-15");
  EXPECT_EQ(FormatCpuList(SharesOfCores(8).service), "0-5,8-13");
  EXPECT_EQ(FormatCpuList(SharesOfCores(128).client), "112-127,240-255");
}

}  // namespace
}  // namespace benchlane::agent
