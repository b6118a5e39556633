#include "lib/trace/profile.h"
#include "lib/trace/run_profiles.h"
#include "tests/lib/trace/tracing.h"

namespace benchlane::trace {
namespace {

constexpr int kHost = 900;

std::string Operator() { return Timed("cpu_op", "aten::mm", 1, 300, "", kHost); }

TEST(UnknownEvents, ATraceWithThemIsNotOfTheCpuOnly) {
  const v1::Profile profile =
      Analysed(Kineto({Operator(), Timed("tpu_task", "run", 2, 50), Timed("tpu_task", "dma", 60, 9),
                       Timed("tpu_runtime", "submit", 1, 1, "", kHost)}));
  EXPECT_EQ(profile.kind(), v1::Profile::KIND_UNKNOWN);
  EXPECT_EQ(profile.unknown_events(), 2);
  EXPECT_THAT(WhyNoResult(profile).value_or(""), HasSubstr("2 events of an unknown kind"));
  EXPECT_THAT(profile.warnings(), ElementsAre(HasSubstr(R"(work: category "tpu_task")")));
}

TEST(UnknownEvents, BesideKernelsTheyLeaveNoBoundAndNoMetrics) {
  for (const std::string& unknown :
       {Timed("graph_node", "n", 20, 500), Timed("", "n", 20, 500, "", 5),
        Timed("forward", "n", 20, 500, R"("stream": 7)"),
        Timed("task", "n", 20, 500, R"("stream": 7)", kHost),
        Timed("task", "n", 20, 500, R"("device": 1)", kHost),
        std::string(R"({"ph": "B", "cat": "kernel", "name": "n", "pid": 0, "ts": 20})")}) {
    const std::string text = Kineto({Operator(), Kernel("k", 1, 5), unknown});
    const v1::Profile profile = Analysed(text);
    EXPECT_EQ(profile.unknown_events(), 1) << unknown;
    EXPECT_EQ(profile.all().compute_ns(), 5'000);
    EXPECT_THAT(WhyNoBound(profile, profile.all()).value_or(""), HasSubstr("unknown kind"));
    EXPECT_THAT(Must(ReadRunProfiles({{"t.json", Pieces(text)}})).metrics, IsEmpty());
  }
}

TEST(UnknownEvents, ThoseOfTheHostOrOfNoLengthTakeNothingAway) {
  const std::string gc = Timed("python_gc", "collect", 5, 9, "", kHost);
  const v1::Profile device =
      Analysed(Kineto({gc, Operator(), Kernel("k", 1, 5), Timed("marker", "m", 3, 0)}));
  EXPECT_EQ(WhyNoBound(device, device.all()), std::nullopt);
  const v1::Profile host = Analysed(Kineto({gc, Operator()}));
  EXPECT_EQ(host.kind(), v1::Profile::KIND_CPU_ONLY);
  EXPECT_THAT(host.warnings(), ElementsAre(HasSubstr(R"(includes: category "python_gc")")));
}

TEST(UnknownEvents, AHostMayHaveTheNumberOfADevice) {
  EXPECT_EQ(Analysed(Kineto({Timed("cpu_op", "aten::mm", 1, 9), Kernel("k", 1, 5),
                             Timed("task", "n", 20, 500)}))
                .unknown_events(),
            1);
}

TEST(UnknownEvents, WithoutACategoryTheyAreNamedByTheirProcess) {
  const v1::Profile profile = Analysed(Kineto(
      {R"({"ph": "X", "name": "fusion", "pid": 3, "ts": 1, "dur": 2})",
       R"({"ph": "M", "name": "process_name", "pid": 3, "args": {"name": "/device:TPU:0"}})"}));
  EXPECT_THAT(profile.warnings(),
              ElementsAre(HasSubstr("a profile of JAX"), HasSubstr(R"(process "/device:TPU:0")")));
}

TEST(UnknownEvents, AnotherVendorsKernelsAreNotCalledCuda) {
  EXPECT_EQ(
      Analysed(Kineto({Timed("xpu_runtime", "urEnqueueKernelLaunch", 1, 1), Kernel("k", 1, 5)}))
          .platform(),
      "xpu");
}

}  // namespace
}  // namespace benchlane::trace
