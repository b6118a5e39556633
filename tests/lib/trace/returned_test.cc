#include "lib/trace/returned.h"

#include <map>

#include "lib/trace/candidates.h"
#include "lib/trace/limits.h"
#include "tests/lib/trace/tracing.h"

namespace benchlane::trace {
namespace {

using ::testing::Pair;

ReturnedTraces Returned(const std::map<std::string, std::string>& contents) {
  std::vector<analysis::ReturnedFile> files;
  files.reserve(contents.size());
  for (const auto& [name, bytes] : contents) files.push_back({name, Pieces(bytes)});
  return Must(ReadReturnedTraces(files));
}

std::map<std::string, double> ValuesOf(const ReturnedTraces& traces) {
  std::map<std::string, double> values;
  for (const analysis::MetricValue& metric : traces.metrics) values[metric.name] = metric.value;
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

TEST(Returned, MetricsAreMeansOverDevicesAndOtherJsonIsPassedOver) {
  const ReturnedTraces traces =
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
    const ReturnedTraces traces =
        Returned({{"0.pt.trace.json", whole}, {"1.pt.trace.json", flawed}});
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
  const ReturnedTraces traces = Returned(files);
  EXPECT_EQ(traces.profiles.size(), kMaxReturnedTraces);
  EXPECT_EQ(traces.notes.size(), kMaxReturnedNotes + 1);
}

TEST(Returned, OnlyAnUnreadableFileIsAnError) {
  const auto gone = [](const ByteSink&) { return NotFound("gone"); };
  EXPECT_EQ(ErrorOf(ReadReturnedTraces({{"t.json", gone}})), "t.json: gone");
}

}  // namespace
}  // namespace benchlane::trace
