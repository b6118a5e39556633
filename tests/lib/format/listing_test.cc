#include "lib/format/listing.h"

#include <cmath>

#include "tests/support/testing.h"

namespace benchlane {
namespace {

std::string CsvOf(const Json& value) {
  Listing listing;
  listing.records.push_back({{"v", value}});
  const std::string csv = Render(listing, Format::kCsv);
  return csv.substr(2, csv.size() - 3);
}

TEST(Table, AlignsNumbersRightAndDropsEmptyColumns) {
  const TextTable table = {{"name", "unit", "value"}, {{"吞吐量", "", "1.5"}, {"a", "", "100"}}};
  EXPECT_EQ(RenderTable(table, Format::kTable),
            "name    value\n"
            "吞吐量    1.5\n"
            "a         100\n");
}

TEST(Table, CellsCannotDriveTheTerminal) {
  EXPECT_EQ(RenderTable({{"\x1b[H"}, {{"a\nb\a"}}}, Format::kTable), "\\x1b[H\na\\nb\\x07\n");
  EXPECT_EQ(RenderLine("\x1b[H", Format::kTable), "\\x1b[H\n");
  EXPECT_EQ(RenderJson("\x1b\x7f\xc2\x9b\xff"), "\"\\u001b\\u007f\\u009b\\ufffd\"\n");
}

TEST(Markdown, CellsCannotBecomeMarkup) {
  EXPECT_EQ(RenderTable({{"a_b", "n"}, {{"_x|<i>", "12"}}}, Format::kMarkdown),
            "| a_b        |  n |\n"
            "|------------|---:|\n"
            "| \\_x\\|\\<i\\> | 12 |\n");
}

TEST(Csv, DisarmsFormulasButNotNegativeNumbers) {
  for (const std::string formula : {"=1+1", "+A1", "-1+A1", "@SUM(A1)", " =1"}) {
    EXPECT_EQ(CsvOf(formula), "'" + formula);
  }
  EXPECT_EQ(CsvOf("-1.5e3"), "-1.5e3");
  EXPECT_EQ(CsvOf(-2), "-2");
}

TEST(Csv, QuotesSeparatorsAndEscapesControls) {
  EXPECT_EQ(CsvOf("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(CsvOf("a;=1"), "\"a;=1\"");
  EXPECT_EQ(CsvOf("a\r\nb\x1b"), "\"a\\x0d\nb\\x1b\"");
  EXPECT_EQ(CsvOf(Json::array({"\xff"})), R"("[""\ufffd""]")");
}

TEST(Csv, GivesEachParameterAColumnEvenIfOneHasItsName) {
  Listing listing;
  listing.records.push_back({{"params", {{"value", "a"}}}, {"value", 1}});
  listing.records.push_back({{"params", {{"size", "8"}}}, {"value", 2}});
  EXPECT_EQ(Render(listing, Format::kCsv), "params.value,size,value\na,,1\n,8,2\n");
}

TEST(Csv, HasAHeaderWithoutRows) {
  Listing listing;
  listing.example = {{"job", 0}, {"params", Json::object()}, {"value", 0}};
  EXPECT_EQ(Render(listing, Format::kCsv), "job,value\n");
}

TEST(Numbers, ProgramsGetEveryDigitAndNanByName) {
  EXPECT_EQ(CsvOf(JsonNumber(0.1 + 0.2)), "0.30000000000000004");
  EXPECT_EQ(CsvOf(JsonNumber(-NAN)), "nan");
  EXPECT_EQ(JsonNumber(INFINITY), "inf");
  EXPECT_EQ(JsonNumber(-INFINITY), "-inf");
}

TEST(Numbers, SmallValuesNeverShowAsZero) {
  EXPECT_EQ(FormatNumber(0), "0");
  EXPECT_EQ(FormatNumber(0.00012344), "0.0001234");
  EXPECT_EQ(FormatNumber(-1e-9), "-1.000e-09");
  EXPECT_EQ(FormatNumber(1234.5678), "1234.568");
  EXPECT_EQ(FormatNumber(2e15), "2.000e+15");
}

TEST(JsonArray, IsWhatTheWholeDocumentWouldBe) {
  const auto record = [](size_t i) { return Json{{"i", i}, {"params", {{"a", "é\n"}}}}; };
  for (const size_t count : {0, 1, 2, 3, 501}) {
    Json whole = Json::array();
    for (size_t i = 0; i < count; ++i) whole.push_back(record(i));
    EXPECT_EQ(RenderJsonArray(count, record), RenderJson(whole));
  }
}

TEST(FormatMeasured, KeepsTheDigitsThatTheSpreadSupports) {
  EXPECT_EQ(FormatMeasured(830469.6, 52000), "830000");
  EXPECT_EQ(FormatMeasured(830469.6, 5.2), "830469.6");
  EXPECT_EQ(FormatMeasured(12.34567, 0.52), "12.35");
  EXPECT_EQ(FormatMeasured(12.34567, 1e-9), "12.346");
  EXPECT_EQ(FormatMeasured(0.012345, 0.004), "0.0123");
  EXPECT_EQ(FormatMeasured(1.2345e-7, 4e-8), "1.23e-07");
  EXPECT_EQ(FormatMeasured(-12.34, 900), "-12");
  EXPECT_EQ(FormatMeasured(12.34567, 0), "12.346");
  EXPECT_EQ(FormatMeasured(NAN, 1), "nan");
}

}  // namespace
}  // namespace benchlane
