#include "agent/tasks/launch.h"

#include <nlohmann/json.hpp>

#include "agent/tasks/nodes.h"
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

TEST(MakeEnvironment, PointsEachLauncherAtTheFirstNode) {
  const Environment expected = {
      {"MASTER_ADDR", "10.0.0.1"},   {"MASTER_PORT", "12001"},
      {"BENCHLANE_PORT", "20000"},   {"BENCHLANE_NODE_ADDRESSES", "10.0.0.1,10.0.0.2"},
      {"PET_NNODES", "2"},           {"PET_NODE_RANK", "1"},
      {"PET_NPROC_PER_NODE", "2"},   {"PADDLE_MASTER", "10.0.0.1:12001"},
      {"POD_IP", "10.0.0.2"},        {"MS_WORKER_NUM", "4"},
      {"HCCL_IF_BASE_PORT", "12032"}};
  EXPECT_THAT(Must(EnvironmentOf(
                  "nodes: 2 node_rank: 1 devices {vendor: 'ascend'} devices {index: 1} rendezvous {"
                  "first_port: 12000 nodes {address: '10.0.0.1'} nodes {address: '10.0.0.2'}}")),
              testing::IsSupersetOf(expected));
}

TEST(MakeEnvironment, TellsLaunchersOfOneNodeToo) {
  const Environment expected = {
      {"PET_NNODES", "1"},    {"PET_NPROC_PER_NODE", "2"},    {"NODE_RANK", "0"},
      {"MS_WORKER_NUM", "2"}, {"MS_SCHED_HOST", "127.0.0.1"}, {"MS_SCHED_PORT", "20001"}};
  EXPECT_THAT(Must(EnvironmentOf("nodes: 1 devices {vendor: 'nvidia'} devices {index: 1}")),
              testing::IsSupersetOf(expected));
}

TEST(RankTable, NumbersChipsInTheirVisibleOrderAndNeedsEveryAddress) {
  v1::Rendezvous rendezvous;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
      "nodes {address: 'a' devices {index: 1 physical_id: 7 device_ip: '1.0.0.7'}"
      "                    devices {index: 0 physical_id: 4 device_ip: '1.0.0.4'}}"
      "nodes {address: 'b' devices {index: 0 physical_id: 0 device_ip: '2.0.0.0'}}",
      &rendezvous));
  EXPECT_EQ(nlohmann::json::parse(RankTable(rendezvous)), nlohmann::json::parse(R"({
    "status": "completed", "version": "1.0", "server_count": "2", "server_list": [
      {"server_id": "a", "device": [{"device_id": "4", "device_ip": "1.0.0.4", "rank_id": "0"},
                                    {"device_id": "7", "device_ip": "1.0.0.7", "rank_id": "1"}]},
      {"server_id": "b", "device": [{"device_id": "0", "device_ip": "2.0.0.0", "rank_id": "2"}]}]})"));
  rendezvous.mutable_nodes(1)->mutable_devices(0)->clear_device_ip();
  EXPECT_EQ(RankTable(rendezvous), "");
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
