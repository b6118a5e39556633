#include <string>

#include "tests/lib/spec/expanding.h"

namespace benchlane::spec {
namespace {

using testing::HasSubstr;

std::string Sweep(const std::string& more) {
  return "run: x\ntimeout: 1m\ncollect: [a]\nparams: {n: 1}\n"
         "matrix: {arch: [a, b], size: [1, 2], one: [o]}\n"
         "env: {N: $n, ARCH: $arch, SIZE: '${size}x'}\nlinks: {d: /d, s: /$size}\n" +
         more;
}

TEST(Stages, HoldNothingThatDiffersBetweenCases) {
  const Expanded job = Expand(Sweep("prepare: {build: make $n $one}"));
  const v1::Stage& stage = job.variant().prepare(0);
  EXPECT_EQ(stage.name(), "build");
  EXPECT_EQ(Spell(stage.command().params()), "one=o n=1 variant=");
  EXPECT_EQ(Spell(stage.command().env()), "N=1");
  EXPECT_EQ(Spell(stage.command().links()), "d=/d");
  EXPECT_EQ(stage.command().timeout_ms(), 43'200'000);
  EXPECT_TRUE(stage.command().collect().empty());
  EXPECT_EQ(job.variant(3).prepare(0).DebugString(), stage.DebugString());
}

TEST(Stages, ReceiveWhatTheyUse) {
  const Expanded job =
      Expand(Sweep("prepare: {z: {run: [make, $arch], uses: [arch], timeout: 1s}, a: y}"));
  const v1::Command& command = job.variant(3).prepare(0).command();
  EXPECT_EQ(command.argv(1), "b");
  EXPECT_EQ(Spell(command.params()), "arch=b one=o n=1 variant=");
  EXPECT_EQ(Spell(command.env()), "N=1 ARCH=b");
  EXPECT_EQ(command.timeout_ms(), 1000);
  EXPECT_EQ(job.variant(0).prepare(0).command().argv(1), "a");
  EXPECT_EQ(Spell(job.variant(3).prepare(1).command().env()), "N=1");
}

TEST(Stages, ReceiveWhatSetupNeeds) {
  for (const std::string setup : {"use ${arch:-a}", "use $ARCH"}) {
    const Expanded job = Expand(Sweep("prepare: {build: make}\nsetup: " + setup));
    const v1::Command& command = job.variant(3).prepare(0).command();
    EXPECT_EQ(command.setup(), setup);
    EXPECT_EQ(Spell(command.params()), "arch=b one=o n=1 variant=");
    EXPECT_EQ(Spell(command.env()), "N=1 ARCH=b");
  }
}

TEST(Stages, MayNotMentionWhatTheyDoNotReceive) {
  for (const std::string run :
       {"make $size", "make ${size%x}", "make $((size * 2))", "make $SIZE", "[make, $size]"}) {
    EXPECT_THAT(Refusal(Sweep("prepare:\n  build: " + run)), HasSubstr("uses: [size]")) << run;
  }
  EXPECT_THAT(Refusal("run: x\ncases: [{params: {a: 1}}, {}]\nprepare: {b: make $a}"),
              HasSubstr("uses: [a]"));
  EXPECT_OK(TryExpand(Define({Sweep("prepare: {build: make size $sizes}")})));
  EXPECT_OK(TryExpand(Define({Sweep("prepare: {build: make $size}")}, {"size=2"})));
}

}  // namespace
}  // namespace benchlane::spec
