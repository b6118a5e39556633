#include <random>

#include "lib/metrics/load/counters.h"
#include "lib/metrics/load/next_point.h"
#include "lib/metrics/load/slo.h"
#include "lib/metrics/load/sweep.h"
#include "tests/lib/metrics/reading.h"

namespace benchlane::metrics {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

v1::Load LoadOfJob(const std::string& yaml) { return LoadOf(JobSpec("presets: vllm\n" + yaml)); }

std::vector<LoadPoint> VisitAll(const v1::Load& load, const std::function<double(int)>& ttft_at) {
  std::vector<LoadPoint> visits;
  while (const std::optional<Labels> labels = NextPoint(load, visits)) {
    const double level = LevelOf(load, *labels);
    visits.push_back({*labels,
                      {{"ttft_p99", {ttft_at(static_cast<int>(level)), "ms"}},
                       {"output_throughput", {std::min(level, 8.0), "tokens/s"}}}});
    if (visits.size() > 1000) break;
  }
  return visits;
}

std::vector<LoadPoint> LastVisits(const std::vector<LoadPoint>& visits) {
  std::map<Labels, LoadPoint> last;
  for (const LoadPoint& visit : visits) last[visit.labels] = visit;
  std::vector<LoadPoint> curve;
  curve.reserve(last.size());
  for (const auto& [labels, point] : last) curve.push_back(point);
  return curve;
}

constexpr char kSearchJob[] = "load: {c: {search: [1, 512]}}\nslo: {ttft_p99: 1s}";

TEST(LoadSearch, EndsWithinFivePercentOfEveryEdge) {
  const v1::Load load = LoadOfJob(kSearchJob);
  for (int truth = 0; truth <= 520; ++truth) {
    const auto visits = VisitAll(load, [&](int level) { return level <= truth ? 1000 : 1001; });
    const std::vector<LoadPoint> curve = LastVisits(visits);
    const SloEdge edge = FindSloEdge(load, curve);
    const double found = edge.met == nullptr ? 0 : LevelOf(load, edge.met->labels);
    EXPECT_LE(found, truth);
    EXPECT_GE(found * 1.05, std::min(truth, 512));
    EXPECT_LE(visits.size(), 17);
  }
}

TEST(LoadSearch, InNoiseBothSidesOfItsEdgeWereSeenTwice) {
  const v1::Load load = LoadOfJob(kSearchJob);
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const auto visits = VisitAll(load, [&](int level) {
      return level * 10 * std::lognormal_distribution(0.0, 0.5)(random);
    });
    ASSERT_LT(visits.size(), 1000);
    const std::vector<LoadPoint> curve = LastVisits(visits);
    const SloEdge edge = FindSloEdge(load, curve);
    for (const LoadPoint* side : {edge.met, edge.missed}) {
      if (side == nullptr) continue;
      EXPECT_GE(std::ranges::count_if(visits,
                                      [&](const LoadPoint& visit) {
                                        return visit.labels == side->labels &&
                                               WhySloMissed(load, visit).empty() ==
                                                   (side == edge.met);
                                      }),
                2);
    }
  }
}

TEST(LoadSweep, EachCurveRisesUntilItSaturates) {
  const v1::Load load =
      LoadOfJob("load: {concurrency: [32, 4, 16, 8], len: [a, b]}\nsaturation: 5%");
  std::vector<std::string> names;
  for (const LoadPoint& visit : VisitAll(load, [](int) { return 1; }))
    names.push_back(NameOf(visit.labels));
  EXPECT_THAT(names,
              ElementsAre("concurrency=4 len=a", "concurrency=8 len=a", "concurrency=16 len=a",
                          "concurrency=4 len=b", "concurrency=8 len=b", "concurrency=16 len=b"));
}

TEST(LoadSweep, AClientOfOnesOwnFailsAPointByItsFailedRequests) {
  const v1::CaseSpec spec = JobSpec("load: {n: [1]}\nmetrics: {speed: {better: higher}}");
  const std::vector<v1::MetricRule> rules(spec.metrics().begin(), spec.metrics().end());
  const auto read = [&](const std::string& json, double allowed) {
    return Must(ReadPoint({rules, {}, LoadOf(spec)}, {{"n", "1"}},
                          {.log = Bytes(""),
                           .files = {{"metrics.json", Bytes(json)}},
                           .allow_failures = allowed}))
        .point.failure;
  };
  const std::string two = R"({"speed": 9, "failed_requests": 2, "completed_requests": 98})";
  EXPECT_EQ(read(two, 0), "failed: 2 of 100 requests failed");
  EXPECT_EQ(read(two, 0.019), "failed: 2 of 100 requests failed");
  EXPECT_EQ(read(two, 0.02), "");
  EXPECT_EQ(read(R"({"failed_requests": 5, "completed_requests": 0})", 0.5),
            "failed: 5 of 5 requests failed");
  EXPECT_EQ(read(R"({"speed": 0, "completed_requests": 0})", 0),
            "failed: no request was completed");
  EXPECT_THAT(read(R"({"speed": 9, "failed_requests": 2})", 0.5),
              HasSubstr("no completed_requests"));
}

TEST(LoadSweep, TheLevelIsTheAxisThatRises) {
  EXPECT_EQ(LevelAxis(LoadOfJob("load: {concurrency: [1, 4], request_rate: [inf]}")).name(),
            "concurrency");
  EXPECT_EQ(LevelAxis(LoadOfJob("load: {concurrency: [4], len: [1, 2]}")).name(), "concurrency");
}

TEST(Counters, SumTheSeriesOfTheWholeNameThatHaveTheLabels) {
  const std::string page =
      "# TYPE n_total counter\r\n"
      "n_total{code=\"200\",path=\"/a} 9\\\"\",} 1.5e1 1700000000000\r\n"
      "n_total{code=\"500\"} 2\n"
      "n_total_created{code=\"200\"} 1.7e9\n"
      "plain 4\n";
  EXPECT_EQ(SumOfCounter(page, "n_total"), 17);
  EXPECT_EQ(SumOfCounter(page, "n_total{code=\"200\"}"), 15);
  EXPECT_EQ(SumOfCounter(page, "n_total{code=\"429\"}"), 0);
  EXPECT_EQ(SumOfCounter(page, "n_total{kode=\"200\"}"), std::nullopt);
  EXPECT_EQ(SumOfCounter(page, "plain"), 4);
  EXPECT_EQ(SumOfCounter(page, "n"), std::nullopt);
  EXPECT_EQ(SumOfCounter(page, ""), std::nullopt);
}

TEST(LoadKeys, WhatCannotBeMeantIsRefused) {
  const std::string served = "service: {run: x, ready: /up}\n",
                    loaded = "presets: vllm\nload: {c: [1, 2]}\n";
  for (const auto& [yaml, words] : std::vector<std::pair<std::string, std::string>>{
           {"service: {run: x}", R"(needs "run", its command, and "ready")"},
           {"service: {run: x, ready: 'http://localhost:8000/up'}", "give only its path"},
           {loaded + "service: {run: 'x $c', ready: /up}", R"(move its axis to "matrix")"},
           {loaded + "env: {N: -n $c}\nservice: {run: 'x $N', ready: /up}", R"(can use "N")"},
           {loaded + "timeout: ${c}s", "holds for every load"},
           {loaded + "params: {c: 1}", "both a parameter and an axis"},
           {loaded + "slo: {ttft_p99: 500}", "ambiguous; write 500ms or 500s"},
           {loaded + "slo: {ttft_p99: 5MB}", "cannot be converted"},
           {loaded + "slo: {ttft_p99: '0,5s'}", "give a limit such as"},
           {loaded + "slo: {latency: 5s}", "which is no metric"},
           {"presets: vllm\nslo: {ttft_p99: 1s}", R"(needs a "load")"},
           {"presets: vllm\nload: {c: [low, high]}\nsaturation: 5%", "different numbers above 0"},
           {"load: {c: {search: [1, 9]}}", "nothing to look for"},
           {"load: {c: {search: [9, 1]}}", "a whole number from 10"},
           {"load: {c: [1, 1]}", "or one twice"},
           {"load: {c: [$n]}\nvariants: {a: {n: 1}, b: {n: 2}}", "shared by all variants"},
           {served + "on_timeout: succeed", "is not whole"},
           {served + "variants: {a: {}, b: {}}\ncompare: {method: duet}", "a duet would pause"},
           {"metrics: {n: {counter: n_total}}", R"(has no "service")"},
           {served + "metrics: {n: {counter: 'rate(n[5m])'}}", "give a name such as"}}) {
    v1::JobDefinition definition;
    definition.add_files()->set_text("run: x\n" + yaml);
    const auto expanded =
        spec::ExpandJob(definition, [](const v1::CaseSpec&) { return absl::OkStatus(); });
    EXPECT_THAT(std::string(expanded.status().message()), HasSubstr(words)) << yaml;
  }
}

}  // namespace
}  // namespace benchlane::metrics
