#include <string>

#include "tests/lib/metrics/reading.h"

namespace benchlane::metrics {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

MetricSet ReadPreset(const std::string& preset, const std::string& log, int devices = 1) {
  return Must(ReadMetrics(Must(spec::ReadPresets({preset})).rules, {Bytes(log), {}, devices}));
}

std::string Mllog(const std::string& ms, const std::string& key, const std::string& status = "") {
  return R"(:::MLLOG {"time_ms": )" + ms + R"(, "key": ")" + key +
         R"(", "value": null, "metadata": {"status": ")" + status + "\"}}\n";
}

TEST(Presets, PaddleNeedsThirteenRecords) {
  std::string log = "LAUNCH INFO ips: None\n";
  for (int i = 1; i <= 12; ++i) {
    absl::StrAppend(&log, "avg loss: 0.", i, ", normalized loss: 9, ips: ", i, " words/sec\n");
  }
  const MetricSet few = ReadPreset("paddle", log);
  EXPECT_THAT(ProblemsOf(few), HasSubstr("found 12 values in the log, and needs 13"));
  EXPECT_THAT(ValuesOf(few), ElementsAre(Pair("loss", 0.12)));
  const MetricSet enough = ReadPreset("paddle", log + "ips: 13\n", 4);
  EXPECT_THAT(ValuesOf(enough), ElementsAre(Pair("ips", 32), Pair("loss", 0.12)));
  EXPECT_THAT(enough.notes, testing::IsEmpty());
}

TEST(Presets, EachFailsOnAnotherProgramsLog) {
  for (const char* preset : {"paddle", "torchbench", "mindspore", "mindspore-compile",
                             "huggingface", "megatron", "mlperf"}) {
    const MetricSet reading = ReadPreset(preset, "hello 1\n");
    EXPECT_EQ(reading.problems.size(), 1) << preset;
    EXPECT_NE(OnlyProblem(reading), "");
  }
}

TEST(Presets, TorchbenchKnowsTheOlderLabels) {
  EXPECT_THAT(
      ValuesOf(ReadPreset("torchbench",
                          "GPU Time:   2.5 milliseconds\nCPU Total Wall Time: 3 milliseconds\n"
                          "FLOPS:  1.25 TFLOPs per second\nGPU Peak Memory: 4 GB\n")),
      ElementsAre(Pair("cpu_wall_time", 3), Pair("gpu_flops", 1.25), Pair("gpu_peak_memory", 4),
                  Pair("gpu_time", 2.5)));
}

TEST(Presets, MindsporeLeavesOutCompilationAndEvaluation) {
  EXPECT_THAT(ValuesOf(ReadPreset("mindspore",
                                  "Train epoch time: 900 ms, per step time: 90 ms\n"
                                  "Eval epoch time: 10 ms, per step time: 1 ms\n"
                                  "epoch: 2 step: 10, loss is 2e-05\n"
                                  "epoch time: 40 ms, per step time: 4 ms\n")),
              ElementsAre(Pair("epoch_time", 40), Pair("first_epoch_time", 900),
                          Pair("loss", 2e-05), Pair("step_time", 4)));
}

TEST(Presets, MindsporeCompileNeedsTaskEmitForTheFrontEnd) {
  const std::string start = "compiling TotalTime = 12, [2]\n    [task_emit]: 1\n";
  EXPECT_THAT(
      ValuesOf(ReadPreset("mindspore-compile",
                          start + "[task_emit]: 4.5\nTotalTime = 2, [1]\n[task_emit]: 1\n")),
      ElementsAre(Pair("frontend_time", 7.5), Pair("task_emit", 4.5), Pair("total_time", 12)));
  const MetricSet cut = ReadPreset("mindspore-compile", start);
  EXPECT_THAT(ValuesOf(cut), ElementsAre(Pair("total_time", 12)));
  EXPECT_THAT(cut.notes, ElementsAre(HasSubstr("subtracts \"task_emit\", which has no value")));
}

TEST(Presets, HuggingfaceReadsDictsAmongProgressBars) {
  EXPECT_THAT(ValuesOf(ReadPreset("huggingface",
                                  "\r 5%|\r{'loss': '0.5'}\r 9%|\r{'eval_loss': 0.25, 'epoch': 1}\n"
                                  "{'train_runtime': 61.5}\n  train_runtime = 0:01:01.50\n")),
              ElementsAre(Pair("eval_loss", 0.25), Pair("loss", 0.5), Pair("train_runtime", 61.5)));
}

TEST(Presets, MegatronSkipsTheFirstReport) {
  const std::string rest = " | throughput per GPU (TFLOP/s/GPU): 150 | lm loss: 1.5E+01 |\n";
  EXPECT_THAT(ValuesOf(ReadPreset("megatron", "elapsed time per iteration (ms): 90" + rest +
                                                  "elapsed time per iteration (ms): 10" + rest)),
              ElementsAre(Pair("iteration_time", 10), Pair("loss", 15), Pair("tflops", 150)));
}

TEST(Presets, MegatronReadsItsForksAndTheirWarmUps) {
  std::string seconds, pairs;
  for (const char* time : {"21", "12.5", "4.1", "3.9", "4", "4"}) {
    absl::StrAppend(&seconds, " elapsed time per iteration (s): ", time, " |\n");
    absl::StrAppend(&pairs, " elapsed time per iteration (ms): ", time,
                    "/99.0 | throughput per GPU (TFLOP/s/GPU): 300.0/1.0 |\n");
  }
  EXPECT_THAT(ValuesOf(ReadPreset("megatron", seconds)), ElementsAre(Pair("iteration_time", 4000)));
  EXPECT_THAT(ValuesOf(ReadPreset("megatron", pairs)),
              ElementsAre(Pair("iteration_time", 4), Pair("tflops", 300)));
}

TEST(Presets, MindsporeReadsThePrintedUnit) {
  for (const char* gap : {"", " "}) {
    std::string log;
    for (const auto& [epoch, step] : {std::pair("130.00", "0.65"), std::pair("50.00", "0.25")}) {
      absl::StrAppend(&log, "epoch time: ", epoch, gap, "s, per step time: ", step, gap,
                      "s, x=1\n");
    }
    EXPECT_THAT(ValuesOf(ReadPreset("mindspore", log)),
                ElementsAre(Pair("epoch_time", 50000), Pair("first_epoch_time", 130000),
                            Pair("step_time", 250)));
  }
}

TEST(Presets, MindsporeReadsMindFormers) {
  EXPECT_THAT(ValuesOf(ReadPreset("mindspore",
                                  "{ step:[ 1/ 9], loss: 10.6, per_step_time: 103328ms, lr: 0.0\n"
                                  "{ step:[ 2/ 9], loss: 10.5, per_step_time: 1752ms, lr: 0.1\n")),
              ElementsAre(Pair("loss", 10.5), Pair("step_time", 1752)));
}

TEST(Presets, MindsporeReadsWorkersWhoseLogsAreJoined) {
  std::string worker;
  for (int epoch = 1; epoch <= 3; ++epoch) {
    absl::StrAppend(&worker, "epoch: ", epoch, " step: 8, loss is 2\nTrain epoch time: 1 ms, ",
                    "per step time: ", epoch == 1 ? 500 : 28, " ms\n");
  }
  const std::string glued =
      "epoch: 4 step: 8, loss is 1.5epoch: 4 step: 8, loss is 1.25\n"
      "Train epoch time: 1 ms, per step time: 26 msTrain epoch time: 1 ms, per step time: 30 ms\n";
  const MetricSet reading = ReadPreset("mindspore", worker + worker + glued);
  EXPECT_EQ(StepsOf(reading, "step_time").size(), 8);
  EXPECT_EQ(ValuesOf(reading).at("step_time"), 28);
  EXPECT_EQ(ValuesOf(reading).at("loss"), 1.25);
}

TEST(Presets, MindsporeCompileReadsWhateverPhasesThereAre) {
  EXPECT_THAT(ValuesOf(ReadPreset("mindspore-compile",
                                  "[INFO]: 3\nTotalTime = 9, [2]\n[new-phase]: 5, [1]\n"
                                  "    [inner]: 5\n[task_emit]: 4e+00\n")),
              ElementsAre(Pair("frontend_time", 5), Pair("new-phase", 5), Pair("task_emit", 4),
                          Pair("total_time", 9)));
}

TEST(Presets, MindsporeCompileReadsAListedPhaseFromFiles) {
  const MetricSet reading =
      Must(ReadMetrics(JobRules("presets: mindspore-compile\nmetrics: {task_emit: {from: a.log}}"),
                       {Bytes("[task_emit]: 9\n"), {{"a.log", Bytes("[task_emit]: 4\n")}}}));
  EXPECT_THAT(ValuesOf(reading), ElementsAre(Pair("task_emit", 4)));
}

TEST(Presets, PaddleLeavesOutEvaluation) {
  std::string log;
  for (int i = 0; i < 13; ++i) {
    log +=
        "INFO: [Train][Epoch 1/6]lr: 0.01, ctc loss: 9, loss: 1.5, ips: 200 samples/s\n"
        "INFO: [Eval][Epoch 1][Iter: 0/20]loss: 2.5, ips: 640 images/sec\n"
        "epoch:[  1/50 ] val step:0    loss: 2.5 ips: 640 instance/sec.\n"
        "eval loss: 2.5, ips: 640\n"
        "step 1 Train loss: 1.5 val loss: 3 ips: 200\n";
  }
  EXPECT_THAT(ValuesOf(ReadPreset("paddle", log)),
              ElementsAre(Pair("ips", 200), Pair("loss", 1.5)));
}

TEST(Presets, MlperfTimesOnlyOneSuccessfulRun) {
  const std::string start = Mllog("1700000000123", "run_start");
  const std::string stop = Mllog("1700000060224", "run_stop", "success");
  const std::string aborted = Mllog("1700000060224", "run_stop", "aborted");
  EXPECT_THAT(ValuesOf(ReadPreset("mlperf", start + stop)),
              ElementsAre(Pair("time_to_train", DoubleEq(60.101))));
  EXPECT_THAT(OnlyProblem(ReadPreset("mlperf", start + aborted)),
              HasSubstr("status is \"success\""));
  EXPECT_THAT(OnlyProblem(ReadPreset("mlperf", stop)), HasSubstr("run_start"));
  EXPECT_THAT(OnlyProblem(ReadPreset("mlperf", start + aborted + start + stop)),
              HasSubstr("too many values"));
}

}  // namespace
}  // namespace benchlane::metrics
