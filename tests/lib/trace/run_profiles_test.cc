#include "lib/trace/run_profiles.h"

#include <map>

#include "lib/trace/candidates.h"
#include "lib/trace/limits.h"
#include "tests/lib/trace/tracing.h"

namespace benchlane::trace {
namespace {

using ::testing::Pair;

RunProfiles Returned(const std::map<std::string, std::string>& contents,
                     const std::vector<std::string>& left_out = {}, bool give_metrics = true) {
  std::vector<metrics::ReturnedFile> files;
  files.reserve(contents.size());
  for (const auto& [name, bytes] : contents) files.push_back({name, Pieces(bytes)});
  return Must(ReadRunProfiles(files, left_out, give_metrics));
}

std::map<std::string, double> ValuesOf(const RunProfiles& traces) {
  std::map<std::string, double> values;
  for (const metrics::MetricValue& metric : traces.metrics) values[metric.name] = metric.value;
  return values;
}

std::vector<std::string> Chosen(const std::vector<std::string>& names) {
  std::vector<std::string> chosen;
  for (const Candidate& file : FindCandidates(names).files) {
    chosen.push_back(names[file.index] + (file.rank ? absl::StrCat(" rank ", *file.rank) : ""));
  }
  return chosen;
}

TEST(Candidates, AnAscendProfileCountsOnce) {
  EXPECT_THAT(Chosen({"a/ASCEND_PROFILER_OUTPUT/kernel_details.csv",
                      "a/ASCEND_PROFILER_OUTPUT/trace_view.json",
                      "a/PROF_000001_2/mindstudio_profiler_output/msprof_20240101.json",
                      "b/ASCEND_PROFILER_OUTPUT/kernel_details.csv", "b/profiler_info_3.json",
                      "PROF_1/mindstudio_profiler_output/msprof_20240101.json",
                      "PROF_1/mindstudio_profiler_output/msprof_tx_20240101.json",
                      "PROF_1/mindstudio_profiler_output/op_summary_20240101.csv",
                      "PROF_2/mindstudio_profiler_output/op_summary_20240101.csv", "x.json",
                      "x.json.gz", "._x.json", "train.log"}),
              ElementsAre("a/ASCEND_PROFILER_OUTPUT/trace_view.json",
                          "b/ASCEND_PROFILER_OUTPUT/kernel_details.csv rank 3",
                          "b/profiler_info_3.json rank 3",
                          "PROF_1/mindstudio_profiler_output/msprof_20240101.json",
                          "PROF_2/mindstudio_profiler_output/op_summary_20240101.csv", "x.json"));
}

TEST(Candidates, OfSeveralExportsTheNewestCountsWithAllItsSlices) {
  const std::string in = "PROF_000001_20240101120000123_ABCDEF/mindstudio_profiler_output/";
  const std::string old = in + "msprof_20240101010101.json",
                    last = in + "msprof_20240101030303.json";
  const std::string first = in + "msprof_slice_0_20240101020202.json",
                    second = in + "msprof_slice_1_20240101020203.json";
  EXPECT_THAT(Chosen({old, last}), ElementsAre(last));
  EXPECT_THAT(Chosen({old, first, second}), ElementsAre(first, second));
  EXPECT_THAT(Chosen({first, second, last}), ElementsAre(last));
  EXPECT_THAT(Chosen({"kernel_details.csv", "op_summary_1.csv"}),
              ElementsAre("kernel_details.csv"));
  // Gathered in a folder of the user's, they may be of different runs.
  EXPECT_EQ(Chosen({"msprof_20240101010101.json", "msprof_20240101030303.json"}).size(), 2);
}

TEST(Candidates, OnlyMsprofsOwnFolderHidesOtherJson) {
  EXPECT_THAT(Chosen({"PROF_2026/m/t.json", "PROF_000001_20240101120000123_ABCDEF/host/info.json"}),
              ElementsAre("PROF_2026/m/t.json"));
}

TEST(Candidates, AnAscendTraceKnowsItsProfilesRoot) {
  EXPECT_EQ(AscendRoot("/x/ASCEND_PROFILER_OUTPUT/trace_view.json"), "/x/");
  const std::string msprof = "PROF_000001_20240101120000123_ABCDEF/";
  const std::string table = msprof + "mindstudio_profiler_output/op_summary_1.csv";
  EXPECT_EQ(AscendRoot("/x/" + table), "/x/" + msprof);
  EXPECT_EQ(AscendRoot("/x_ascend_pt/" + table), "/x_ascend_pt/");
  EXPECT_EQ(AscendRoot("/x/kernel_details.csv"), std::nullopt);
}

TEST(Returned, MetricsAreMeansOverDevicesAndOtherJsonIsPassedOver) {
  const RunProfiles traces =
      Returned({{"0.json", Kineto({Kernel("k", 1, 1000), Kernel("k", 1, 2000, "", 1)})},
                {"1.json.gz", Gzipped(Kineto({Kernel("k", 1, 3000), Kernel("nccl", 6001, 3000)}))},
                {"metrics.json", R"({"loss": 1})"}});
  EXPECT_THAT(
      ValuesOf(traces),
      ElementsAre(Pair("profile_busy", 3), Pair("profile_communication", 1),
                  Pair("profile_compute", 2), Pair("profile_exposed_communication", 1),
                  Pair("profile_idle", 1), Pair("profile_memory", 0), Pair("profile_total", 4)));
  EXPECT_EQ(traces.profiles[1].file(), "1.json.gz");
  EXPECT_THAT(traces.notes, IsEmpty());
}

TEST(Returned, WhatATraceDoesNotTellIsNoMetric) {
  EXPECT_THAT(ValuesOf(Returned({{"t.json", Kineto({Timed("cpu_op", "aten::mm", 1, 2000)})}})),
              ElementsAre(Pair("profile_operators", 2)));
  const auto table = ValuesOf(
      Returned({{"kernel_details.csv", "Name,Start Time(us),Duration(us)\nAdd,1.000,1000\n"}}));
  EXPECT_EQ(table.at("profile_busy"), 1);
  EXPECT_FALSE(table.contains("profile_memory"));
}

TEST(Returned, AnIncompleteTraceKeepsTheRunOutOfTheHistory) {
  const std::string whole = Kineto({Kernel("k", 1, 1), Kernel("k", 3, 1)});
  for (const std::string& flawed :
       {whole.substr(0, whole.size() - 30), Kineto({Kernel("k", 1, 1), Kernel("k", 3, -1)}),
        Kineto({Timed("cuda_runtime", "cudaLaunchKernel", 1, 1)}), std::string()}) {
    const RunProfiles traces = Returned({{"0.pt.trace.json", whole}, {"1.pt.trace.json", flawed}});
    EXPECT_THAT(traces.metrics, IsEmpty());
    EXPECT_THAT(traces.notes.at(0),
                ::testing::ContainsRegex("^no profile metric was recorded: .*1.pt.trace.json"));
  }
}

TEST(Returned, NoTraceIsSaid) {
  EXPECT_THAT(Returned({{"a/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_0.db", "SQLite"}}).notes,
              ElementsAre(HasSubstr("left no trace"), HasSubstr("only as a database")));
}

TEST(Returned, ThousandsOfTracesGiveABoundedAnswer) {
  std::map<std::string, std::string> files;
  for (int i = 0; i < 3000; ++i) files[absl::StrCat(i, ".json")] = "[" + Kernel("k", 1, 1);
  const RunProfiles traces = Returned(files);
  EXPECT_EQ(traces.profiles.size(), kMaxReturnedTraces);
  EXPECT_EQ(traces.notes.size(), kMaxReturnedNotes + 1);
}

TEST(Returned, OnlyAnUnreadableFileIsAnError) {
  const auto gone = [](const ByteSink&) { return NotFound("gone"); };
  EXPECT_EQ(ErrorOf(ReadRunProfiles({{"t.json", gone}})), "t.json: gone");
}

TEST(Returned, ADeviceWithoutKernelsIsInNoMean) {
  const std::string kernel =
      Kernel("k", 1, 1000, R"("block": [256, 1, 1], "registers per thread": 32)");
  const std::string copy = Timed("gpu_memcpy", "Memcpy", 1, 2, "", 1);
  const std::string a100 = R"("deviceProperties": [{"id": 0, "computeMajor": 8, "computeMinor": 0,
      "warpSize": 32, "maxThreadsPerMultiprocessor": 2048, "regsPerMultiprocessor": 65536,
      "sharedMemPerMultiprocessor": 167936}],)";
  const auto values =
      ValuesOf(Returned({{"0.json", Kineto({kernel, copy}, a100)}, {"1.json", Kineto({copy})}}));
  EXPECT_EQ(values.at("profile_busy"), 1);
  EXPECT_EQ(values.at("profile_occupancy"), 100);
}

TEST(Returned, WhatIsLeftOfARanksTraceIsNotOtherJson) {
  const std::string whole = Kineto({Kernel("k", 1, 1)});
  for (const char* remains : {"", R"({"deviceProperties": [{"id": 0, "na)", R"({"traceEvents":[]})",
                              R"({"traceEvents": )"}) {
    const RunProfiles traces = Returned({{"rank0.json", whole}, {"rank1.json", remains}});
    EXPECT_THAT(traces.metrics, IsEmpty()) << remains;
    EXPECT_THAT(traces.notes, ElementsAre(HasSubstr("rank1.json"))) << remains;
  }
  EXPECT_THAT(Returned({{"rank0.json", whole},
                        {"metrics.json", ""},
                        {"build.json", R"([{"ph": "B", "name": "cc"}])"}})
                  .notes,
              IsEmpty());
}

TEST(Returned, ATraceThatDidNotComeBackIsUnread) {
  const std::map<std::string, std::string> files = {
      {"0.json.gz", Gzipped(Kineto({Kernel("k", 1, 1)}))}};
  const RunProfiles traces = Returned(files, {"1.json"});
  EXPECT_THAT(traces.metrics, IsEmpty());
  EXPECT_THAT(traces.notes, ElementsAre("no profile metric was recorded: not every trace could be "
                                        "read: 1.json: it could not be brought back"));
  EXPECT_THAT(Returned(files, {"0.json", "model.pt", "metrics.json"}).notes, IsEmpty());
}

TEST(Returned, ANodeThatGivesNoMetricsSaysNothingOfThem) {
  EXPECT_THAT(Returned({{"t.json", Kineto({Kernel("k", 1, 1)})}}, {}, false).metrics, IsEmpty());
  EXPECT_THAT(Returned({}, {}, false).notes, IsEmpty());
  EXPECT_THAT(Returned({{"t.json", ""}}, {}, false).notes,
              ElementsAre("not every trace could be read: t.json: it is empty"));
}

}  // namespace
}  // namespace benchlane::trace
