#include <cmath>

#include "absl/strings/str_join.h"
#include "lib/import/column.h"
#include "lib/import/csv_points.h"
#include "lib/import/limits.h"
#include "tests/support/testing.h"

namespace benchlane::importing {
namespace {

using testing::HasSubstr;

// "metric[unit] param=value: day value day value; ...", or the error.
std::string Imported(const std::string& text, const CsvOptions& options = {},
                     const char* time_format = "%m-%d") {
  Batch batch({});
  const absl::StatusOr<Sheet> sheet = ReadSheet("old.csv", text);
  const absl::Status status =
      sheet.ok() ? AddCsvPoints(*sheet, options, false, batch) : sheet.status();
  if (!status.ok()) return ErrorOf(status);
  std::vector<std::string> all;
  for (const v1::Series& series : batch.series()) {
    std::string& line = all.emplace_back(series.metric());
    if (!series.unit().empty()) line += "[" + series.unit() + "]";
    for (const v1::Param& param : series.params()) line += " " + param.name() + "=" + param.value();
    line += ":";
    for (const v1::Point& point : series.points()) {
      const absl::Time time = absl::FromUnixMillis(point.finished_at_ms());
      absl::StrAppend(&line, " ", absl::FormatTime(time_format, time, absl::UTCTimeZone()), " ",
                      point.value());
    }
  }
  return absl::StrJoin(all, "; ");
}

std::string DatesOf(const std::vector<std::string>& cells, const DateOptions& options = {}) {
  std::string text = "date;x\n";
  for (const std::string& cell : cells) text += cell + ";1\n";
  return Imported(text, {.dates = options}, "%Y-%m-%d %H:%M:%S");
}

TEST(ImportCsv, ReadsOneSheetHoweverItWasSaved) {
  for (
      const char* text : {
          "date,ips\n2024-01-05,1234.5\n2024-01-16,7",
          "\xef\xbb\xbf\"date\",\"ips\"\r\n\"2024-01-05\",\"1,234.5\"\r\n2024-01-16, 7 \r\n",
          "Nightly speed;\nExported;2024-02-01\n;\nDate;ips\n05.01.2024;1.234,5\n16.01.2024;7\n;\n",
          "sep=|\ndate|ips\r1/5/2024|1'234.5\r1/16/2024|7\r",
          "# by \"the\" script\ndate\tips\n5 Jan 2024\t1\u202f234,5\ndate\tips\nJan 16, 2024\t7\n",
          ",date,ips,notes\n0,20240105,1.2345E+03,\"two\nlines\"\n1,20240116,7,\n2,20240117,N/A,\n",
      }) {
    EXPECT_EQ(Imported(text), "ips: 01-05 1234.5 01-16 7") << text;
  }
}

TEST(ImportCsv, RefusesNumbersThatCouldBeReadTwoWays) {
  EXPECT_THAT(Imported("date;x\n2024-01-05;1.234\n"),
              HasSubstr("old.csv:2: \"1.234\" under \"x\" may have"));
  EXPECT_THAT(Imported("date,x\n2024-01-05,\"1,234\"\n"), HasSubstr("--decimal"));
  EXPECT_EQ(Imported("date;x\n2024-01-05;1.234\n", {.decimal = Decimal::kComma}), "x: 01-05 1234");
  EXPECT_EQ(Imported("date;x;y\n2024-01-05;1.234;0,5\n"), "x: 01-05 1234; y: 01-05 0.5");
  EXPECT_EQ(Imported("date,x\n2024-01-05,1.234\n"), "x: 01-05 1.234");
  EXPECT_THAT(Imported("date;x\n2024-01-05;1.5\n2024-01-06;1,5\n"), HasSubstr("use one mark"));
  EXPECT_THAT(Imported("date,x\n2024-01-05,1,5\n"), HasSubstr("old.csv:2: this row has 3 cells"));
  for (const char* cell : {"12%", "12 ms", "1e999", "#DIV/0!", "0x10"}) {
    EXPECT_THAT(Imported(absl::StrCat("date,x\n2024-01-05,1\n2024-01-06,", cell, "\n2024-01-07,2")),
                HasSubstr("old.csv:3: "))
        << cell;
  }
}

TEST(ImportCsv, ReadsTheSpellingsOfADate) {
  for (const char* cell :
       {"2024-03-17 14:30", "2024-03-17T14:30:00.250Z", "2024-03-17T22:30:00+08:00",
        "2024-03-17 09:30:00 -0500", "2024/3/17 2:30 PM", "17.03.2024 14:30:00", "3/17/24 14:30",
        "Sun, 17 Mar 2024 14:30:00 GMT", "March 17th, 2024 14:30", "17-Mar-24 14:30",
        "2024年3月17日 14:30", "20240317143000", "20240317-1430", "1710685800", "1710685800000"}) {
    EXPECT_EQ(DatesOf({cell}), "x: 2024-03-17 14:30:00 1") << cell;
  }
  EXPECT_EQ(DatesOf({"2024-03-17"}), "x: 2024-03-17 12:00:00 1");
  EXPECT_EQ(DatesOf({"2024-03-17 12:05 am"}, {.zone = absl::FixedTimeZone(3600)}),
            "x: 2024-03-16 23:05:00 1");
  EXPECT_EQ(Imported("date,time,x\n2024-03-17,14:30,1\n", {}, "%H:%M"), "x: 14:30 1");
  EXPECT_EQ(Imported("date,time\n2024-03-17,14.5\n"), "time: 03-17 14.5");
}

TEST(ImportCsv, NeverGuessesBetweenDayAndMonth) {
  EXPECT_THAT(DatesOf({"01/02/2024"}),
              HasSubstr("may be 2024-01-02 or 2024-02-01; give --date-order"));
  EXPECT_EQ(DatesOf({"01/02/2024"}, {DateOrder::kDayMonthYear}), "x: 2024-02-01 12:00:00 1");
  EXPECT_THAT(DatesOf({"01/02/2024", "13/02/2024"}), HasSubstr("x: 2024-02-01"));
  EXPECT_THAT(DatesOf({"13/02/2024", "02/13/2024"}), HasSubstr("old.csv:3: "));
  EXPECT_THAT(DatesOf({"13/02/24"}), HasSubstr("--date-order"));
  EXPECT_THAT(DatesOf({"2023-02-29"}), HasSubstr("is no date"));
  EXPECT_THAT(DatesOf({"45368"}), HasSubstr("count of days"));
  EXPECT_THAT(DatesOf({"2024-01-05", "Average"}),
              HasSubstr("old.csv:3: \"Average\" is not a date"));
}

TEST(ImportCsv, DatesWithoutYearsRunOnIntoTheNext) {
  EXPECT_THAT(DatesOf({"1230"}), HasSubstr("--year"));
  EXPECT_EQ(DatesOf({"1230", "102"}, {.year = 2020}),
            "x: 2020-12-30 12:00:00 1 2021-01-02 12:00:00 1");
  EXPECT_THAT(DatesOf({"0320", "0319"}, {.year = 2020}), HasSubstr("oldest first"));
}

TEST(ImportCsv, HeadersAreMetricsOrValuesOfAParameter) {
  const std::string text = "day,ReID (s),BERT\n2024-01-05,1,\n2024-01-06,2,3\n";
  EXPECT_EQ(Imported(text), "ReID[s]: 01-05 1 01-06 2; BERT: 01-06 3");
  EXPECT_EQ(Imported(text, {.metric = "t", .columns_are = "net", .columns = {"bert=b"}}),
            "t net=b: 01-06 3");
  EXPECT_THAT(Imported(text, {.metric = "t"}), HasSubstr("--columns-are"));
  EXPECT_EQ(Imported("Speed by batch\ndate,32,64\n2024-01-05,1,2\n",
                     {.metric = "t", .columns_are = "bs"}),
            "t bs=32: 01-05 1; t bs=64: 01-05 2");
}

TEST(ImportCsv, AsksAboutColumnsThatWouldMixOrSplitSeries) {
  EXPECT_EQ(Imported("date,model,x\n2024-01-05,a,1\n2024-01-05,b,2\n"),
            "x model=a: 01-05 1; x model=b: 01-05 2");
  const std::string versions = "date,cuda,x\n2024-01-05,v11,1\n2024-01-06,v12,2\n";
  EXPECT_THAT(Imported(versions), HasSubstr("--ignore \"cuda\""));
  EXPECT_EQ(Imported(versions, {.ignored = {"cuda"}}), "x: 01-05 1 01-06 2");
  const std::string sizes =
      "date,bs,x\n2024-01-05,8,1\n2024-01-05,16,2\n2024-01-06,8,1\n2024-01-06,16,2\n";
  EXPECT_THAT(Imported(sizes), HasSubstr("--param"));
  EXPECT_EQ(Imported(sizes, {.params = {"bs"}}),
            "x bs=8: 01-05 1 01-06 1; x bs=16: 01-05 2 01-06 2");
}

TEST(ImportCsv, ReadsAnExportOfResults) {
  EXPECT_EQ(Imported("job,name,case,lr,params.n,flags,metric,value,n,unit,finished_at,notes\n"
                     "1,a,1,0.1,3,'-O2 -g,ips,5,2,1/s,2024-01-05T02:00:00.000Z,[]\n"
                     "2,a,1,0.1,3,,ips,nan,2,1/s,2024-01-06T02:00:00.000Z,[]\n"),
            "ips[1/s] lr=0.1 n=3 flags=-O2 -g: 01-05 5; ips[1/s] lr=0.1 n=3: 01-06 nan");
}

TEST(ImportCsv, SaysWhatIsWrongWithTheFile) {
  EXPECT_EQ(Imported(""), "old.csv is empty");
  EXPECT_THAT(Imported("date,x\n"), HasSubstr("no row follows"));
  EXPECT_THAT(Imported("2024-01-05,1\n2024-01-06,2\n"), HasSubstr("no header"));
  EXPECT_THAT(Imported("date,x,X\n2024-01-05,1,2\n"), HasSubstr("two columns"));
  EXPECT_THAT(Imported("date,x\n2024-01-05,\"1\n2024-01-06,2\n"), HasSubstr("old.csv:2: a quote"));
  EXPECT_THAT(Imported("date,Gr\xf6\xdf\n2024-01-05,1\n"),
              HasSubstr("old.csv:1: this is not UTF-8"));
  EXPECT_THAT(Imported("PK\3\4"), HasSubstr("workbook"));
  EXPECT_THAT(Imported("a" + std::string(kMaxColumns + 1, ',')), HasSubstr("2000 columns"));
}

TEST(ImportCsv, PointsOutAParameterThatIsSpelledTwoWays) {
  Batch batch({});
  const Sheet sheet =
      Must(ReadSheet("old.csv", "date,model,x\n2024-01-05,vit,1\n2024-01-05,ViT,2"));
  ASSERT_OK(AddCsvPoints(sheet, {}, false, batch));
  EXPECT_THAT(batch.notes(), testing::ElementsAre(HasSubstr(R"(old.csv:3: "ViT" and "vit")")));
}

TEST(ImportCsv, FilesThatOverlapDoNotDouble) {
  Batch batch({});
  for (const char* text :
       {"date,x\n2024-01-05,1\n", "date,x\n2024-01-05,1\n2024-01-05,1\n2024-01-06,2\n"}) {
    ASSERT_OK(AddCsvPoints(Must(ReadSheet("old.csv", text)), {}, false, batch));
    batch.EndFile();
  }
  EXPECT_EQ(batch.series().at(0).points_size(), 3);
}

TEST(ImportCsv, PointsOutFilesThatDisagree) {
  Batch batch({});
  for (const char* text : {"date,x\n2024-01-05,2\n", "date,x\n2024-01-05,3\n"}) {
    EXPECT_EQ(batch.conflict(), "");
    ASSERT_OK(AddCsvPoints(Must(ReadSheet("old.csv", text)), {}, false, batch));
    batch.EndFile();
  }
  EXPECT_THAT(batch.conflict(), HasSubstr("another value for the same time"));
}

TEST(ImportCsv, AsksAboutAColumnThatRecursOnlyByChance) {
  for (const auto& cells :
       {std::vector{"95%", "96%", "95%", "96%"}, std::vector{"ok", "ok", "failed", "ok", "ok"}}) {
    std::string text = "date,ips,other\n";
    for (int day = 1; const char* cell : cells)
      absl::StrAppend(&text, "2024-01-0", day++, ",5,", cell, "\n");
    EXPECT_THAT(Imported(text), HasSubstr("--ignore \"other\"")) << text;
  }
}

TEST(ImportCsv, NeverReadsADoubtfulSheetInSilence) {
  EXPECT_THAT(Imported("date\tx\n13.02.2026\t1.234\n14.02.2026\t987\n"), HasSubstr("--decimal"));
  EXPECT_THAT(Imported("date,ips,latency\nday,samples/s,ms\n2024-01-05,1,2\n"),
              HasSubstr("old.csv:2"));
  EXPECT_EQ(DatesOf({"21-Mar-05"}, {.order = DateOrder::kYearMonthDay}),
            "x: 2021-03-05 12:00:00 1");
  v1::Series given;
  given.set_better(v1::BETTER_HIGHER);
  Batch batch(given);
  EXPECT_THAT(ErrorOf(AddCsvPoints(Must(ReadSheet("old.csv", "date,ips,loss\n2024-01-05,1,2")), {},
                                   false, batch)),
              HasSubstr("one --column at a time"));
}

std::string ColumnOf(const std::string& text, const std::string& metric) {
  const absl::StatusOr<Column> column =
      ReadColumn(Must(ReadSheet("old.csv", text)), {.metric = metric}, {});
  if (!column.ok()) return ErrorOf(column);
  return absl::StrJoin(column->series.points(), " ", [](std::string* out, const v1::Point& point) {
    absl::StrAppend(out, point.id(), ":", point.value());
  });
}

TEST(ReadColumn, GivesOneSeriesOldestFirstWithItsLines) {
  EXPECT_EQ(ColumnOf("Title\nips\n1,5\nN/A\n2,25\n", "ips"), "3:1.5 4:nan 5:2.25");
  EXPECT_EQ(ColumnOf("time,ips (1/s)\n0,7\n1,8\n", "ips"), "2:7 3:8");
  EXPECT_EQ(ColumnOf("date,x\n2024-01-06,3\n2024-01-05,2\n2024-01-05,1\n", "x"), "4:1 3:2 2:3");
  EXPECT_EQ(ColumnOf("metric,value\na,1\nb,2\na,3\n", "a"), "2:1 4:3");
  EXPECT_THAT(ColumnOf("metric,value\na,1\nb,2\n", "value"), HasSubstr("--where \"metric=b\""));
  EXPECT_THAT(ColumnOf("date,x\n2024-01-06,3\nTotal,3\n", "x"), HasSubstr("is not a date"));
  EXPECT_THAT(ColumnOf("speed\n1\n", "sped"), HasSubstr("did you mean \"speed\""));
}

TEST(ReadColumn, RefusesAWideSheetOfSeveralSeries) {
  for (const char* key : {"name", "batch_size", "model"}) {
    std::string text = absl::StrCat("date,", key, ",ips\n");
    for (int day = 1; day < 5; ++day) {
      absl::StrAppend(&text, "2024-01-0", day, ",8,", 100 + day, "\n2024-01-0", day, ",16,",
                      200 + day, "\n");
    }
    EXPECT_THAT(ColumnOf(text, "ips"), HasSubstr(absl::StrCat("--where \"", key, "=16\"")));
  }
}

}  // namespace
}  // namespace benchlane::importing
