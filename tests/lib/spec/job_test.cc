#include "lib/spec/job.h"

#include <string>

#include "absl/strings/str_replace.h"
#include "tests/lib/spec/expanding.h"

namespace benchlane::spec {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kWholeJob[] = R"(name: net-$steps
resources: {vendor: nvidia, model: A100, devices: $cards, nodes: 1, labels: {z: 1, a: 2}}
params: {steps: 200, extra: ""}
matrix:
  model: [small, large]
  cards: [1, 8]
exclude: [{model: small, cards: 8}]
cases:
  - {params: {model: vit, cards: 4}, timeout: 2h, silence: 0, env: {B: 2}, resources: {model: H100}}
env: {A: 4}
links: {./data/: /data/$model}
setup: . venv/bin/activate
run: |
  python train.py "$model"
  echo done: $$
priority: -3
warmup: 1
repeat: 5
timeout: 30m
on_timeout: succeed
silence: 10m
collect: ["logs/${model}*.json"]
)";

TEST(Job, OnlyRunIsRequired) {
  v1::JobDefinition definition = Define({"run: true"});
  definition.set_default_name("repo/job");
  const Expanded job = Must(TryExpand(definition));
  EXPECT_EQ(job.outline.name, "repo/job");
  EXPECT_EQ(job.outline.source, ".");
  EXPECT_EQ(job.outline.source_file, 0);
  ASSERT_EQ(job.cases.size(), 1);
  EXPECT_EQ(job.cases[0].ShortDebugString(),
            R"(resources { devices: 1 } variants { command { script: "true" )"
            R"(params { name: "variant" } timeout_ms: 43200000 } } repeat: 1 )"
            R"(compare { tolerance: 0.02 } interference_budget: 3)");
}

TEST(Job, EveryKeyReachesTheCase) {
  const Expanded job = Expand(kWholeJob);
  EXPECT_EQ(job.outline.name, "net-200");
  EXPECT_EQ(job.outline.priority, -3);
  EXPECT_THAT(
      CasesOf(job),
      ElementsAre("model=small cards=1 steps=200 extra=", "model=large cards=1 steps=200 extra=",
                  "model=large cards=8 steps=200 extra=", "model=vit cards=4 steps=200 extra="));
  EXPECT_EQ(job.cases[2].resources().ShortDebugString(),
            R"(vendor: "nvidia" model: "A100" devices: 8 labels { name: "a" value: "2" } )"
            R"(labels { name: "z" value: "1" })");
  EXPECT_EQ(job.cases[2].warmup(), 1);
  EXPECT_EQ(job.cases[2].repeat(), 5);
  const v1::Command& command = job.command(2);
  EXPECT_EQ(command.script(), "python train.py \"$model\"\necho done: $$\n");
  EXPECT_EQ(command.setup(), ". venv/bin/activate");
  EXPECT_EQ(Spell(command.params()), "model=large cards=8 steps=200 extra= variant=");
  EXPECT_EQ(Spell(command.links()), "data=/data/large");
  EXPECT_EQ(command.timeout_ms(), 1'800'000);
  EXPECT_TRUE(command.timeout_succeeds());
  EXPECT_EQ(command.silence_ms(), 600'000);
  EXPECT_THAT(command.collect(), ElementsAre("logs/large*.json"));

  EXPECT_EQ(job.cases[3].resources().model(), "H100");
  EXPECT_EQ(job.cases[3].resources().devices(), 4);
  EXPECT_EQ(Spell(job.command(3).env()), "A=4 B=2");
  EXPECT_EQ(job.command(3).timeout_ms(), 7'200'000);
  EXPECT_EQ(job.command(3).silence_ms(), 0);
}

TEST(Job, AFileSavedOnWindowsGivesTheSameCases) {
  const std::string windows = "\xef\xbb\xbf" + absl::StrReplaceAll(kWholeJob, {{"\n", "\r\n"}});
  EXPECT_EQ(Expand(windows).cases.back().DebugString(),
            Expand(kWholeJob).cases.back().DebugString());
}

TEST(Job, ValuesStayAsTyped) {
  EXPECT_THAT(CasesOf(Expand("run: x\nmatrix: {v: [1e-3, 3.10, no, 010, 'null', '!é', a$$b]}")),
              ElementsAre("v=1e-3", "v=3.10", "v=no", "v=010", "v=null", "v=!é", "v=a$$b"));
  EXPECT_THAT(CasesOf(Expand("{\n\t\"run\": \"x\",\n\t\"params\": {\"v\": 1.0}\n}")),
              ElementsAre("v=1.0"));
  EXPECT_THAT(CasesOf(Expand("---\nrun: &r x # é\nenv:\nparams:\n  nullable: *r\n...\n")),
              ElementsAre("nullable=x"));
}

TEST(Job, CasesMayHaveDifferentParameters) {
  const Expanded job = Expand(
      "params: {n: 1}\n"
      "cases: [{params: {a: 1}, run: [x, $a]}, {params: {b: 2, n: 3}, run: y}]");
  EXPECT_THAT(CasesOf(job), ElementsAre("n=1 a=1", "n=3 b=2"));
  EXPECT_THAT(job.command(0).argv(), ElementsAre("x", "1"));
  EXPECT_EQ(job.command(1).script(), "y");
}

TEST(With, MergesMapsByKeyAndReplacesTheRest) {
  const Expanded job = Must(TryExpand(
      Define({"run: x\nenv: {A: 1, B: 1}\nmatrix: {a: [1, 2], b: [1]}\ncollect: [a]\n"
              "metrics: {m: {after: m, unit: s}}",
              "env: {B: 2, C: 2}\nmatrix: {a: [3]}\ncollect: [b]\nmetrics: {m: {regex: (.)}}"})));
  EXPECT_THAT(CasesOf(job), ElementsAre("a=3 b=1"));
  EXPECT_EQ(Spell(job.command().env()), "A=1 B=2 C=2");
  EXPECT_THAT(job.command().collect(), ElementsAre("b"));
  EXPECT_EQ(job.cases[0].metrics(0).ShortDebugString(), R"x(name: "m" regex: "(.)" unit: "s")x");
}

TEST(With, SourceAndWorkdirReplaceEachOther) {
  const Expanded shipped = Must(TryExpand(Define({"run: x\nworkdir: /w", "source: src"})));
  EXPECT_EQ(shipped.outline.source, "src");
  EXPECT_EQ(shipped.outline.source_file, 1);
  EXPECT_EQ(shipped.variant().workdir(), "");
  const Expanded in_place = Must(TryExpand(Define({"run: x\nsource: src", "workdir: /w"})));
  EXPECT_EQ(in_place.outline.source, "");
  EXPECT_EQ(in_place.variant().workdir(), "/w");
}

TEST(Argv, NeedsNoFileAndIsLeftAsItIs) {
  v1::JobDefinition definition;
  for (const char* word : {"sh", "$x ${y} $$", "", "\xff"}) definition.add_argv(word);
  const Expanded job = Must(TryExpand(definition));
  EXPECT_THAT(job.command().argv(), ElementsAre("sh", "$$x $${y} $$$$", "", "\xff"));
  EXPECT_EQ(job.outline.source, ".");
  EXPECT_EQ(job.outline.source_file, -1);

  definition.set_default_workdir("/home/$me");
  EXPECT_EQ(Must(TryExpand(definition)).variant().workdir(), "/home/$me");
  EXPECT_EQ(Must(TryExpand(definition)).outline.source, "");
  definition.add_files()->set_text("source: none");
  EXPECT_EQ(Must(TryExpand(definition)).variant().workdir(), "");
}

TEST(Set, OverridesAConstantInEveryCase) {
  EXPECT_THAT(CasesOf(Expand("run: x\nparams: {n: 1}\n"
                             "cases: [{params: {a: 1, n: 2}}, {params: {a: 2}}]",
                             {"n=3,x=4"})),
              ElementsAre("n=3,x=4 a=1", "n=3,x=4 a=2"));
}

TEST(Set, LeavesOnlyCasesWithTheGivenValues) {
  const std::string text =
      "run: x\nmatrix: {m: [a, b], n: [1, 2]}\nexclude: [{m: a, n: 2}]\n"
      "cases: [{params: {m: c, n: 2}, run: y}, {params: {k: 'p,q'}}, {params: {k: r}}]";
  EXPECT_THAT(CasesOf(Expand(text, {"m=b,z"})),
              ElementsAre("m=b n=1", "m=b n=2", "m=z n=1", "m=z n=2"));
  const Expanded replaced = Expand(text, {"m=c"});
  EXPECT_THAT(CasesOf(replaced), ElementsAre("m=c n=1", "m=c n=2"));
  EXPECT_EQ(replaced.command(1).script(), "y");
  EXPECT_THAT(CasesOf(Expand(text, {"k=p,q"})), ElementsAre("k=p,q"));

  EXPECT_THAT(Refusal(text, {"k=s"}), HasSubstr("--set: no case is left with \"k=s\""));
  EXPECT_THAT(Refusal(text, {"m=a", "n=1,2"}), HasSubstr("no case is left with \"n=2\""));
  EXPECT_THAT(Refusal(text, {"mm=a"}), HasSubstr("did you mean \"m\""));
  EXPECT_THAT(Refusal(text, {"m"}), HasSubstr("write name=value"));
  EXPECT_THAT(Refusal(text, {"m=a", "m=b"}), HasSubstr("set twice"));
  EXPECT_THAT(Refusal(text, {"m=a,a"}), HasSubstr("twice"));
}

TEST(Rules, TheJobsComeFirstAndOverridePresetsKeyByKey) {
  const Expanded job = Expand(
      "run: x\nmatrix: {n: [3, 4]}\npresets: [paddle]\n"
      "metrics: {own: {regex: '$n(.)$', from: r$n/*, scale: $n}, ips: {skip: $n}}");
  const auto& rules = job.cases[1].metrics();
  ASSERT_EQ(rules.size(), 3);
  EXPECT_EQ(rules[0].ShortDebugString(), R"(name: "own" regex: "$n(.)$" scale: 4 from: "r4/*")");
  v1::MetricRule ips = Must(ReadPresets({"paddle"})).rules.front();
  ips.set_skip(4);
  EXPECT_EQ(rules[1].DebugString(), ips.DebugString());
  EXPECT_EQ(rules[2].name(), "loss");
  EXPECT_THAT(ErrorOf(ReadPresets({"megatorn"})), HasSubstr("did you mean \"megatron\""));
}

TEST(Job, ASinksErrorEndsTheExpansion) {
  const auto full = [](const v1::CaseSpec&) { return absl::DataLossError("full"); };
  EXPECT_EQ(ExpandJob(Define({kWholeJob}), full).status(), absl::DataLossError("full"));
}

}  // namespace
}  // namespace benchlane::spec
