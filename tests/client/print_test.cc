#include "client/print/labels.h"
#include "client/print/progress.h"
#include "client/print/result_table.h"
#include "tests/support/testing.h"

namespace benchlane::client {
namespace {

using testing::ElementsAre;

v1::Result MakeResult(const std::string& model, const std::string& device, double value) {
  v1::Result result;
  result.set_job_id(1);
  result.set_name("sweep");
  for (const auto& [name, text] :
       {std::pair<std::string, std::string>("model", model), {"lr", "1e-3"}}) {
    v1::Param& param = *result.add_params();
    param.set_name(name);
    param.set_value(text);
  }
  result.set_metric("ips");
  result.set_value(value);
  result.set_n(1);
  result.set_device_model(device);
  result.set_devices(1);
  return result;
}

TEST(RenderResults, PutsWhatAllRowsShareInTheCaption) {
  EXPECT_EQ(
      RenderResults({MakeResult("a", "A100", 1.5), MakeResult("b", "A100", 20)}, Format::kTable),
      "sweep, job 1; lr=1e-3; on 1 x A100\n"
      "model  metric  value  n\n"
      "a      ips     1.500  1\n"
      "b      ips        20  1\n");
}

TEST(RenderResults, NeverSetsTwoDevicesFiguresSideBySideUnnamed) {
  EXPECT_EQ(RenderResults({MakeResult("a", "A100", 1), MakeResult("a", "H100", 2)}, Format::kTable),
            "sweep, job 1; model=a lr=1e-3\n"
            "metric  value  n  device\n"
            "ips         1  1  1 x A100\n"
            "ips         2  1  1 x H100\n");
}

TEST(Pace, GoesByFinishedRunsAndLeavesStagesOut) {
  Pace pace;
  v1::JobProgress progress;
  progress.mutable_job()->set_cases(4);
  progress.mutable_job()->set_started_at_ms(1000);
  progress.set_now_ms(31'000);
  progress.add_running()->set_runs_planned(2);
  EXPECT_EQ(pace.TimeLeft(progress, absl::ZeroDuration()), std::nullopt);

  progress.mutable_job()->set_cases_succeeded(1);
  progress.mutable_running(0)->set_runs_done(2);
  EXPECT_EQ(pace.TimeLeft(progress, absl::Seconds(10)), absl::Seconds(20));

  progress.mutable_running(0)->set_stage("build");
  pace.Note(progress);
  progress.mutable_running(0)->clear_stage();
  progress.set_now_ms(3'600'000);
  pace.Note(progress);
  progress.mutable_job()->set_cases_succeeded(2);
  progress.set_now_ms(3'605'000);
  EXPECT_EQ(pace.TimeLeft(progress, absl::ZeroDuration()), absl::Seconds(5));
}

TEST(LastLines, ShowsWhatATerminalWouldHaveLeft) {
  EXPECT_THAT(LastLines("old\n 10%\r 99%\r\n\n\x1b[31mError\x1b[0m: \xff\n", 2),
              ElementsAre(" 99%", "Error: ?"));
}

}  // namespace
}  // namespace benchlane::client
