#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "lib/spec/limits.h"
#include "tests/lib/spec/expanding.h"

namespace benchlane::spec {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

struct Mistake {
  std::string text;
  std::string says;
};

// Each mistake's last line is the one at fault. `start` comes before it.
void ExpectRefused(const std::vector<Mistake>& mistakes, const std::string& start = "run: x\n") {
  for (const Mistake& mistake : mistakes) {
    const std::string text = start + mistake.text;
    const auto line = 1 + std::count(text.begin(), text.end(), '\n');
    for (const char* end : {"", "\n"}) {
      EXPECT_THAT(Refusal(text + end),
                  AllOf(StartsWith(absl::StrCat("job.yaml:", line, ": ")), HasSubstr(mistake.says)))
          << text.substr(0, 200);
    }
  }
}

std::string Numbers(int count) {
  std::string list = "[0";
  for (int i = 1; i < count; ++i) absl::StrAppend(&list, ",", i);
  return list + "]";
}

TEST(Refusal, NamesFileLineAndFix) {
  EXPECT_EQ(Refusal("run: x\nrepeats: 2"),
            R"(job.yaml:2: unknown key "repeats"; did you mean "repeat"?)");
  EXPECT_THAT(ErrorOf(TryExpand(Define({"run: x", "\nwarmup: many"}))),
              StartsWith("with.yaml:2: "));
  EXPECT_EQ(Refusal(""), R"(job.yaml:1: nothing to run; add "run: COMMAND")");
}

TEST(Refusal, CoversWhatYamlCppWouldChangeInSilence) {
  ExpectRefused({{"run: y", "duplicate key \"run\", first given on line 1"},
                 {"env: &e {A: 1}\nparams: {<<: *e}", "merge key"},
                 {"setup: ! grep x", "as a tag"},
                 {"setup: &a ! grep x", "as a tag"},
                 {"setup: !!str 1", "as a tag"},
                 {"env: !!map {}", "as a tag"},
                 {"---", "second YAML document"},
                 {"setup: \"echo", "never closed"},
                 {"setup: 'it''s", "never closed"},
                 {"params: {a: null}", "null and ~"},
                 {"params:\n  a: ~", "null and ~"},
                 {"params:\n  a:", "\"a\" has no value"},
                 {"env: &e {A: *e}", "inside its own anchor"}});
  EXPECT_THAT(Refusal("run: \"a\nname: b\"\n"), StartsWith("job.yaml:1: a quote is never closed"));
}

TEST(Refusal, ExplainsCommonSyntaxMistakes) {
  ExpectRefused({{"params:\n\ta: 1", "indent with spaces"},
                 {"collect:\n\t- a", "indent with spaces"},
                 {"params:\n  a: 1\n\tb: 1", "indent with spaces"},
                 {"setup: echo loss: 1", "put the whole value in quotes"},
                 {"collect:\n  - echo loss: 1", "in quotes"},
                 {"collect: *.json", "starts with \"*\""},
                 {R"(setup: "\d+")", "single quotes"},
                 {"resources: {devices: ${n}}", "\"${\" in quotes"},
                 {"resources: {devices:2}", "space after the colon"},
                 {"collect: [a, b", "close each"},
                 {std::string("setup: a\0b", 10), "NUL byte"},
                 {R"(setup: "a\0b")", "NUL byte"},
                 {"setup: a\x04z", "control character"},
                 {"# caf\xe9", "save the file as UTF-8"}});
  ExpectRefused({{"python train.py", "a map of keys"}, {"run:", "has no command"}}, "");
}

TEST(Refusal, ChecksEachField) {
  ExpectRefused({{"env: [A=1]", "takes a map"},
                 {"name: [a]", "takes a single value"},
                 {"timeout: 30", "give a unit"},
                 {"timeout: 0s", "is 0"},
                 {"repeat: 0", "from 1 to 10000"},
                 {"warmup: 1.5", "whole number"},
                 {"on_timeout: success", "did you mean \"succeed\""},
                 {"resources: {vendor: nvida}", "did you mean \"nvidia\""},
                 {"resources: {exclusive: maybe}", "true or false"},
                 {"source: .\nworkdir: /w", "keep one"},
                 {"workdir: w", "absolute path"},
                 {"links: {/a: /b}", "not inside the working folder"},
                 {"links: {a/../../b: /b}", "not inside the working folder"},
                 {"links: {a: b}", "absolute path"},
                 {"links: {a/b: /b, a: /a}", "inside it or around it"},
                 {"collect: [/tmp/*]", "not inside the working folder"},
                 {"params: {p: ..}\ncollect: [$p/x]", "not inside the working folder"},
                 {"env: {BENCHLANE_OUT: x}", "benchlane's own"},
                 {"env: {CUDA_VISIBLE_DEVICES: 0}", "resources: {devices: N}"},
                 {"env: {ASCEND_RT_VISIBLE_DEVICES: 0}", "resources: {devices: N}"},
                 {"params: {a: 1}\nenv: {a: 2}", "is a parameter"},
                 {"prepare: {build: {timeout: 1h}}", "has no command"},
                 {"prepare: {build: {run: x, uses: [a]}}", "unknown parameter \"a\""}});
}

TEST(Refusal, ChecksParametersAndCases) {
  ExpectRefused({{"params: {A: 1}", "lower-case"},
                 {"params: {variant: 1}", "variant's name"},
                 {"params: {a: [1, 2]}", "under \"matrix\""},
                 {"matrix: {a: 1}", "takes a list"},
                 {"matrix: {a: []}", "no values"},
                 {"matrix:\n  a:\n    - 1\n    - 1", "\"1\" twice"},
                 {"cases: []", "is empty"},
                 {"cases: [{model: a}]", "{params: {name: value}}"},
                 {"cases:\n- params: {a: 1}\n- params: {a: 1}", "duplicate case: job.yaml:3"}});
  ExpectRefused({{"params: {model: 1}", "both a constant and an axis (job.yaml:2)"},
                 {"exclude: [{modle: vit}]", "did you mean \"model\""},
                 {"exclude: [{model: bret}]", "did you mean \"bert\""},
                 {"exclude: [{model: [vit, bert]}]", "every case is excluded"},
                 {"cases: [{params: {model: vit}}]", "duplicate case"},
                 {"env: {A: $modle}", "did you mean \"model\""},
                 {"env: {A: $1}", "write $$"},
                 {"env: {A: $BENCHLANE_OUTS}", "did you mean \"BENCHLANE_OUT\""},
                 {"params: {o: $BENCHLANE_OUTS}", "did you mean \"BENCHLANE_OUT\""},
                 {"params: {o: $BENCHLANE_OUT}\nworkdir: /$o", "cannot use"},
                 {"workdir: $HOME/w", "cannot use the variable \"HOME\""},
                 {"name: $model", "only the constants"},
                 {"cases: [{}]\nworkdir: /$model", "which a case lacks"}},
                "run: x\nmatrix: {model: [vit, bert]}\n");
}

TEST(Refusal, ChecksMetrics) {
  ExpectRefused({{"presets: [padle]", "did you mean \"paddle\""},
                 {"metrics: {a: 'a:'}", "takes a map"},
                 {"metrics: {a: {reduce: avg}}", "unknown reduce \"avg\"; use one of mean"},
                 {"metrics: {a: {across: sum}}", "use one of mean, median, min, max"},
                 {"metrics: {a: {regex: '(a'}}", "bad regex"},
                 {"metrics: {a: {regex: a}}", "no group"},
                 {"metrics: {a: {after: a, regex: (a)}}", "keep one"},
                 {"metrics: {a: {after: ''}}", "one line of 1 to"},
                 {"metrics: {a: {scale: nan}}", "other than 0"},
                 {"metrics: {a: {skip: -1}}", "from 0"},
                 {"metrics: {a: {from: x}}", "nothing to look for"},
                 {"metrics: {loss: {}, a: {minus: los}}", "did you mean \"loss\""},
                 {"metrics: {a: {minus: b}, b: {minus: c}, c: {minus: b}}", "cycle"},
                 {"metrics: {wall_time: {after: t}}", "benchlane measures"}});
}

TEST(Limits, BoundTheFile) {
  EXPECT_THAT(Refusal(std::string(kMaxJobFileBytes + 1, '#')), HasSubstr("limit of 1 MiB"));
  ExpectRefused({{"env: " + std::string(10'000, '['), "nest deeper than the limit"}});
  std::string aliases = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 30; ++i) {
    absl::StrAppend(&aliases, "a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  }
  EXPECT_THAT(Refusal(aliases), HasSubstr("aliases expanded"));
}

TEST(Limits, BoundTheCaseCountWithoutOverflow) {
  std::string axes = "matrix: {";
  for (int i = 0; i < 64; ++i) absl::StrAppend(&axes, "a", i, ": [0, 1], ");
  const std::string full = "matrix: {a: " + Numbers(1000) + ", b: " + Numbers(100) + "}";
  ExpectRefused({{axes + "}", "limit of 100000"}, {full + "\ncases: [{}]", "limit of 100000"}});
  const std::string job = "run: [x, $a, $f]\npresets: paddle\nvariants: {p: {f: 1}, q: {f: 2}}\n";
  int64_t count = 0;
  EXPECT_OK(ExpandJob(Define({job + full}), [&](const v1::CaseSpec&) {
    ++count;
    return absl::OkStatus();
  }));
  EXPECT_EQ(count, kMaxCases);
}

TEST(Limits, BoundWhatCasesExpandTo) {
  const std::string longest(kMaxArgumentBytes - 1, 'x');
  const std::string start = "params: {p: " + std::string(100'000, 'x') + "}\n";
  EXPECT_EQ(Expand("run: " + longest).command().script(), longest);
  ExpectRefused({{"run: x" + longest, "128 KiB"}, {start + "run: [x, $p$p]", "128 KiB"}}, "");
  EXPECT_THAT(Refusal(start + "run: [x, $p]"), HasSubstr("limit of 256 KiB"));
  EXPECT_THAT(Refusal(start + "run: x\nmatrix: {a: " + Numbers(2000) + "}"),
              HasSubstr("limit of 256 MiB"));
  std::string metrics = "metrics: {";
  for (size_t i = 0; i <= kMaxMetrics; ++i) absl::StrAppend(&metrics, "m", i, ": {}, ");
  ExpectRefused({{metrics + "}", "limit of 200"}});
}

TEST(Refusal, ADamagedFileIsReadOrRefusedWithALine) {
  const std::string clean =
      "params: {n: 1, f: 1}\nmatrix:\n  a: &v [1, 2]\n  b: *v\nexclude: [{a: 1}]\n"
      "cases:\n  - {params: {a: 3}, run: [x, \"${a}\"]}\nprepare:\n  s: {run: y $a, uses: a}\n"
      "run: |\n  x $n\nmetrics: {m: {regex: '(.)', skip: $n}}\nlinks: {d: /d}\n"
      "variants: {p: {}, q: {f: 2}}\ncompare: {tolerance: 2%}\nparity: {metric: m, rtol: 0}\n"
      "source: {git: /r, ref: $f}\nrepeat: {min: 2}\n";
  const std::string marks = "[]{}:,-&*!|>'\"#$%?~\\ \t\n";
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text = clean;
    for (int edits = 1 + round % 3; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 4, random() % 2,
                   marks[random() % marks.size()]);
    }
    const auto job = TryExpand(Define({text}));
    if (!job.ok()) {
      ASSERT_THAT(ErrorOf(job), testing::ContainsRegex("^job.yaml:[1-9][0-9]*: .*; ")) << text;
    }
  }
}

}  // namespace
}  // namespace benchlane::spec
