#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/metrics/units.h"
#include "tests/lib/metrics/reading.h"

namespace benchlane::metrics {
namespace {

using Manifest = nlohmann::json;

std::string PresetOfSample(const std::string& format) {
  for (const char* preset : {"vllm", "sglang", "aiperf", "aisbench", "dynamo", "triton"}) {
    if (absl::StartsWith(format, preset)) return preset;
  }
  return format == "genai-perf"       ? "aiperf"
         : format == "mlperf-loadgen" ? "mlperf-inference"
                                      : format;
}

// Our name for each figure that the manifest spells as its harness does.
std::string OurMetric(const std::string& theirs) {
  static const std::map<std::string, std::string> names = {
      {"mean", "time_mean"},
      {"median", "time"},
      {"nv/cold/time/gpu/mean", "time"},
      {"nv/cold/time/gpu/stdev/relative", "noise"},
      {"nv/cold/bw/global/bytes_per_second", "bytes_per_second"},
      {"completed", "completed_requests"},
      {"p99_ttft_ms", "ttft_p99"},
      {"median_tpot_ms", "tpot_p50"},
      {"requests_per_second", "request_throughput"},
      {"tokens_per_second", "total_throughput"},
      {"elapsed_time", "duration"},
      {"avg_latency", "batch_latency_mean"},
      {"percentiles.99", "batch_latency_p99"},
      {"Successful requests", "completed_requests"},
      {"Output token throughput (tok/s)", "output_throughput"},
      {"P99 TTFT (ms)", "ttft_p99"},
      {"Median ITL (ms)", "itl_p50"},
      {"time_to_first_token.p99", "ttft_p99"},
      {"inter_token_latency.avg", "tpot_mean"},
      {"output_token_throughput.avg", "output_throughput"},
      {"request_throughput.avg", "request_throughput"},
      {"time_to_first_token", "ttft_mean"},
      {"request_latency", "e2e_mean"},
      {"time_to_first_token_ms.successful.percentiles.p99", "ttft_p99"},
      {"request_latency.successful.mean", "e2e_mean"},
      {"output_tokens_per_second.successful.mean", "output_throughput"},
      {"avg_ts", "tokens_per_second"},
      {"Throughput", "throughput"},
      {"Latency median", "latency_p50"},
      {"GPU Compute Time percentile(99%)", "gpu_time_p99"},
      {"Host Latency mean", "latency_mean"},
      {"walltime", "measured_time"},
      {"Completed samples per second", "samples_per_second"},
      {"Completed tokens per second", "tokens_per_second"},
      {"99.00 percentile latency (ns)", "latency_p99"},
      {"99.00 percentile first token latency (ns)", "ttft_p99"},
      {"99.00 percentile time to output token (ns)", "tpot_p99"},
      {"90th percentile latency (ns)", "latency"},
      {"99th percentile latency (ns)", "latency"},
      {"out-of-place time", "time"},
      {"out-of-place busbw", "busbw"},
      {"in-place busbw", "busbw_in_place"},
      {"Avg bus bandwidth", "busbw_mean"},
      {"TTFT P99", "ttft_p99"},
      {"TPOT Average", "tpot_mean"},
      {"Output Token Throughput", "output_throughput"},
      {"Failed Requests", "failed_requests"}};
  return names.contains(theirs) ? names.at(theirs) : theirs;
}

struct Wanted {
  std::string benchmark;
  std::string metric;
  // It is one of the steps, and not the value.
  bool step = false;
};

Wanted OurPlace(const Manifest& sample, const Manifest& expected) {
  const std::string preset = PresetOfSample(sample["format"]), metric = expected["metric"];
  const std::string name = expected["benchmark"].is_null() ? "" : expected["benchmark"];
  if (preset == "tensorboard") return {"", name, true};
  if (preset == "triton") {
    return {absl::StrCat(fs::path(sample["file"].get<std::string>()).stem().native(), " ",
                         absl::StripSuffix(name, ".000000"), " ", metric),
            "value"};
  }
  if (absl::StartsWith(name, "table "))
    return {sample["counts"]["tables"] == 1 ? "" : "#" + name.substr(6), OurMetric(metric)};
  if (name == "record 1" || name == "total") return {"", OurMetric(metric), name != "total"};
  if (metric == "Avg bus bandwidth") return {"all sizes", OurMetric(metric)};
  return {std::string(preset == "guidellm" ? absl::StripSuffix(name, ".0") : name),
          OurMetric(metric)};
}

void ExpectValue(const MetricSet& read, const Wanted& wanted, const Manifest& expected) {
  const auto found = std::ranges::find_if(read.metrics, [&](const MetricValue& metric) {
    return metric.name == wanted.metric && BenchmarkOf(metric.labels) == wanted.benchmark;
  });
  ASSERT_NE(found, read.metrics.end());
  const std::string unit =
      absl::StrReplaceAll(expected["unit"].is_null() ? "" : expected["unit"].get<std::string>(),
                          {{"fraction", ""}, {"qps", "queries/s"}});
  const std::optional<Conversion> conversion = ConversionBetween(UnitOf(unit), UnitOf(found->unit));
  if (!conversion) FAIL() << found->unit;
  std::vector<testing::Matcher<double>> values;
  for (const double value : expected["value"])
    values.push_back(
        testing::DoubleNear(value * conversion->factor, value * conversion->factor * 1e-12));
  if (expected["value"].is_array()) {
    EXPECT_THAT(found->steps, testing::ElementsAreArray(values));
  } else if (wanted.step) {
    EXPECT_THAT(found->steps, testing::Contains(values[0]));
  } else {
    EXPECT_THAT(found->value, values[0]);
  }
}

TEST(ResultsCorpus, EveryFileGivesItsExpectedValues) {
  SKIP_WITHOUT_CORPUS();
  const fs::path folder = Corpus() / "results";
  const Manifest manifest = Manifest::parse(Must(ReadFile(folder / "MANIFEST.json")));
  ASSERT_GT(manifest["files"].size(), 50);
  for (const Manifest& sample : manifest["files"]) {
    const std::string file = sample["file"], preset = PresetOfSample(sample["format"]);
    SCOPED_TRACE(file);
    const MetricSet read =
        ReadWith("presets: " + preset, {Bytes(""), {{file, Bytes(Must(ReadFile(folder / file)))}}});
    EXPECT_EQ(read.problems.empty(), !sample["expected"].empty()) << ProblemsOf(read);
    for (const Manifest& expected : sample["expected"]) {
      SCOPED_TRACE(expected.dump());
      ExpectValue(read, OurPlace(sample, expected), expected);
    }
    std::set<std::string> benchmarks;
    for (const MetricValue& metric : read.metrics) benchmarks.insert(BenchmarkOf(metric.labels));
    benchmarks.erase("all sizes");
    for (const char* count : {"states", "tables", "distinct_sizes", "models", "benchmarks"}) {
      if (!sample["counts"].contains(count)) continue;
      EXPECT_EQ(benchmarks.size(),
                sample["counts"][count].get<int>() + sample["counts"].value("error_rows", 0))
          << count;
      break;
    }
  }
}

}  // namespace
}  // namespace benchlane::metrics
