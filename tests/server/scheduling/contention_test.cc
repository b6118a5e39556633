#include "server/scheduling/contention.h"

#include "lib/metrics/contention.h"
#include "server/scheduling/summary.h"
#include "tests/support/testing.h"

namespace benchlane::server {
namespace {

std::optional<v1::Doubt> DoubtOfAWait(double wall, double waited, double cpu_time = 1) {
  disk::TaskEnd end;
  end.set_wall_ns(static_cast<int64_t>(wall * 1e9));
  end.set_cpu_ns(static_cast<int64_t>(cpu_time * 1e9));
  end.mutable_contention()->set_waited_seconds(waited);
  return ContentionOfTask(end);
}

// Each run takes 2 s besides its wait. Its own metric has one of `values`.
std::map<std::string, double> Reaches(const std::string& name, const std::string& unit,
                                      const std::vector<double>& waits,
                                      const std::vector<double>& values, double cpu_time = 2) {
  std::vector<FinishedRun> runs;
  for (size_t i = 0; i < waits.size(); ++i) {
    FinishedRun& run = runs.emplace_back();
    run.slot.kind = v1::RUN_KIND_MEASURE;
    run.state = v1::STATE_SUCCEEDED;
    run.metrics = {{name, values[i], {}, unit},
                   {"wall_time", 2 + waits[i], {}, "s"},
                   {"peak_rss", 10 + values[i], {}, "MiB"},
                   {"cpu_time", cpu_time, {}, "s"}};
    if (const auto doubt = DoubtOfAWait(2 + waits[i], waits[i])) run.doubts = {*doubt};
  }
  v1::CaseSpec spec;
  spec.add_variants();
  std::map<std::string, double> reaches;
  for (const v1::Result& result : SummariseCase(spec, runs))
    reaches[result.metric()] = std::round(100 * metrics::ContentionReach(result.doubts())) / 100;
  return reaches;
}

TEST(ContentionDoubt, NeedsAWaitThatIsNeitherTinyNorATinyShare) {
  EXPECT_EQ(DoubtOfAWait(2, 1).value_or(v1::Doubt()).text(),
            "it lost 50% of its time waiting for CPUs that others had");
  EXPECT_FALSE(DoubtOfAWait(2, 0.02));
  EXPECT_FALSE(DoubtOfAWait(0.004, 0.002));
  EXPECT_TRUE(DoubtOfAWait(0.31, 0.01, /*cpu_time=*/0.3));
  EXPECT_FALSE(DoubtOfAWait(0.31, 0.01, /*cpu_time=*/0.003));
  EXPECT_FALSE(DoubtOfAWait(0, 1));
  EXPECT_FALSE(DoubtOfAWait(2, NAN));
}

TEST(ContentionDoubt, ReachesOnlyWhatDependsOnSpeed) {
  using testing::Pair;
  EXPECT_THAT(Reaches("loss", "", {2, 2}, {0.3, 0.4}),
              testing::ElementsAre(Pair("cpu_time", 0.5), Pair("loss", 0), Pair("peak_rss", 0),
                                   Pair("wall_time", 1.5)));
  for (const auto& [name, unit, reach] :
       {std::tuple("ips", "", 1.5), std::tuple("memory_read", "GB/s", 1.5),
        std::tuple("loss_time", "", 1.5), std::tuple("score", "", 1.5), std::tuple("top1", "", 0.0),
        std::tuple("used", "MiB", 0.0), std::tuple("eval_loss", "", 0.0),
        std::tuple("op_layer_norm", "", 1.5), std::tuple("top_k", "", 1.5)}) {
    EXPECT_EQ(Reaches(name, unit, {2, 2}, {3, 4})[name], reach) << name;
  }
}

TEST(ContentionDoubt, SparesValuesThatPlainlyDoNotFollowTheWaits) {
  EXPECT_EQ(Reaches("layers", "", {2, 2}, {12, 12})["layers"], 0);
  EXPECT_EQ(Reaches("took", "s", {2, 2}, {4, 4})["took"], 1.5);
  EXPECT_EQ(Reaches("kernel", "ms", {0, 2, 2}, {5, 5.01, 5})["kernel"], 0);
  EXPECT_EQ(Reaches("kernel", "ms", {0, 2, 2}, {5, 10, 10})["kernel"], 1.5);
}

TEST(ContentionDoubt, ReachesSteadyValuesBesideASteadyNeighbour) {
  EXPECT_EQ(Reaches("took", "s", {8, 7, 8, 9}, {10, 10.001, 10, 10})["took"], 6);
}

TEST(ContentionDoubt, ReachesFurtherOnATimeThatMayCoverOnlyTheWork) {
  EXPECT_EQ(Reaches("took", "s", {0.5}, {1}, /*cpu_time=*/0.5)["took"], 1.5);
}

TEST(ContentionDoubt, OfOneRunInManyIsItsShareOfTheMean) {
  EXPECT_EQ(Reaches("x", "", {2, 0, 0, 0}, {1, 2, 3, 4})["wall_time"], 0.26);
}

}  // namespace
}  // namespace benchlane::server
