#include <bit>
#include <boost/crc.hpp>

#include "absl/strings/str_replace.h"
#include "google/protobuf/unknown_field_set.h"
#include "tests/lib/metrics/reading.h"

// Each preset on small files of our own, in the forms and failures that its harness has.
namespace benchlane::metrics {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;

std::string GoogleFile(const std::string& rows) {
  return R"({"context": {"date": "x"}, "benchmarks": [)" + rows + "]}";
}

TEST(Harnesses, GoogleBenchmarksRepetitionsAreStepsInOneUnit) {
  const std::string file = GoogleFile(R"(
      {"name": "a", "run_name": "a", "run_type": "iteration", "real_time": 1, "time_unit": "ms"},
      {"name": "a", "run_name": "a", "run_type": "iteration", "real_time": 2, "time_unit": "ms"},
      {"name": "a", "run_name": "a", "run_type": "iteration", "real_time": 9, "time_unit": "ms"},
      {"name": "a_median", "run_name": "a", "run_type": "aggregate", "aggregate_name": "median", "real_time": 2, "time_unit": "ms"},
      {"name": "b_cv", "run_name": "b", "run_type": "aggregate", "aggregate_name": "cv", "real_time": 0, "time_unit": "us"},
      {"name": "b_median", "run_name": "b", "run_type": "aggregate", "aggregate_name": "median", "real_time": 7, "time_unit": "us"},
      {"name": "c_mean", "run_name": "c_mean", "run_type": "iteration", "real_time": 5, "time_unit": "ns", "hits": 3},
      {"name": "d", "error_occurred": true, "error_message": "no device", "real_time": 0},
      {"name": "e", "skipped": true, "skip_message": "no AVX", "real_time": 0},
      {"name": "f", "family_index": 1, "real_time": 1, "time_unit": "ns"},
      {"name": "f", "family_index": 2, "real_time": 3, "time_unit": "ns"})");
  EXPECT_THAT(Points("presets: google-benchmark", file),
              ElementsAre("a: real_time 2e+06 ns", "b: real_time 7000 ns", "c_mean: real_time 5 ns",
                          "f #1: real_time 1 ns", "f #2: real_time 3 ns", "d: failed: no device",
                          "e: was skipped: no AVX"));
  EXPECT_THAT(Points("presets: google-benchmark\nmetrics: {real_time: {unit: ms}}\n"
                     "formats: {google-benchmark: {fields: {hits: hits}}}",
                     file),
              IsSupersetOf({"a: real_time 2 ms", "c_mean: hits 3"}));
}

TEST(Harnesses, AFileOfAggregatesAloneStandsBesideOneOfRepetitions) {
  const std::string median =
      R"({"name": "a_median", "run_name": "a", "run_type": "aggregate", "aggregate_name": "median", "real_time": 9, "time_unit": "ns"})";
  const std::string plain = R"({"name": "a", "real_time": 1, "time_unit": "ns"}, )";
  EXPECT_THAT(
      Spell(ReadWith("presets: google-benchmark", {Bytes(""),
                                                   {{"x.json", Bytes(GoogleFile(plain + median))},
                                                    {"y.json", Bytes(GoogleFile(median))}}})),
      ElementsAre("a [x]: real_time 1 ns", "a [y]: real_time 9 ns"));
}

TEST(Harnesses, TwoKindsOfFileMustAgreeOnWhatBothGive) {
  const auto beside = [](const char* rate) {
    return Spell(ReadWith(
        "presets: vllm",
        {Bytes(""),
         {{"a", Bytes(R"({"model_id": "m", "request_throughput": 2.123})")},
          {"b", Bytes(absl::StrCat("== Serving Benchmark Result ==\nRequest throughput (req/s): ",
                                   rate, "\n"))}}}));
  };
  EXPECT_THAT(beside("2.12"), ElementsAre("request_throughput 2.123 requests/s"));
  EXPECT_THAT(beside("3.00"), ElementsAre(HasSubstr("give different values")));
}

TEST(Harnesses, AnotherUnitForAPresetsMetricConvertsIt) {
  const std::string file =
      R"({"machine_info": {}, "benchmarks": [{"fullname": "t.py::a", "stats": {"median": 0.25, "data": [1, 2]}}]})";
  EXPECT_THAT(Points("presets: pytest-benchmark\nmetrics: {time: {unit: ms}}", file),
              ElementsAre("t.py::a: time 250 ms"));
  EXPECT_THAT(Points("presets: pytest-benchmark\nmetrics: {time: {unit: ms, scale: 1000}}", file),
              ElementsAre(HasSubstr(R"(no "scale")")));
}

TEST(Harnesses, NvbenchTellsAStateThatThrewFromOneThatWasSkipped) {
  EXPECT_THAT(
      Points(
          "presets: nvbench",
          R"({"meta": {"version": {"nvbench": {"major": 0}}}, "benchmarks": [{"name": "k", "states": [
      {"name": "Device=0 N=1", "is_skipped": false, "summaries": [{"tag": "nv/cold/time/gpu/mean",
       "data": [{"name": "other", "value": "9"}, {"name": "value", "value": "0.5"}]}]},
      {"name": "Device=0 N=2", "is_skipped": true, "skip_reason": "Too large", "summaries": null},
      {"name": "Device=0 N=3", "is_skipped": true, "skip_reason": "Unexpected error: x"}]}]})"),
      ElementsAre("k Device=0 N=1: time 0.5 s", "k Device=0 N=2: was skipped: Too large",
                  "k Device=0 N=3: failed: Unexpected error: x"));
}

TEST(Harnesses, HyperfinesFailedRunsFailTheirCommand) {
  EXPECT_THAT(Points("presets: hyperfine",
                     R"({"results": [{"command": "a", "median": 1, "exit_codes": [0, 0]},
      {"command": "a", "median": 2}, {"command": "b", "mean": 1, "exit_codes": [0, 1]}, {"command": "c", "median": 1, "exit_codes": [null]}]})"),
              ElementsAre("a #1: time 1 s", "a #2: time 2 s", R"(b: failed: "exit_codes" is 1)",
                          R"(c: failed: "exit_codes" is null)"));
}

TEST(Harnesses, LlamaBenchIsNamedByWhatVariesInEachOfItsForms) {
  for (const char* log :
       {"ggml_init: found 1\n[\n  {\n \"n_prompt\": 512, \"n_gen\": 0, \"n_batch\": 1, \"avg_ts\": "
        "90},\n"
        "  {\"n_prompt\": 8, \"n_gen\": 4, \"n_depth\": 16, \"n_batch\": 2, \"avg_ts\": 7.5}\n]\n",
        "ggml_init: found "
        "1\nbuild_commit,n_batch,n_prompt,n_gen,n_depth,avg_ts\n\"a\",\"1\",\"512\",\"0\",\"0\","
        "\"90\"\n"
        "\"a\",\"2\",\"8\",\"4\",\"16\",\"7.5\"\n",
        "| model | n_batch | test | t/s |\n| --- | --: | --: | --: |\n| m | 1 | pp512 | 90.00 ± "
        "1.20 |\n"
        "| m | 2 | pp8+tg4 @ d16 | 7.50 ± 0.00 |\n"}) {
    EXPECT_THAT(Spell(ReadWith("presets: llama-bench", {Bytes(log)})),
                ElementsAre("pp512 n_batch=1: tokens_per_second 90 tokens/s",
                            "pp8+tg4 @ d16 n_batch=2: tokens_per_second 7.5 tokens/s"));
  }
}

TEST(Harnesses, ACollectivesWrongOrCutRowFailsAndABlankCellShiftsNothing) {
  EXPECT_THAT(Points("presets: nccl-tests",
                     " 0: #  size  count   type  redop   time  algbw  busbw #wrong   time  algbw  "
                     "busbw #wrong\n"
                     " 0:       8      2  float    sum   10.5   0.00   0.00      0   11.5   0.00   "
                     "0.00      0\n"
                     "12: host:1:1 [0] NCCL INFO Launch mode Parallel 1 2 3 4 5\n"
                     " 0:      16      4  float    sum   12.5   0.00   0.00      0   13.5   0.00   "
                     "0.00      3\n"
                     " 0:      32      8  float    sumhost:1:1 [0] NCCL INFO Connected\n"
                     " 0: # Out of bounds values : 3 FAILED\n"),
              IsSupersetOf({"8 B: time 10.5 us", "8 B: time_in_place 11.5 us",
                            R"(16 B: failed: "#wrong 2" is 3)",
                            "32 B: failed: its line does not have the table's columns",
                            R"(all sizes: failed: "# Out of bounds values" is 3 FAILED)"}));
  EXPECT_THAT(Points("presets: nccl-tests",
                     "#  size  count   type  redop   time  algbw  busbw  error\n"
                     "      8      2  float          10.5   0.25   0.50  2e-07\n"),
              ElementsAre("8 B: time 10.5 us", "8 B: algbw 0.25 GB/s", "8 B: busbw 0.5 GB/s"));
}

TEST(Harnesses, CollectivesInJsonAndFromHcclTest) {
  EXPECT_THAT(Points("presets: nccl-tests", R"({"nccl_version": 1, "env": ["KEY=x"], "results": [
      {"size": 8, "out_of_place": {"time": 3, "nwrong": null}}, {"size": 16, "out_of_place": {"time": 3, "nwrong": 1}}]})"),
              ElementsAre("8 B: time 3 us", HasSubstr("16 B: failed")));
  for (const char* word : {"avg", "aveg"}) {
    EXPECT_THAT(Points("presets: nccl-tests",
                       absl::StrCat("data_size(Bytes): | ", word,
                                    "_time(us): | alg_bandwidth(GB/s): | check_result:\n"
                                    "4096   |  50.25  |  0.5  | success\n8192 | 60 | 0.5 | "
                                    "failed\n16384 | 70 | 0.5 | NULL\n")),
                IsSupersetOf({"4096 B: time 50.25 us", "16384 B: time 70 us",
                              R"(8192 B: failed: "check_result:" is failed)"}));
  }
}

TEST(Harnesses, TrtexecsLabelsAreReadWhole) {
  EXPECT_THAT(Points("presets: trtexec",
                     "[01/02/2026-09:59:59] [I] === Performance summary ===\n"
                     "[01/02/2026-10:00:00] [I] Throughput: 100.5 qps\n"
                     "[01/02/2026-10:00:00] [I] H2D Latency: min = 1 ms, median = 2 ms\n"
                     "[01/02/2026-10:00:00] [I] Latency: min = 8 ms, median = 9 ms, "
                     "percentile(99.9%) = 12 ms\n"),
              ElementsAre("throughput 100.5 queries/s", "latency_p50 9 ms", "latency_p99.9 12 ms"));
}

TEST(Harnesses, LoadGenMustSayValid) {
  const std::string summary =
      "MLPerf Results Summary\nScenario : Offline\nSamples per second: 20.5\nResult is : VALID\n"
      "  Min duration satisfied : Yes\nTest Parameters Used\nTokens per second: 1\n";
  EXPECT_THAT(Points("presets: mlperf-inference", summary),
              ElementsAre("Offline: samples_per_second 20.5 samples/s"));
  EXPECT_THAT(Points("presets: mlperf-inference",
                     absl::StrReplaceAll(summary, {{"VALID", "INVALID"}, {"Yes", "NO"}})),
              ElementsAre(HasSubstr(R"("Offline" failed: "Min duration satisfied" is NO)")));
}

TEST(Harnesses, TritonHasABenchmarkInEachCellAfterItsAxes) {
  EXPECT_THAT(
      Points("presets: triton", "M,N,Mine,Torch\n256.000000,8.000000,1.500000,nan\n", "mm.csv"),
      ElementsAre("mm M=256 N=8 Mine: value 1.5", HasSubstr("mm M=256 N=8 Torch: failed")));
  EXPECT_THAT(
      Points("presets: triton", "p,q,Mine (GB/s),Torch (GB/s)\n0.100000,0.5,12.000000,3\n",
             "d.csv"),
      ElementsAre("d p=0.1 q=0.5 Mine: value 12 GB/s", "d p=0.1 q=0.5 Torch: value 3 GB/s"));
  EXPECT_THAT(Points("presets: triton\nformats: {triton: {axes: 1}}", "N,A,B\n1,12,3\n", "d.csv"),
              ElementsAre("d N=1 A: value 12", "d N=1 B: value 3"));
}

TEST(Harnesses, OfAnAppendedFileOnlyTheLastRunCounts) {
  const MetricSet read = ReadWith(
      "presets: dynamo",
      {Bytes(""),
       {{"o.csv", Bytes("dev,name,batch_size,speedup,abs_latency\n"
                        "cuda,a,4,1.5,10\ncuda,b,0,0.000000,0.000000\ncuda,a,4,2,20\n")}}});
  EXPECT_THAT(Spell(read),
              ElementsAre("a: abs_latency 20 ms", "a: speedup 2 x", HasSubstr("b: failed")));
  EXPECT_THAT(read.notes, ElementsAre(HasSubstr("only the last counts")));
}

TEST(Harnesses, EveryServingClientGivesTheSameNamesByFormula) {
  for (
      const auto& [preset, file] : std::vector<std::pair<std::string, std::string>>{
          {"vllm",
           R"({"model_id": "m", "request_rate": "inf", "request_throughput": 2, "p99_tpot_ms": 20, "p99_e2el_ms": 1500, "p99_itl_ms": 7})"},
          {"vllm",
           "==== Serving Benchmark Result ====\nP99 TPOT (ms): 20.00\nP99 ITL (ms): 7\nP99 E2EL "
           "(ms):  1500.00\n====\n"},
          {"sglang",
           R"({"total_output_tokens_retokenized": 1, "request_rate": Infinity, "p99_tpot_ms": 20, "p99_e2e_latency_ms": 1500})"},
          {"aiperf",
           R"({"input_config": {}, "request_latency": {"unit": "sec", "p99": 1.5}, "inter_token_latency": {"unit": "ms", "p99": 20},
                          "warmup_metrics": {"inter_token_latency": {"unit": "ms", "p99": 90}}})"},
          {"aisbench",
           "Performance Parameters,Stage,P99\nE2EL,total,1500.0 ms\nTPOT,total,20.0 "
           "ms\nInputTokens,total,9\n"}}) {
    EXPECT_THAT(Points("presets: " + preset, file),
                IsSupersetOf({"tpot_p99 20 ms", "e2e_p99 1500 ms"}))
        << preset;
  }
  EXPECT_THAT(
      Points(
          "presets: guidellm",
          R"({"benchmarks": [{"config": {"strategy": {"type_": "constant", "rate": 2.0}}, "metrics": {
      "requests_per_second": {}, "request_latency": {"successful": {"percentiles": {"p99": 1.5}}},
      "inter_token_latency_ms": {"successful": {"percentiles": {"p99": 20}}},
      "time_per_output_token_ms": {"successful": {"percentiles": {"p99": 35}}}}}]})"),
      IsSupersetOf({"constant@2: tpot_p99 20 ms", "constant@2: e2e_p99 1500 ms"}));
}

TEST(Harnesses, AServingResultWithFailedRequestsIsNone) {
  for (
      const auto& [preset, file] : std::vector<std::pair<std::string, std::string>>{
          {"vllm",
           R"({"model_id": "m", "request_throughput": 2, "completed": 9, "num_prompts": 10})"},
          {"vllm",
           R"({"model_id": "m", "request_throughput": 0, "completed": 0, "median_ttft_ms": 0})"},
          {"vllm",
           "== Serving Benchmark Result ==\nSuccessful requests: 9\nFailed requests: 1\n==\n"},
          {"sglang",
           R"({"total_output_tokens_retokenized": 1, "completed": 1, "errors": ["", "timeout"]})"},
          {"aiperf",
           R"({"input_config": {}, "request_latency": {"unit": "ms", "avg": 1}, "error_request_count": {"avg": 2}})"},
          {"aisbench",
           R"({"Benchmark Duration": {"total": "5 ms"}, "Request Throughput": {"total": "1 req/s"}, "Failed Requests": {"total": 1}})"}}) {
    EXPECT_THAT(Points("presets: " + preset, file),
                ElementsAre(HasSubstr("problem: the benchmark failed")))
        << file;
  }
  const auto with_share = [](double allowed) {
    const ByteSource file =
        Bytes(R"({"model_id": "m", "request_throughput": 2, "failed": 1, "completed": 9})");
    return Spell(ReadWith("presets: vllm",
                          {.log = Bytes(""), .files = {{"out", file}}, .allow_failures = allowed}));
  };
  EXPECT_THAT(with_share(0.1), Contains("failed_requests 1"));
  EXPECT_THAT(with_share(0.09),
              ElementsAre("problem: the benchmark failed: 1 of 10 requests failed"));
}

TEST(Harnesses, AFileGoesBeforeTheTableInTheLog) {
  EXPECT_THAT(Spell(ReadWith(
                  "presets: vllm",
                  {Bytes("== Serving Benchmark Result ==\nRequest throughput (req/s): 2.12\n==\n"),
                   {{"r.json", Bytes(R"({"model_id": "m", "request_throughput": 2.125})")}}})),
              ElementsAre("request_throughput 2.125 requests/s"));
}

std::string Member(int number, const std::string& bytes) {
  google::protobuf::UnknownFieldSet set;
  set.AddLengthDelimited(number, bytes);
  std::string wire;
  set.SerializeToString(&wire);
  return wire;
}

template <typename T>
std::string Raw(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string Record(const std::string& value) {
  const auto summed = [](const std::string& bytes) {
    boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
    crc.process_bytes(bytes.data(), bytes.size());
    return bytes + Raw<uint32_t>(std::rotr<uint32_t>(crc.checksum(), 15) + 0xa282ead8U);
  };
  const std::string event = Member(5, Member(1, value));
  return summed(Raw<uint64_t>(event.size())) + summed(event);
}

TEST(Harnesses, TensorBoardsScalarsAreMetricsAndDamageIsRefused) {
  const auto tensor = [](float value) { return Member(8, "\x08\x01" + Member(4, Raw(value))); };
  const std::string file =
      Record(Member(1, "loss") + "\x15" + Raw(2.0F)) +
      Record(Member(1, "rate") + tensor(3) + Member(9, Member(1, Member(1, "scalars")))) +
      Record(Member(1, "picture") + tensor(1) + Member(4, std::string(2 << 20, 'x'))) +
      Record(Member(1, "other") + tensor(1)) + Record(Member(1, "rate") + tensor(5));
  EXPECT_THAT(Points("presets: tensorboard", file), ElementsAre("loss 2", "rate 4"));
  EXPECT_THAT(Points("presets: tensorboard", file.substr(0, file.size() - 3)),
              ElementsAre("loss 2", "rate 3"));
  EXPECT_THAT(Points("presets: tensorboard", absl::StrReplaceAll(file, {{"other", "otter"}})),
              ElementsAre(HasSubstr("damaged in its record 4")));
  EXPECT_THAT(
      Spell(ReadWith(
          "presets: tensorboard",
          {Bytes(""),
           {{"train/a.1", Bytes(file)}, {"train/a.2", Bytes(file)}, {"val/a.3", Bytes(file)}}})),
      ElementsAre("train: loss 2", "val: loss 2", "train: rate 4", "val: rate 4"));
}

}  // namespace
}  // namespace benchlane::metrics
