#include "agent/supervisor/cpus.h"

#include "agent/supervisor/contention.h"
#include "tests/support/testing.h"

namespace benchlane::agent {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Cpus, ListsAreReadAndWrittenAsLinuxDoes) {
  EXPECT_THAT(ParseCpuList("4,0-2"), ElementsAre(0, 1, 2, 4));
  EXPECT_EQ(FormatCpuList({0, 1, 2, 4, 6, 7}), "0-2,4,6-7");
  for (const char* list : {"", "0,x", "-1", "3-"}) EXPECT_THAT(ParseCpuList(list), IsEmpty());
}

TEST(Cpus, ARunIsPinnedOnlyToAProperPartOfWhatItMayUse) {
  EXPECT_THAT(CpusToPin({1, 2, 3}, {0, 1, 2}), ElementsAre(1, 2));
  EXPECT_THAT(CpusToPin({1, 2}, {0, 1, 2}), IsEmpty());
  EXPECT_THAT(CpusToPin({1, 2}, {5}), IsEmpty());
}

TEST(Contention, SumsOnlyTheCommandsCpus) {
  const CpuTimes times = ParseCpuTimes(
      "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 9 9 9 9 9 9 9 9 0 0\ncpu1 1 2 4 8 16 32 64 128 1 0\nintr 5\n",
      {1, 9}, absl::Seconds(1));
  EXPECT_EQ(times.busy, absl::Seconds(103));
  EXPECT_EQ(times.stolen, absl::Seconds(128));
  EXPECT_EQ(times.all, absl::Seconds(255));
}

std::string ContentionOf(double busy, double own, double all) {
  v1::Contention contention;
  contention.set_cpu_count(4);
  const absl::Duration hour = absl::Hours(1);
  SetContention({hour, hour, hour, hour},
                {hour + absl::Seconds(busy), hour + absl::Seconds(all / 20),
                 hour + absl::Seconds(all), hour + absl::Seconds(own)},
                contention);
  contention.clear_cpu_count();
  return contention.ShortDebugString();
}

TEST(Contention, OthersAreWhatIsLeftOfTheBusyTime) {
  EXPECT_EQ(ContentionOf(25, 10, 40), "others_cpus: 1.5 steal_pct: 5");
  EXPECT_EQ(ContentionOf(9.9, 10, 40), "others_cpus: 0 steal_pct: 5");
}

TEST(Contention, IsAbsentForAShortCommandOrOneThatLeftItsCpus) {
  EXPECT_EQ(ContentionOf(1, 0, 1), "");
  EXPECT_EQ(ContentionOf(10, 30, 40), "steal_pct: 5");
}

}  // namespace
}  // namespace benchlane::agent
