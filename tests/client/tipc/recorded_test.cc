// What upstream's own scripts did with real configs.

#include <set>

#include "absl/strings/match.h"
#include "client/tipc/formats.h"
#include "lib/metrics/lines.h"
#include "lib/metrics/metrics.h"
#include "tests/client/tipc/translating.h"

namespace benchlane::tipc {
namespace {

using testing::HasSubstr;
using testing::Not;

Json Recordings() { return Json::parse(Must(ReadFile(Corpus() / "tipc/expected.json"))); }

Call CallOf(const Json& config, const Json& recorded) {
  const std::string repository = config["dialect"];
  return {
      .config = Must(ReadFile(Corpus() / "tipc" / config["file"].get<std::string>())),
      .params = recorded.value("params", ""),
      .folder = "/src/" + repository + (repository == "PaddleNLP" ? "/tests" : ""),
      .timer_only = recorded.value("input_env", Json::object()).value("PROFILING_TIMER_ONLY", "")};
}

std::vector<Json> CallsOfKind(const Json& recorded, const Call& call, const std::string& kind) {
  std::vector<Json> calls;
  for (const Json& each : recorded["calls"]) {
    if (each["kind"] != kind) continue;
    calls.push_back(Json::parse(absl::StrReplaceAll(each.dump(), {{"<CWD>", call.folder}})));
  }
  return calls;
}

// Less what benchlane gives every run.
nlohmann::json OwnVariables(const Json& run) {
  nlohmann::json variables = nlohmann::json::object();
  for (const auto& variable : run["env"].items()) {
    const std::string& name = variable.key();
    if (absl::StartsWith(name, "BENCHLANE_") || name == "variant") continue;
    if (!run["params"].contains(name)) variables[name] = variable.value();
  }
  return variables;
}

void ExpectSameRuns(const Json& runs, const std::vector<Json>& calls) {
  ASSERT_EQ(runs.size(), calls.size());
  for (size_t i = 0; i < calls.size(); ++i) {
    EXPECT_EQ(runs[i]["argv"], calls[i]["argv"]);
    EXPECT_EQ(OwnVariables(runs[i]), nlohmann::json(calls[i]["env"]));
  }
}

void ExpectSameAnalysis(const Outcome& out, size_t index, const Words& argv) {
  std::map<std::string, std::string> given;
  for (size_t i = 2; i + 1 < argv.size(); i += 2) given[argv[i]] = argv[i + 1];
  const Json speed =
      Json::parse(SpeedFile(*out.repository.dialect, out.benchmark.config.block.model(),
                            out.benchmark.measurements.at(index).point, {}));
  for (const std::string key :
       {"model_name", "run_mode", "fp_item", "device_num", "speed_unit", "convergence_key"}) {
    EXPECT_EQ(speed[key], given["--" + key]);
  }
  EXPECT_EQ(speed["batch_size"].dump(), given["--base_batch_size"]);
  EXPECT_EQ(absl::StrCat(out.cases.at(index).metrics(0).skip()), given["--skip_steps"]);
}

std::set<std::string> FilesOf(const Outcome& out) {
  std::set<std::string> files = {absl::StrCat(kStatusLogs, "/results.log")};
  for (const Measurement& each : out.benchmark.measurements) {
    const std::string stem =
        FileStem(out.repository, out.benchmark.config.block.model(), each.point);
    files.insert(absl::StrCat(kTrainLogs, "/", stem, "log"));
    files.insert(absl::StrCat(kSpeedFiles, "/", stem, "speed"));
    if (each.profile_argv.empty()) continue;
    files.insert(absl::StrCat(kProfilingLogs, "/", stem, "profiling"));
  }
  return files;
}

// Gives `check` each recorded case that has this bug, or none for "". Returns how many.
int ForEachRecorded(const std::string& bug,
                    const std::function<void(const Call&, const Json&)>& check) {
  int count = 0;
  const Json all = Recordings();
  for (const Json& config : all["configs"]) {
    for (const Json& recorded : config["cases"]) {
      const Json& bugs = recorded["upstream_bugs"];
      const auto has = [&](const std::string& id) {
        return std::ranges::count(bugs, Json(id)) > 0;
      };
      // A case with no to_static entry is refused before its other bugs could show.
      if (bug.empty() ? !bugs.empty() : !has(bug) || (bug != "B5" && has("B5"))) continue;
      SCOPED_TRACE(config["file"].dump() + " " + recorded["params"].dump());
      check(CallOf(config, recorded), recorded);
      ++count;
    }
  }
  return count;
}

void ExpectAsRecorded(const Call& call, const Json& recorded) {
  Outcome out = Must(Translate(call));
  ExpectSameRuns(out.runs["measure"], CallsOfKind(recorded, call, "train"));
  ExpectSameRuns(out.runs["profile"], CallsOfKind(recorded, call, "profile"));
  const std::vector<Json> analyses = CallsOfKind(recorded, call, "analysis");
  for (size_t i = 0; i < analyses.size(); ++i) ExpectSameAnalysis(out, i, analyses[i]["argv"]);
  EXPECT_EQ(FilesOf(out), recorded["files"].get<std::set<std::string>>());
  const Json line = recorded.value("dataset_yml_line10", Json());
  ASSERT_EQ(out.runs.contains("prepare"), !line.is_null());
  if (line.is_null()) return;
  EXPECT_THAT(out.Command(0, "prepare"), HasSubstr("'10s/.*/" + line.get<std::string>() + "/'"));
}

TEST(Recorded, EveryCaseWithoutABugIsReproduced) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_EQ(ForEachRecorded("", ExpectAsRecorded), 40);
}

void ExpectSameSpeed(const std::string& log, const Json& want) {
  const Outcome out =
      Must(Translate({.config = Toy(),
                      .params = "dynamic_bs8_fp32_DP_" + want["device_num"].get<std::string>(),
                      .with = "metrics: {ips: {skip: " + want["skip_steps"].dump() + "}}"}));
  const Point& point = out.benchmark.measurements[0].point;
  const metrics::MetricSet reading = Must(
      metrics::ReadMetrics({out.cases[0].metrics(0)},
                           {[&](const ByteSink& sink) { return sink(log); }, {}, point.cards}));
  ASSERT_EQ(reading.problems.empty(), want["ips"] != 0);
  if (!reading.problems.empty()) return;
  Speed speed{.ips = reading.metrics.at(0).value};
  metrics::LineSplitter lines([&](const metrics::Line& line) {
    if (const auto loss = LossInLine(line.text)) speed.loss = loss;
  });
  lines.Add(log);
  lines.Finish();
  const Json file = Json::parse(SpeedFile(*out.repository.dialect, "toy", point, speed));
  EXPECT_EQ(file["ips"], want["ips"]);
  EXPECT_EQ(file["convergence_value"], want["convergence_value"]);
}

TEST(Recorded, RealLogsGiveUpstreamsSpeedToTheLastDigit) {
  SKIP_WITHOUT_CORPUS();
  const Json all = Json::parse(Must(ReadFile(Corpus() / "logs/expected.json")));
  int count = 0;
  for (const Json& log : all["logs"]) {
    if (log["format"] != "paddle") continue;
    for (const Json& want : log["expected"]["analysis"]) {
      SCOPED_TRACE(log["file"].dump() + want.dump());
      ExpectSameSpeed(Must(ReadFile(Corpus() / "logs" / log["file"].get<std::string>())), want);
      ++count;
    }
  }
  EXPECT_GE(count, 10);
}

TEST(Recorded, N4C32TakesFourNodesOfEightAndCountsThemOnce) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_GT(
      ForEachRecorded("B2",
                      [](const Call& call, const Json& recorded) {
                        const Outcome out = Must(Translate(call));
                        EXPECT_EQ(out.cases.at(0).resources().nodes(), 4);
                        EXPECT_EQ(out.cases.at(0).resources().devices(), 8);
                        if (recorded["upstream_bugs"].size() > 1) return;
                        const int epochs = out.benchmark.config.epochs;
                        const Words upstream = CallsOfKind(recorded, call, "train").at(0)["argv"];
                        EXPECT_EQ(absl::StrReplaceAll(out.Command(), {{"_nodes_4", ""}}),
                                  absl::StrReplaceAll(absl::StrJoin(upstream, " "),
                                                      {{"_nodes_1", ""},
                                                       {absl::StrCat("epoch_num=", epochs * 128),
                                                        absl::StrCat("epoch_num=", epochs * 32)}}));
                      }),
      0);
}

TEST(Recorded, TheMatrixTrainsFp16AsFp16) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_GT(ForEachRecorded("B3",
                            [](const Call& call, const Json&) {
                              const Outcome out = Must(Translate(call));
                              const Json& last = out.runs.at("measure").back();
                              EXPECT_EQ(last["params"]["fp_item"], "fp16");
                              EXPECT_THAT(last["argv"].get<Words>(),
                                          testing::Contains("Global.use_amp=True"));
                            }),
            0);
}

TEST(Recorded, EveryFileOfTheMatrixKeepsTheModelsName) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_GT(
      ForEachRecorded("B4",
                      [](const Call& call, const Json& recorded) {
                        const Outcome out = Must(Translate(call));
                        std::set<std::string> files = FilesOf(out);
                        files.erase("benchmark_log/results.log");
                        EXPECT_EQ(files.size(), 2 * CallsOfKind(recorded, call, "train").size());
                        EXPECT_THAT(files, testing::Each(HasSubstr(
                                               "_" + out.benchmark.config.block.model() + "_bs")));
                      }),
      0);
}

TEST(Recorded, AMissingToStaticEntryAndBadParamsAreRefused) {
  SKIP_WITHOUT_CORPUS();
  for (const auto& [bug, message] : {std::pair("B5", "no to_static entry"), {"B7", "PARAMS \""}}) {
    const auto says_it = HasSubstr(message);
    EXPECT_GT(
        ForEachRecorded(bug, [&](const Call& call,
                                 const Json&) { EXPECT_THAT(ErrorOf(Translate(call)), says_it); }),
        0);
  }
}

TEST(Recorded, SixteenCardsOnANodeAreLaunched) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_GT(ForEachRecorded(
                "B6",
                [](const Call& call, const Json&) {
                  EXPECT_THAT(Must(Translate(call)).Command(),
                              HasSubstr("launch --gpus=0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15 "));
                }),
            0);
}

TEST(Recorded, ClasRunsItsMatrixToStatic) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_GT(ForEachRecorded("B10",
                            [](const Call& call, const Json&) {
                              const Outcome out = Must(Translate(call));
                              ASSERT_EQ(out.cases.size(), 2);
                              for (int i : {0, 1})
                                EXPECT_THAT(out.Command(i),
                                            HasSubstr(" -o Global.to_static=True "));
                            }),
            0);
}

TEST(Recorded, AmpMeansMixedPrecisionInSegAndNlp) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_GT(ForEachRecorded("B11",
                            [](const Call& call, const Json&) {
                              const std::string command = Must(Translate(call)).Command();
                              EXPECT_THAT(command, Not(HasSubstr("Global.")));
                              EXPECT_THAT(
                                  command,
                                  HasSubstr(absl::StrContains(call.folder, "Seg")
                                                ? "--precision=fp16 --batch_size=32 --amp_level=O1"
                                                : "--use_amp=True"));
                            }),
            0);
}

TEST(Recorded, TheConfigThatLacksALineIsRefused) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_THAT(
      ErrorOf(Translate(CallOf(Recordings()["other_configs"][0], Json::object()))),
      HasSubstr("config.txt:58: a line is missing or the lines are shifted: \"num_workers:\""));
}

TEST(Recorded, Dy2staticTrainsAsUpstreamDoes) {
  SKIP_WITHOUT_CORPUS();
  const Json config = Recordings()["other_configs"][1];
  Call call = CallOf(config, Json::object());
  call.dy2static = true;
  const Outcome out = Must(Translate(call));
  const Json& expected = config["expected"];
  ASSERT_EQ(out.runs.at("measure").size(), 2);
  for (const Json& run : out.runs.at("measure")) {
    const Words argv = run["argv"];
    EXPECT_EQ(argv.front(), expected["interpreter"]);
    EXPECT_EQ(Json(Words(std::ranges::find(argv, "--benchmark") + 1, argv.end())),
              expected["argv_after_line16"][run["variant"].get<std::string>()]);
    EXPECT_EQ(OwnVariables(run), nlohmann::json(expected["env"]));
    EXPECT_EQ(run["params"]["block"], expected["blocks"][0]);
  }
  EXPECT_THAT(out.Command(0, "prepare"), HasSubstr("random_seed: 1234"));
}

}  // namespace
}  // namespace benchlane::tipc
