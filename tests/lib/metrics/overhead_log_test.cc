#include "lib/metrics/overhead_log.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/lib/metrics/reading.h"

namespace benchlane::metrics {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string WallTimes(int count, double ms, const std::string& label = "CPU Total Wall Time:") {
  std::string text;
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(&text, "GPU Time:   1.000 milliseconds\n", label, "  ", ms, " milliseconds\n");
  }
  return text;
}

std::string ModelBlock(const std::string& model, const std::string& plain,
                       const std::string& dcgm) {
  return absl::StrCat("@A Name: start model tests\n@A Name: Run ", model, "\n", plain,
                      "@A Name: Run ", model, " with dcgm flops\n", dcgm,
                      "@A Name: end model tests\n");
}

OverheadLog ReadSweep(const std::string& log) { return Must(ReadOverheadLog(Bytes(log, 7))); }

std::string RowsOf(const OverheadLog& log) {
  return absl::StrJoin(log.rows, "; ", [](std::string* text, const OverheadRow& row) {
    absl::StrAppend(text, row.model, " ", row.plain_ms.value_or(-1), " ", row.dcgm_ms.value_or(-1));
  });
}

TEST(Overhead, GivesEachSidesMeanInTheLogsOrder) {
  const OverheadLog log =
      ReadSweep(ModelBlock("vgg16", WallTimes(4, 10) + WallTimes(1, 15), WallTimes(5, 20)) +
                ModelBlock("alexnet", WallTimes(5, 1.5), WallTimes(5, 2.5)));
  EXPECT_EQ(RowsOf(log), "vgg16 11 20; alexnet 1.5 2.5");
  EXPECT_THAT(log.warnings, IsEmpty());
}

TEST(Overhead, NeverBorrowsFromAnotherSideOrModel) {
  const OverheadLog log =
      ReadSweep(ModelBlock("a", WallTimes(3, 10), WallTimes(5, 20)) +
                ModelBlock("b", "", WallTimes(5, 20)) + ModelBlock("c", WallTimes(5, 10), "") +
                WallTimes(1, 99) + "@A Name: Run c with fvcore\n" + WallTimes(1, 99));
  EXPECT_EQ(RowsOf(log), "a 10 20; b -1 20; c 10 -1");
  EXPECT_THAT(log.warnings,
              ElementsAre("a without DCGM has 3 results, not 5; the mean is of what it has",
                          "b without DCGM has no result", "c with DCGM has no result",
                          HasSubstr("ignored 2 times under no model's marker")));
}

TEST(Overhead, FindsAMarkerAfterAnUnfinishedLine) {
  const OverheadLog log =
      ReadSweep(ModelBlock("a", WallTimes(5, 10) + "user@host: 50%|", WallTimes(5, 20)));
  EXPECT_EQ(RowsOf(log), "a 10 20");
}

TEST(Overhead, ReadsLaterLabelsButNeverMixesThem) {
  const std::string per_batch = WallTimes(5, 2, "CPU Wall Time per batch:");
  const std::string both = per_batch + WallTimes(5, 200, "CPU Wall Time:");
  const OverheadLog log = ReadSweep(ModelBlock("a", both, both) + ModelBlock("b", both, per_batch) +
                                    ModelBlock("c", WallTimes(5, 10), per_batch));
  EXPECT_EQ(RowsOf(log), "a 200 200; b 2 2; c 10 -1");
  EXPECT_THAT(log.warnings, ElementsAre("b's times are per batch",
                                        HasSubstr("c with DCGM has no result under the other")));
}

TEST(Overhead, UsesTheShellsTimesOnlyInALogWithNoOthers) {
  const std::string real = "\nreal\t1m2.500s\nuser\t0m9.000s\n";
  const std::string crash = "Traceback (most recent call last):\nreal\t0m0.100s\n";
  const std::string shell = ModelBlock("a", crash + real, "real 0m3,050s\n");
  EXPECT_EQ(RowsOf(ReadSweep(shell)), "a 62500 3050");
  EXPECT_THAT(ReadSweep(shell).warnings.back(), HasSubstr("whole processes"));
  EXPECT_EQ(RowsOf(ReadSweep(shell + ModelBlock("b", WallTimes(1, 10) + real, real))),
            "a -1 -1; b 10 -1");
}

TEST(Overhead, SurvivesColoursCarriageReturnsAndNuls) {
  const std::string log = std::string("\x1b[32m@\xff: Run a\x1b[0m\r\n") + '\0' +
                          "CPU Total Wall Time:" + '\0' + "\x1b[1m12.5\x1b[0m milliseconds\r\n";
  EXPECT_EQ(RowsOf(ReadSweep(log)), "a 12.5 -1");
}

TEST(Overhead, WarnsOfTimesThatItCannotRead) {
  const OverheadLog log = ReadSweep(ModelBlock(
      "a", "CPU Total Wall Time: nan milliseconds\nCPU Total Wall Time: 1\n" + WallTimes(5, 10),
      WallTimes(1, 0) + WallTimes(5, 20)));
  EXPECT_EQ(RowsOf(log), "a 10 20");
  EXPECT_THAT(log.warnings,
              ElementsAre("ignored 3 times that could not be read as milliseconds above 0, first "
                          "on line 3"));
}

TEST(Overhead, KeepsTwoSweepsOfAModelApart) {
  const OverheadLog log = ReadSweep(ModelBlock("a", WallTimes(5, 1), WallTimes(5, 2)) +
                                    ModelBlock("a", WallTimes(5, 3), WallTimes(5, 4)));
  EXPECT_EQ(RowsOf(log), "a 1 2; a 3 4");
  EXPECT_THAT(log.warnings, ElementsAre(HasSubstr("a was run again")));
}

TEST(Overhead, RefusesALogWithNoModels) {
  EXPECT_THAT(ErrorOf(ReadOverheadLog(Bytes(WallTimes(5, 1)))), HasSubstr("@NAME: Run MODEL"));
}

}  // namespace
}  // namespace benchlane::metrics
