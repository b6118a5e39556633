#include "lib/spec/lane.h"

#include "tests/lib/spec/expanding.h"

namespace benchlane::spec {
namespace {

using testing::HasSubstr;

TEST(Nodes, OneIsTheSameRequestAsNoneNamed) {
  EXPECT_EQ(Expand("run: x\nresources: {nodes: 1}").cases[0].resources().SerializeAsString(),
            Expand("run: x").cases[0].resources().SerializeAsString());
  EXPECT_EQ(NodeCount(Expand("run: x\nresources: {nodes: 4}").cases[0].resources()), 4);
}

TEST(Nodes, RefusesALaneThatCannotBe) {
  EXPECT_THAT(Refusal("run: x\nresources: {nodes: 2, agent: a}"), HasSubstr("names one node"));
  EXPECT_THAT(Refusal("run: x\nresources: {nodes: 257}"), HasSubstr("from 1 to 256"));
  EXPECT_THAT(Refusal("run: x\nresources: {nodes: 100, devices: 800}"),
              HasSubstr("counts those of one node"));
}

TEST(Nodes, AMetricIsReadOnOneThatTheCaseHas) {
  const std::string job = "run: x\nresources: {nodes: 3}\nmetrics:\n  a: {after: a, node: ";
  EXPECT_EQ(NodeOf(Expand(job + "last}").cases[0].metrics(0), 3), 2);
  EXPECT_THAT(Refusal(job + "3}"), HasSubstr("job.yaml:4: \"a\" is read on node 3"));
  EXPECT_THAT(Refusal(job + "first}"), HasSubstr("or last"));
  EXPECT_THAT(Refusal(job + "1}\n  b: {after: b, minus: a}"), HasSubstr("on another node"));
}

TEST(Interference, IsRepeatedThreeTimesUnlessTheJobSaysOtherwise) {
  const v1::CaseSpec plain = Expand("run: x").cases[0];
  EXPECT_EQ(plain.interference_budget(), 3);
  EXPECT_FALSE(plain.record_interference());
  EXPECT_TRUE(Expand("run: x\non_interference: record").cases[0].record_interference());
  EXPECT_EQ(Expand("run: x\ninterference_budget: 0").cases[0].interference_budget(), 0);
  EXPECT_THAT(Refusal("run: x\non_interference: recrod"), HasSubstr("did you mean \"record\""));
}

}  // namespace
}  // namespace benchlane::spec
