#include "lib/import/speed_file.h"

#include "tests/support/testing.h"

namespace benchlane::importing {
namespace {

std::string SpeedJson(const std::string& ips, const std::string& loss) {
  return absl::StrCat(
      R"({"model_commit": null, "model_name": "det_db_bs8_fp16_DP2-MP4", )",
      R"("batch_size": 8, "fp_item": "fp16", "run_mode": "Collective", )",
      R"("convergence_value": )", loss, R"(, "ips": )", ips,
      R"(, "speed_unit": "images/s", "device_num": "N4C32", "frame_commit": "4f2a"})");
}

TEST(SpeedFile, GivesTheSeriesThatTipcContinues) {
  Batch batch({});
  EXPECT_TRUE(Must(AddSpeedFile("index/PaddleOCR_det_db_bs8_fp16_DP2-MP4_N4C32_d2sT_speed",
                                SpeedJson("431.5", R"("1.25")"), 7000, batch)));
  ASSERT_EQ(batch.series().size(), 2);
  EXPECT_EQ(batch.series()[0].metric(), "loss");
  EXPECT_EQ(batch.series()[0].points(0).value(), 1.25);
  const v1::Series& ips = batch.series()[1];
  std::string params;
  for (const v1::Param& param : ips.params()) params += param.name() + "=" + param.value() + " ";
  EXPECT_EQ(params,
            "model_name=det_db model_type=dynamicTostatic batch_size=8 fp_item=fp16 "
            "run_mode=DP2-MP4 device_num=N4C32 ");
  EXPECT_EQ(ips.name(), "PaddleOCR");
  EXPECT_EQ(ips.devices(), 32);
  EXPECT_EQ(ips.unit(), "samples/s");
  EXPECT_EQ(ips.points(0).value(), 431.5);
  EXPECT_EQ(ips.points(0).commit(), "4f2a");
}

TEST(SpeedFile, TheZerosOfAFailedRunAreNoPoints) {
  Batch batch({});
  for (const char* ips : {"0", "0.0", "NaN"}) {
    EXPECT_FALSE(Must(AddSpeedFile("a_speed", SpeedJson(ips, R"("9.1")"), 1, batch)));
  }
  EXPECT_TRUE(batch.series().empty());
  EXPECT_TRUE(Must(AddSpeedFile("a_speed", SpeedJson("5", "0"), 1, batch)));
  EXPECT_EQ(batch.series().size(), 1);
  for (const char* text : {"", "[]", R"({"ips": 3)", R"({"ips": 3})"}) {
    EXPECT_THAT(ErrorOf(AddSpeedFile("a_speed", text, 1, batch)), testing::HasSubstr("speed file"));
  }
}

TEST(SpeedFile, TakesItsDateFromTheInnermostFolderThatHasOne) {
  const auto date = [](const char* path) {
    const std::optional<int64_t> ms = DateInPath(path, absl::UTCTimeZone());
    return ms ? absl::FormatTime("%F %R", absl::FromUnixMillis(*ms), absl::UTCTimeZone()) : "";
  };
  EXPECT_EQ(date("/backup-2025-01-01/2024-03-17/index/a_speed"), "2024-03-17 12:00");
  EXPECT_EQ(date("logs_20240317_0230/a_speed"), "2024-03-17 02:30");
  EXPECT_EQ(date("2024/03/17/a_speed"), "2024-03-17 12:00");
  EXPECT_EQ(date("build20240317/20241399/202403175/m_20240101_speed"), "");
}

}  // namespace
}  // namespace benchlane::importing
