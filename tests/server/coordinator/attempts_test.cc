#include "db/runs.h"
#include "tests/server/coordinator/coordinating.h"

namespace benchlane::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Attempting : public Coordinating {
 protected:
  void StartOnTwoNodes(const std::string& keys = "") {
    Connect('a');
    Connect('b');
    EXPECT_OK(Submit("r", "resources: {nodes: 2, devices: 2}\n" + keys));
  }

  void BeReady(char agent, int port) {
    v1::SyncRequest report = Report(agent);
    report.add_ready()->set_token(Tasks(agent).at(0).token());
    report.mutable_ready(0)->set_first_port(port);
    EXPECT_OK(Sync(agent, report));
  }

  // Ends agent a's task with a value of "ips". `met` is a kind of disturbance, or "".
  void Measure(double value, const std::string& met = "", const std::string& state = "SUCCEEDED") {
    TaskResult report = Ending(absl::StrCat(
        "state: STATE_", state,
        met.empty() ? "" : absl::StrCat(" disturbances {text: 'noise' kind: KIND_", met, "}")));
    report.metrics = {{"ips", value}, {"profile_busy", value}};
    if (Tasks('a').at(0).spec().kind() != v1::RUN_KIND_PROFILE) report.metrics.pop_back();
    EXPECT_OK(Finish('a', Tasks('a').at(0), report));
  }

  bool Quiet(char agent) { return Must(coordinator_->Wanted(Id(agent), sessions_[agent])).quiet(); }
};

TEST_F(Attempting, NodesMeetOnlyWhenAllAreReadyAndAtOnePortAcrossARestart) {
  StartOnTwoNodes();
  BeReady('a', 12000);
  EXPECT_FALSE(Tasks('a').at(0).spec().has_rendezvous());
  BeReady('b', 13000);
  Restart();
  Connect('b');
  const v1::TaskSpec spec = Tasks('b').at(0).spec();
  EXPECT_EQ(spec.node_rank(), 1);
  EXPECT_EQ(spec.rendezvous().first_port(), 12000);
  EXPECT_EQ(spec.rendezvous().nodes(0).address(), "a.lan");
}

TEST_F(Attempting, ANodeBesideTheServerIsNotGivenOutAsLoopback) {
  StartOnTwoNodes();
  BeReady('b', 13000);
  v1::SyncRequest report = Report('a');
  report.mutable_machine()->mutable_host()->set_address("127.0.0.1");
  report.mutable_machine()->mutable_host()->set_outer_address("10.0.0.1");
  report.add_ready()->set_token(Tasks('a').at(0).token());
  report.mutable_ready(0)->set_first_port(12000);
  ASSERT_OK(Sync('a', report));
  EXPECT_EQ(Tasks('b').at(0).spec().rendezvous().nodes(0).address(), "10.0.0.1");
}

TEST_F(Attempting, ARunEndsWithItsLastNodeAndCountsAllDevices) {
  StartOnTwoNodes();
  Measure(5);
  EXPECT_THAT(Tasks('a'), IsEmpty());
  EXPECT_FALSE(Tasks('b').at(0).stop());
  Restart();
  Connect('b');
  ASSERT_OK(Finish('b', Tasks('b').at(0)));
  EXPECT_EQ(Results().at(0).value(), 5);
  EXPECT_EQ(Results().at(0).devices(), 4);
}

TEST_F(Attempting, OneNodesFailureStopsTheRest) {
  StartOnTwoNodes();
  ASSERT_OK(Finish('b', Tasks('b').at(0), Ending("state: STATE_FAILED reason: 'exit code 3'")));
  EXPECT_TRUE(Tasks('a').at(0).stop());
  ASSERT_OK(Finish('a', Tasks('a').at(0), Ending("state: STATE_CANCELLED")));
  EXPECT_EQ(FirstCase(), "FAILED: node 1 (b): exit code 3");
}

TEST_F(Attempting, ANodeThatFailsBecauseItsPeerRebootedIsTriedAgain) {
  StartOnTwoNodes();
  ASSERT_OK(Finish('a', Tasks('a').at(0), Ending("state: STATE_FAILED")));
  Connect('b', "second");
  EXPECT_EQ(FirstCase(), "RUNNING: ");
  EXPECT_FALSE(Tasks('a').at(0).stop());
}

TEST_F(Attempting, OnlyTheNodesThatLackAStageRunIt) {
  Connect('a');
  ASSERT_OK(Submit("first", "prepare: {build: make}"));
  for (int run = 0; run < 2; ++run) ASSERT_OK(Finish('a', Tasks('a').at(0)));
  Connect('b');
  ASSERT_OK(Submit("second", "prepare: {build: make}\nresources: {nodes: 2}"));
  EXPECT_THAT(Tasks('a'), IsEmpty());
  EXPECT_EQ(Tasks('b').at(0).spec().kind(), v1::RUN_KIND_PREPARE);
  ASSERT_OK(Finish('b', Tasks('b').at(0)));
  EXPECT_EQ(Tasks('a').at(0).spec().kind(), v1::RUN_KIND_MEASURE);
}

TEST_F(Attempting, ADisturbedRunIsRepeatedAndKeptOutOfTheResult) {
  Connect('a');
  ASSERT_OK(Submit("r", "repeat: 2"));
  const int64_t run_id = Tasks('a').at(0).spec().run_id();
  Measure(1, "THROTTLING");
  Measure(2, "FOREIGN_PROCESS", "FAILED");
  EXPECT_EQ(Tasks('a').at(0).spec().run_id(), run_id);
  Measure(10);
  Measure(20);
  const v1::Result result = Results().at(0);
  EXPECT_EQ(result.value(), 15);
  EXPECT_FALSE(result.disturbed());
  EXPECT_THAT(result.notes(), ElementsAre("2 runs that met interference had to be repeated"));
  const v1::Run run =
      Must(database_->Get([&](db::Connection& db) { return db::GetRun(db, run_id); }))->run();
  EXPECT_EQ(run.attempts(0).reason(), "set aside: noise");
}

TEST_F(Attempting, TheBudgetOutlastsARestartAndThenTheResultSaysItIsDisturbed) {
  Connect('a');
  ASSERT_OK(Submit("r", "interference_budget: 1\nrepeat: 2"));
  Measure(1, "THROTTLING");
  Restart();
  Connect('a');
  Measure(2, "THROTTLING");
  Restart();
  Connect('a');
  Measure(4);
  const v1::Result result = Results().at(0);
  EXPECT_EQ(result.value(), 3);
  EXPECT_TRUE(result.disturbed());
  EXPECT_THAT(result.notes(), ElementsAre(HasSubstr("disturbed: 1 of 2 runs")));
}

TEST_F(Attempting, RecordOnlyMarks) {
  Connect('a');
  ASSERT_OK(Submit("r", "on_interference: record"));
  Measure(1, "FOREIGN_PROCESS");
  EXPECT_FALSE(Results().at(0).disturbed());
  EXPECT_THAT(Results().at(0).notes(), ElementsAre("1 of 1 run met interference: noise"));
}

TEST_F(Attempting, ThrottlingDoesNotExcuseAFailure) {
  Connect('a');
  ASSERT_OK(Submit());
  Measure(1, "THROTTLING", "FAILED");
  EXPECT_EQ(FirstCase(), "FAILED: ");
}

TEST_F(Attempting, AProfileRunComesLastAndAddsOnlyItsTracesFigures) {
  Connect('a');
  ASSERT_OK(Submit("r", "profile: {run: traced, repeat: 2}"));
  Measure(10);
  EXPECT_EQ(Tasks('a').at(0).spec().command().script(), "traced");
  Measure(1);
  Measure(3);
  std::vector<std::string> results;
  for (const v1::Result& result : Results()) {
    results.push_back(absl::StrCat(result.metric(), "=", result.value(), " n=", result.n()));
  }
  EXPECT_THAT(results,
              ElementsAre("ips=10 n=1", "wall_time=0 n=1", "peak_rss=0 n=1", "profile_busy=2 n=2"));
}

TEST_F(Attempting, AFailedProfileRunFailsItsCaseAndKeepsTheMeasurements) {
  Connect('a');
  ASSERT_OK(Submit("r", "profile: {}"));
  Measure(10);
  Measure(1, "", "FAILED");
  EXPECT_EQ(FirstCase(), "FAILED: profile: ");
  EXPECT_EQ(Results().at(0).value(), 10);
}

TEST_F(Attempting, AMachineIsQuietOnlyWhileAnExclusiveLaneMeasuresThere) {
  Connect('a');
  Connect('b');
  Connect('c', "another machine");
  ASSERT_OK(Submit("r", "resources: {exclusive: true, agent: a}\nprepare: {build: make}"));
  EXPECT_FALSE(Quiet('b'));
  ASSERT_OK(Finish('a', Tasks('a').at(0)));
  EXPECT_TRUE(Quiet('a') && Quiet('b'));
  EXPECT_FALSE(Quiet('c'));
  ASSERT_OK(Submit("other", "resources: {agent: b}\nprepare: {build: make}"));
  EXPECT_THAT(FirstCase(2), HasSubstr("an exclusive case is measuring"));
  Measure(1);
  EXPECT_FALSE(Quiet('b'));
}

TEST_F(Attempting, AgentsAreWatchedOnlyWhileSomebodyKeepsAsking) {
  Connect('a');
  const auto watched = [&] {
    return Must(coordinator_->Wanted(Id('a'), sessions_['a'])).watched();
  };
  ASSERT_OK(coordinator_->ListAgents());
  EXPECT_FALSE(watched());
  ASSERT_OK(coordinator_->ListAgents(/*live=*/true));
  EXPECT_TRUE(watched());
  ASSERT_OK(coordinator_->Tick(absl::Seconds(10)));
  EXPECT_FALSE(watched());
}

}  // namespace
}  // namespace benchlane::server
