// The presets on real logs, against the figures that the corpus's expected.json gives.

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/lib/metrics/reading.h"

namespace benchlane::metrics {
namespace {

using Json = nlohmann::json;

// The expected figures of each log of that format, by file name.
std::map<std::string, Json> CorpusLogs(const std::string& format) {
  const Json all = Json::parse(Must(ReadFile(Corpus() / "logs/expected.json")));
  std::map<std::string, Json> logs;
  for (const Json& log : all.at("logs")) {
    if (log.at("format") == format) logs[log.at("file")] = log.at("expected");
  }
  EXPECT_FALSE(logs.empty());
  return logs;
}

ByteSource CorpusLog(const std::string& name) {
  return [name](const ByteSink& sink) { return ReadChunks(Corpus() / "logs" / name, sink); };
}

MetricSet ReadCorpusLog(const std::string& preset, const std::string& name) {
  MetricSet reading = Must(ReadMetrics(Must(spec::ReadPresets({preset})).rules, {CorpusLog(name)}));
  EXPECT_EQ(ProblemsOf(reading), "") << name;
  return reading;
}

TEST(Corpus, PaddleGivesPaddlesOwnFigures) {
  SKIP_WITHOUT_CORPUS();
  for (const auto& [name, expected] : CorpusLogs("paddle")) {
    for (const Json& want : expected.at("analysis")) {
      SCOPED_TRACE(name + " " + want.dump());
      const std::string cards = want.at("device_num");
      const MetricSet reading = Must(ReadMetrics(
          JobRules("presets: paddle\nmetrics: {ips: {skip: " + want.at("skip_steps").dump() + "}}"),
          {CorpusLog(name), {}, std::stoi(cards.substr(cards.find('C') + 1))}));
      const auto values = ValuesOf(reading);
      EXPECT_EQ(values.at("loss"), std::stod(want.at("convergence_value").get<std::string>()));
      EXPECT_THAT(reading.notes, testing::IsEmpty());
      if (want.at("ips") == 0) {
        EXPECT_FALSE(values.contains("ips"));
        EXPECT_THAT(ProblemsOf(reading), testing::HasSubstr("found " + want.at("records").dump()));
        continue;
      }
      EXPECT_EQ(ProblemsOf(reading), "");
      EXPECT_NEAR(values.at("ips"), want.at("ips").get<double>(), 0.000501);
      EXPECT_EQ(StepsOf(reading, "ips").size(), want.at("records").get<size_t>());
      if (expected.contains("extract_loss")) {
        EXPECT_EQ(Json(StepsOf(reading, "loss")), expected.at("extract_loss").at("values"));
      }
    }
  }
}

TEST(Corpus, MindsporeGivesStepTimesAndTheLastLoss) {
  SKIP_WITHOUT_CORPUS();
  for (const auto& [name, want] : CorpusLogs("mindspore_epoch")) {
    const MetricSet reading = ReadCorpusLog("mindspore", name);
    ASSERT_EQ(StepsOf(reading, "step_time").size(), want.at("epochs").get<size_t>());
    EXPECT_NEAR(ValuesOf(reading).at("step_time"),
                want.at("per_step_ms_mean_without_first").get<double>(), 1e-6);
    EXPECT_EQ(StepsOf(reading, "epoch_time").back(), want.at("epoch_time_ms_last").get<double>());
    EXPECT_EQ(ValuesOf(reading).at("loss"), want.at("last_loss").get<double>());
  }
}

TEST(Corpus, TheFrameworksOwnOutputGivesItsValues) {
  SKIP_WITHOUT_CORPUS();
  const Json all = Json::parse(Must(ReadFile(Corpus() / "frameworks/expected.json")));
  const auto read = [](const std::string& keys, const std::string& name) {
    const MetricSet reading =
        Must(ReadMetrics(JobRules(keys), {CorpusLog("../frameworks/" + name)}));
    EXPECT_EQ(ProblemsOf(reading), "") << name;
    return ValuesOf(reading);
  };
  const auto check = [&](const std::string& preset, const std::string& name, const Json& want) {
    const auto values = read("presets: " + preset, name);
    for (const auto& [metric, value] : want.items()) {
      ASSERT_TRUE(values.contains(metric)) << name << " " << metric;
      EXPECT_NEAR(values.at(metric), value.get<double>(), 1e-9) << name << " " << metric;
    }
  };
  for (const char* name : {"mindspore-train.log", "mindspore-fit-eval.log", "msrun-worker_0.log",
                           "msrun-worker_1.log", "msrun-joined.log"}) {
    check("mindspore", name, all.at(name));
  }
  check("torchbench", "torchbench-cpu.log", all.at("torchbench-cpu.log"));
  const Json& compile = all.at("mindspore-compile.log");
  Json phases = compile.at("phases");
  for (const char* key : {"total_time", "frontend_time"}) phases[key] = compile.at(key);
  check("mindspore-compile", "mindspore-compile.log", phases);
  for (const char* name : {"paddleclas-cpu.log", "paddleocr-cpu.log"}) {
    const Json& want = all.at(name);
    const auto values =
        read("presets: paddle\nmetrics: {ips: {skip: " + want.at("skip").dump() + "}}", name);
    EXPECT_NEAR(values.at("ips"), want.at("ips").get<double>(), 1e-6);
    EXPECT_THAT(values.at("loss"),
                testing::NanSensitiveDoubleEq(std::stod(want.at("last_loss").get<std::string>())));
  }
}

TEST(Corpus, MindsporeCompileGivesOnlyWhatTheLogHolds) {
  SKIP_WITHOUT_CORPUS();
  for (const auto& [name, want] : CorpusLogs("mindspore_compile")) {
    if (want.contains("top_level_phases_s")) {
      Json figures = want.at("top_level_phases_s");
      figures["total_time"] = want.at("total_time_s").at(0);
      EXPECT_EQ(Json(ValuesOf(ReadCorpusLog("mindspore-compile", name))), figures);
      continue;
    }
    for (const std::string file : {"bert1.log", "bert2.log", "bert3.log"}) {
      const MetricSet reading =
          ReadCorpusLog("mindspore-compile", fs::path(name).parent_path() / file);
      EXPECT_DOUBLE_EQ(ValuesOf(reading).at("frontend_time"),
                       want.at("data_json_entry").at(file).get<double>());
    }
  }
}

TEST(Corpus, TorchbenchGivesEveryLabelledFigure) {
  SKIP_WITHOUT_CORPUS();
  const std::map<std::string, std::string> metric_of = {
      {"GPU Time per batch", "gpu_time_per_batch"},
      {"CPU Wall Time per batch", "cpu_wall_time_per_batch"},
      {"CPU Wall Time", "cpu_wall_time"},
      {"Time to first batch", "time_to_first_batch"},
      {"GPU 0 Peak Memory", "gpu_peak_memory"},
      {"CPU Peak Memory", "cpu_peak_memory"},
      {"PT2 Compilation time", "pt2_compilation_time"},
      {"Model Flops", "model_flops"}};
  for (const auto& [name, want] : CorpusLogs("torchbench")) {
    std::map<std::string, double> figures;
    for (const auto& item : want.at("metrics").items()) {
      figures[metric_of.at(item.key())] = item.value().at("value");
    }
    EXPECT_EQ(ValuesOf(ReadCorpusLog("torchbench", name)), figures);
  }
}

TEST(Corpus, MlperfGivesTheScore) {
  SKIP_WITHOUT_CORPUS();
  for (const auto& [name, want] : CorpusLogs("mllog")) {
    const auto values = ValuesOf(ReadCorpusLog("mlperf", name));
    EXPECT_DOUBLE_EQ(values.at("time_to_train"),
                     want.at("run_stop_minus_run_start_ms").get<double>() / 1000);
    EXPECT_EQ(values.at(want.at("last_eval").at(0)), want.at("last_eval").at(1).get<double>());
    EXPECT_EQ(values.at("global_batch_size"), want.at("global_batch_size").get<double>());
  }
}

TEST(Corpus, HuggingfaceKeepsEverySummaryAndReportsTheLast) {
  SKIP_WITHOUT_CORPUS();
  for (const auto& [name, want] : CorpusLogs("hf_trainer")) {
    const MetricSet reading = ReadCorpusLog("huggingface", name);
    EXPECT_EQ(Json(StepsOf(reading, "loss")), want.at("step_losses"));
    for (const char* metric :
         {"train_runtime", "train_samples_per_second", "train_steps_per_second", "train_loss"}) {
      std::vector<double> steps;
      for (const Json& summary : want.at("summaries")) steps.push_back(summary.at(metric));
      EXPECT_EQ(StepsOf(reading, metric), steps);
      EXPECT_EQ(ValuesOf(reading).at(metric), steps.back());
    }
  }
}

TEST(Corpus, MegatronKeepsEveryIteration) {
  SKIP_WITHOUT_CORPUS();
  for (const auto& [name, want] : CorpusLogs("megatron")) {
    const MetricSet reading = ReadCorpusLog("megatron", name);
    EXPECT_EQ(Json(StepsOf(reading, "iteration_time")), want.at("iteration_ms"));
    EXPECT_EQ(Json(StepsOf(reading, "loss")), want.at("lm_loss"));
    EXPECT_EQ(Json(StepsOf(reading, "samples_per_second")), want.at("samples_per_second"));
    EXPECT_EQ(Json(StepsOf(reading, "tflops")), want.at("tflops"));
  }
}

}  // namespace
}  // namespace benchlane::metrics
