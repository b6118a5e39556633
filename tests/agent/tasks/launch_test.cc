#include "agent/tasks/launch.h"

#include "google/protobuf/text_format.h"
#include "tests/support/testing.h"

namespace benchlane::agent {
namespace {

absl::StatusOr<Environment> EnvironmentOf(const std::string& spec_text,
                                          const Environment& inherited = {}) {
  v1::TaskSpec spec;
  CHECK(google::protobuf::TextFormat::ParseFromString(spec_text, &spec));
  return MakeEnvironment(spec, {"/work", "/out", "/build", 20000}, inherited);
}

TEST(MakeEnvironment, InheritsNeitherAccessNorALaunchersRank) {
  const Environment environment = Must(EnvironmentOf(
      "", {{"BENCHLANE_ACCESS", "x"}, {"RANK", "3"}, {"OLDPWD", "/"}, {"HOME", "/home"}}));
  for (const char* name : {"BENCHLANE_ACCESS", "RANK", "OLDPWD"}) {
    EXPECT_FALSE(environment.contains(name)) << name;
  }
  EXPECT_EQ(environment.at("HOME"), "/home");
}

TEST(MakeEnvironment, DescribesTheRun) {
  const Environment expected = {
      {"BENCHLANE_JOB", "4"},       {"BENCHLANE_RUN", "9"},    {"BENCHLANE_KIND", "warmup"},
      {"BENCHLANE_REPEAT", "2"},    {"BENCHLANE_OUT", "/out"}, {"BENCHLANE_BUILD", "/build"},
      {"BENCHLANE_PORT", "20000"},  {"MASTER_PORT", "20001"},  {"PWD", "/work"},
      {"CUDA_VISIBLE_DEVICES", "3"}};
  EXPECT_THAT(Must(EnvironmentOf("job_id: 4 run_id: 9 kind: RUN_KIND_WARMUP repeat: 2 "
                                 "devices {vendor: 'nvidia' index: 3}",
                                 {{"CUDA_VISIBLE_DEVICES", "0,3"}, {"MASTER_PORT", "1"}})),
              testing::IsSupersetOf(expected));
}

TEST(MakeEnvironment, CompletesParametersAndEnvFromTheRunsVariables) {
  const Environment environment =
      Must(EnvironmentOf("command { params {name: 'log' value: '${BENCHLANE_OUT}/$PATH'}"
                         "          env {name: 'PATH' value: '${BENCHLANE_BUILD}/$$:${PATH}'} }",
                         {{"PATH", "/bin"}, {"log", "inherited"}}));
  EXPECT_EQ(environment.at("log"), "/out/$PATH");
  EXPECT_EQ(environment.at("PATH"), "/build/$:/bin");
}

TEST(MakeEnvironment, AnUnsetVariableIsTheJobsFault) {
  const absl::Status status = EnvironmentOf("command {env {name: 'A' value: '${UNSET}'}}").status();
  EXPECT_TRUE(absl::IsInvalidArgument(status));
  EXPECT_THAT(ErrorOf(status), testing::ContainsRegex("^env A: .*UNSET"));
}

}  // namespace
}  // namespace benchlane::agent
