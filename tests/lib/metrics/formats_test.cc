#include "lib/metrics/formats/formats.h"

#include "absl/strings/str_replace.h"
#include "lib/metrics/formats/filter.h"
#include "lib/metrics/limits.h"
#include "tests/lib/metrics/reading.h"

namespace benchlane::metrics {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr char kOwnJson[] = R"(
formats:
  own: {type: json, rows: cases, benchmark: "{id}", fields: {time: t, cpu: c}, failed: state != ok}
)";

TEST(ResultFormats, AGlobRuleReadsEveryKeyThatItMatchesAndThatHasNoRuleOfItsOwn) {
  const MetricSet read = Read(
      "'op*': {reduce: max}, op2: {scale: 10}, 't[1]': {scale: 2}", "",
      {{"metrics.json",
        R"({"op1": [1, 3], "op/x": [2, 4], "op2": [1, 5], "other": [1, 2], "t[1]": 4, "t1": 4})"}});
  EXPECT_EQ(ProblemsOf(read), "");
  EXPECT_EQ(ValuesOf(read),
            (std::map<std::string, double>{
                {"op1", 3}, {"op/x", 4}, {"op2", 50}, {"other", 1.5}, {"t[1]", 8}, {"t1", 4}}));
}

TEST(ResultFormats, AGlobRuleThatMatchesNoKeyFailsTheRunUnlessItIsOptional) {
  const std::map<std::string, std::string> files = {{"metrics.json", R"({"other": 1})"}};
  EXPECT_THAT(ProblemsOf(Read("'op*': {}", "", files)), testing::HasSubstr("never appears"));
  EXPECT_EQ(OnlyValue(Read("'op*': {optional: true}", "", files)), 1);
}

TEST(ResultFormats, TheJobsRulesApplyToEachBenchmark) {
  EXPECT_THAT(
      Points(
          absl::StrCat(kOwnJson,
                       "metrics: {time: {minus: cpu, unit: ns}, cpu: {hidden: true, unit: ns}}"),
          R"({"cases": [{"id": "sort", "t": [4, 6], "c": 1}, {"id": "copy", "t": 30, "c": 2}]})"),
      ElementsAre("sort: time 4 ns", "copy: time 28 ns"));
}

TEST(ResultFormats, AFailureIsThatOfItsBenchmarkAlone) {
  EXPECT_THAT(
      Points(kOwnJson, R"({"cases": [{"id": "a", "t": 1, "state": "ok"},
      {"id": "b", "t": 2, "state": "crashed"}, {"id": "c", "t": "OOM"}, {"id": "d", "t": null},
      {"id": "e", "t": "1,234"}, {"id": "f", "t": "1.5k"}]})"),
      ElementsAre("a: time 1", R"(b: failed: "state" is crashed)",
                  R"(c: failed: its time is "OOM", which is no plain number)",
                  "d: failed: it has no value", HasSubstr("e: failed"), HasSubstr("f: failed")));
  EXPECT_THAT(Points(kOwnJson, R"({"cases": [{"id": "b", "t": 2, "state": "crashed"}]})"),
              ElementsAre(HasSubstr("problem: no benchmark has a result")));
}

TEST(ResultFormats, JsonReadsTheSameHoweverItIsSavedOrCut) {
  const std::string clean =
      "{\"env\": {\"t\": [{\"x\": \"}\\\"\"}]},\n\"cases\": [{\"id\": \"é\", \"t\": 1.5, \"z\": "
      "NaN}]}\n";
  for (const std::string& text :
       {clean, "\xef\xbb\xbf" + clean, absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
        "[" + clean + "]",
        absl::StrReplaceAll(clean, {{"é", "\\u00e9"}, {"\"t\": 1", "\"\\u0074\": 1"}}),
        "starting {\n{'loss': 1}\n{ not json\n" + clean + "done\n"}) {
    for (const size_t chunk : {1, 7, 4096})
      EXPECT_THAT(Spell(ReadWith(kOwnJson, {Bytes(text, chunk)})), ElementsAre("é: time 1.5"))
          << text;
  }
}

TEST(ResultFormats, AFileThatIsCutShortIsRefusedAndOtherJsonIsPassedOver) {
  const std::string whole =
      R"({"context": {}, "benchmarks": [{"name": "a", "real_time": 1, "time_unit": "ns"}]})";
  EXPECT_THAT(Points("presets: google-benchmark", whole.substr(0, 70)),
              ElementsAre(R"(problem: "out" ends in the middle of its JSON)"));
  const RunOutput output = {Bytes(""),
                            {{"a.json", Bytes(R"({"context": [1, )")}, {"b", Bytes(whole)}}};
  EXPECT_THAT(Spell(ReadWith("presets: google-benchmark", output)),
              ElementsAre("a: real_time 1 ns"));
}

TEST(ResultFormats, ABrokenLineOfJsonLinesIsRefusedWhereverItStands) {
  const std::string job = R"(formats: {own: {type: json, benchmark: "{id}", fields: {t: ms}}})";
  const std::string good = R"({"id": "a", "ms": 1})"
                           "\n";
  for (const std::string bad :
       {R"({"id": "b", "ms": 2)", R"({"id": "b)", R"({"id": "b", "ms": 1,5})"}) {
    EXPECT_THAT(Points(job, absl::StrCat(good, bad)), ElementsAre(HasSubstr("JSON"))) << bad;
    EXPECT_THAT(Points(job, absl::StrCat(bad, "\n", good)), ElementsAre(HasSubstr("JSON"))) << bad;
  }
}

TEST(ResultFormats, AListInANameIsWholeAndAnObjectIsRefused) {
  const std::string rows =
      R"({"cases": [{"id": [64, 1], "t": 1, "c": {"n": 1}}, {"id": [64, 2], "t": 9, "c": {"n": 2}}]})";
  const auto named = [&](const char* keys) {
    return Points(
        absl::StrCat("formats: {own: {type: json, rows: cases, fields: {t: t}, ", keys, "}}"),
        rows);
  };
  EXPECT_THAT(named(R"(benchmark: "mm/{id}")"), ElementsAre("mm/64,1: t 1", "mm/64,2: t 9"));
  EXPECT_THAT(named("varying: id"), ElementsAre("id=64,1: t 1", "id=64,2: t 9"));
  EXPECT_THAT(named(R"(benchmark: "{c}")"), ElementsAre(HasSubstr("an object")));
  EXPECT_THAT(named("varying: c"), ElementsAre(HasSubstr("an object")));
}

TEST(ResultFormats, NanIsWithinNoBound) {
  for (const char* test : {"e > 1", "e >= 1", "e < 1", "e <= 1"}) {
    EXPECT_THAT(
        Points(absl::StrCat("formats: {own: {type: json, fields: {t: t}, failed: ", test, "}}"),
               R"({"t": 1, "e": NaN})"),
        ElementsAre(HasSubstr("failed")));
  }
}

TEST(ResultFormats, UnitsThatTheRowsGiveComeToOneInEveryRun) {
  EXPECT_THAT(Points(kOwnJson, R"({"cases": [{"id": "a", "t": "900 us"}]})"),
              ElementsAre("a: time 0.0009 s"));
  EXPECT_THAT(Points(kOwnJson, R"({"cases": [{"id": "a", "t": ["1 s", 7]}]})"),
              ElementsAre(HasSubstr("with a unit and without")));
}

TEST(ResultFormats, ATablesRowWithAWordForItsValueHasFailed) {
  const std::string job =
      R"(formats: {own: {type: table, start: '[| ]*op ', benchmark: "{op}", fields: {t: t}}})";
  for (const char* table :
       {"| op | t |\n|--|:-:|\n| a | 1 |\n| b | broke |\n", "op t\n-- --\na 1\nall done\nb OOM\n"})
    EXPECT_THAT(Points(job, table), ElementsAre("a: t 1", HasSubstr("b: failed"))) << table;
}

TEST(ResultFormats, RowsMayBeTheMembersOfAnObject) {
  EXPECT_THAT(
      Points(
          R"(formats: {own: {type: json, rows: "ms.*", benchmark: "{@key}", fields: {t: {path: "@value", unit: ms}}}})",
          R"({"ms": {"a.b": 2, "c": [3, 5]}})"),
      ElementsAre("a.b: t 2 ms", "c: t 4 ms"));
}

TEST(ResultFormats, CsvReadsTheSameFromASpreadsheet) {
  const std::string job =
      R"(formats: {own: {type: csv, has: op, benchmark: "{op}", fields: {t: time (ms)}}})";
  for (const char* text : {"op,time (ms)\n\"a, b\",1.5\nc,2\nc,4\n",
                           "\xef\xbb\xbfop;time (ms)\r\na, b;1,5\r\n;\r\nc;2\r\nc;4",
                           "op\ttime (ms)\na, b\t1.5\nop\ttime (ms)\nc\t2\n\nc\t4\n"}) {
    EXPECT_THAT(Points(job, text), ElementsAre("a, b: t 1.5", "c: t 3")) << text;
  }
  EXPECT_THAT(Points(job, "op,time (ms)\na,1,5\n"), ElementsAre(HasSubstr("line 2 has more")));
}

TEST(ResultFormats, ATableInALogLosesItsPrefixAndConvertsItsUnits) {
  const std::string job = R"(
metrics: {t: {unit: ms}}
formats: {own: {type: table, start: '\| op ', benchmark: "{op}", fields: {t: time}}})";
  const std::string log =
      "[09:59:59] | op    | time   |\n[10:00:00] |-------|--------|\n[10:00:00] | a b   | 1.5 s  "
      "|\n"
      "a warning 3\n[10:00:01] | c     | 20 us  |\n\n| d | 7 |\n";
  EXPECT_THAT(Spell(ReadWith(job, {Bytes(log)})), ElementsAre("a b: t 1500 ms", "c: t 0.02 ms"));
  EXPECT_THAT(Points(job, "| op | time |\n| a | 3 MB |\n"),
              ElementsAre(HasSubstr("cannot be converted")));
}

TEST(ResultFormats, OneNameInTwoFilesOrTablesIsTwoBenchmarks) {
  const std::string file = R"({"cases": [{"id": "a", "t": 1}]})";
  EXPECT_THAT(
      Spell(ReadWith(kOwnJson,
                     {Bytes(""), {{"x/out.json", Bytes(file)}, {"y/out.json", Bytes(file)}}})),
      ElementsAre("a [x/out]: time 1", "a [y/out]: time 1"));
  EXPECT_THAT(
      Points(R"(formats: {own: {type: table, start: op +t, benchmark: "{op}", fields: {t: t}}})",
             "op t\na 1\nb 2\nop t\na 3\n"),
      ElementsAre("a #1: t 1", "b: t 2", "a #2: t 3"));
}

TEST(ResultFormats, LongNamesStayApart) {
  const std::string stem(600, 'x');
  const MetricSet read = ReadWith(
      kOwnJson, {Bytes(absl::StrCat(R"({"cases": [{"id": ")", stem, R"(a", "t": 1}, {"id": ")",
                                    stem, R"(b", "t": 2}]})"))});
  ASSERT_EQ(read.metrics.size(), 2);
  EXPECT_EQ(BenchmarkOf(read.metrics[0].labels).size(), kMaxBenchmarkNameBytes);
}

TEST(ResultFormats, MoreBenchmarksThanTheLimitAreRefused) {
  std::string csv = "op,t\n";
  for (size_t i = 0; i <= kMaxBenchmarks; ++i) absl::StrAppend(&csv, i, ",1\n");
  EXPECT_THAT(Points(R"(formats: {own: {type: csv, benchmark: "{op}", fields: {t: t}}})", csv),
              ElementsAre(HasSubstr("limit of 10000")));
}

TEST(ResultFormats, AFilteredRunGivesOnlyWhatItWasAskedFor) {
  const std::string job = absl::StrCat(kOwnJson, "metrics: {loss: {after: loss}}");
  RunOutput output = {
      Bytes("loss 3\n"),
      {{"out", Bytes(R"({"cases": [{"id": "a", "t": 1}, {"id": "ab", "t": 2}]})")}}};
  output.benchmarks = {"a"};
  EXPECT_THAT(Spell(ReadWith(job, output)), ElementsAre("a: time 1"));
  output.files.clear();
  EXPECT_THAT(Spell(ReadWith(job, output)), IsEmpty());
}

std::string Filter(const std::string& preset, const std::vector<std::string>& names) {
  return FilterFor(JobSpec("presets: " + preset), {names.begin(), names.end()});
}

TEST(ResultFormats, AFilterHasItsHarnesssFormOrIsEmpty) {
  EXPECT_EQ(Filter("google-benchmark", {"BM<a[2]>/1.5", "b"}), R"(^(BM<a\[2]>/1\.5|b)$)");
  EXPECT_EQ(Filter("pytest-benchmark", {"a.py::C::test_x[a::b-1]", "a.py::test_y[two words]"}),
            "test_x[a::b-1] or test_y[two");
  EXPECT_EQ(Filter("nvbench", {"copy Device=0 T=I8", "copy Device=0 T=I16", "fill Device=0"}),
            "-b copy -b fill");
  EXPECT_EQ(Filter("nvbench", {"two words Device=0"}), "");
  EXPECT_EQ(Filter("google-benchmark", {"a", "b #2"}), "");
  EXPECT_EQ(Filter("dynamo", {"bert dev=cuda"}), "");
  EXPECT_EQ(Filter("hyperfine", {"a"}), "");
  EXPECT_EQ(Filter("[google-benchmark, pytest-benchmark]", {"a"}), "");
  EXPECT_EQ(Filter("google-benchmark", {std::string(kMaxFilterBytes, 'a')}), "");
}

TEST(ResultFormats, ADescriptionThatCouldMisreadIsRefusedWithItsLine) {
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"{fields: {t: t}}", R"(needs a "type")"},
           {"{type: jsn, fields: {t: t}}", R"(did you mean "json")"},
           {"{type: table, fields: {t: t}}", R"(needs "start")"},
           {"{type: json, fields: {t: t}, start: x}", "is not for the type json"},
           {"{type: json, fields: {t: t}, benchmark: name}", "every row would be called"},
           {"{type: json, fields: {t: t}, benchmark: {name}}", "put a template in quotes"},
           {"{type: json, fields: {t: t}, failed: t<=0}", "is no condition"},
           {"{type: json, fields: {t: t}, failed: a or b}", "give a list"},
           {"{type: json, fields: {t: p*}}", "differ in that"},
           {"{type: json, fields: {wall_time: t}}", "cannot name a metric"},
           {"{like: other}", "unknown format"}}) {
    v1::JobDefinition definition;
    definition.add_files()->set_text("run: x\nformats:\n  own: " + keys);
    EXPECT_THAT(ErrorOf(spec::ExpandJob(definition, [](const auto&) { return absl::OkStatus(); })),
                testing::AllOf(HasSubstr(":3: "), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace benchlane::metrics
