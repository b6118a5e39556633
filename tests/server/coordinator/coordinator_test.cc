#include <future>

#include "tests/server/coordinator/coordinating.h"

namespace benchlane::server {
namespace {

TEST_F(Coordinating, TheSameRequestOfOneUserGivesTheSameJob) {
  EXPECT_EQ(Must(Submit("r")).id(), 1);
  Restart();
  EXPECT_EQ(Must(Submit("r")).id(), 1);
  EXPECT_EQ(Must(Submit("r", "", "bo")).id(), 2);
}

TEST_F(Coordinating, AFailedWriteLeavesNoTraceAndHeals) {
  Connect('a');
  Script("CREATE TEMP TRIGGER t BEFORE INSERT ON tasks BEGIN SELECT RAISE(ABORT, 'no room'); END");
  EXPECT_EQ(ErrorOf(Submit()), "database: no room");
  EXPECT_EQ(Tasks('a').size(), 0);
  Script("DROP TRIGGER t");
  EXPECT_EQ(Must(Submit()).id(), 1);
  EXPECT_EQ(Tasks('a').size(), 1);
}

TEST_F(Coordinating, ARunMovesWhenTheLeaseEndsAndItsLateResultIsRefused) {
  Connect('a');
  ASSERT_OK(Submit());
  const v1::WantedTask first = Tasks('a').at(0);
  Disconnect('a');
  ASSERT_OK(coordinator_->Tick(absl::Seconds(10)));
  EXPECT_THAT(FirstCase(), testing::StartsWith("RUNNING: agent a is offline"));
  ASSERT_OK(coordinator_->Tick(absl::Seconds(1)));
  EXPECT_EQ(FirstCase(),
            "QUEUED: needs 1 nvidia device (H100), but agent a is offline (after: agent a was away "
            "for over 10s)");
  Connect('b');
  EXPECT_EQ(Tasks('b').at(0).spec().run_id(), first.spec().run_id());
  EXPECT_TRUE(absl::IsFailedPrecondition(Finish('a', first)));
  EXPECT_OK(Finish('b', Tasks('b').at(0)));
  EXPECT_EQ(FirstCase(), "SUCCEEDED: ");
}

TEST_F(Coordinating, AHeartbeatOrARestartRenewsTheLease) {
  Connect('a');
  ASSERT_OK(Submit());
  ASSERT_OK(coordinator_->Tick(absl::Seconds(9)));
  ASSERT_OK(Sync('a', Report('a')));
  ASSERT_OK(coordinator_->Tick(absl::Seconds(9)));
  Restart();
  ASSERT_OK(coordinator_->Tick(absl::Seconds(9)));
  EXPECT_THAT(FirstCase(), testing::StartsWith("RUNNING: agent a is offline"));
}

TEST_F(Coordinating, ACaseFailsWhenItHasLostThreeLanes) {
  Connect('a');
  ASSERT_OK(Submit());
  Connect('a', "second");
  Connect('a', "third");
  EXPECT_EQ(FirstCase(), "RUNNING: ");
  Connect('a', "fourth");
  EXPECT_EQ(FirstCase(), "FAILED: lost 3 times; last: agent a rebooted");
  EXPECT_TRUE(coordinator_->Idle());
}

TEST_F(Coordinating, AFailedRunIsNotTriedAgain) {
  Connect('a');
  ASSERT_OK(Submit());
  ASSERT_OK(Finish('a', Tasks('a').at(0), Ending("state: STATE_FAILED reason: 'exit code 1'")));
  EXPECT_EQ(FirstCase(), "FAILED: exit code 1");
  EXPECT_EQ(Tasks('a').size(), 0);
}

TEST_F(Coordinating, OnlyTheOwnerOrAnAdminCancels) {
  ASSERT_OK(Submit("r"));
  ASSERT_OK(Submit("s"));
  EXPECT_EQ(coordinator_->Cancel(Caller("bo", v1::ROLE_USER), 1).status(),
            absl::PermissionDeniedError("job 1 is ann's; only they or an admin may cancel it"));
  EXPECT_EQ(FirstCase(), "QUEUED: no agent has joined the server");
  EXPECT_EQ(Must(coordinator_->Cancel(Caller("ann", v1::ROLE_USER), 1)).state(),
            v1::STATE_CANCELLED);
  EXPECT_EQ(Must(coordinator_->Cancel(admin_, 2)).state(), v1::STATE_CANCELLED);
  EXPECT_EQ(ErrorOf(coordinator_->Cancel(admin_, 3)), "there is no job 3");
}

TEST_F(Coordinating, ACancelledJobRunsUntilItsAgentHasStoppedIt) {
  Connect('a');
  ASSERT_OK(Submit());
  EXPECT_EQ(Must(coordinator_->Cancel(admin_, 1)).state(), v1::STATE_RUNNING);
  EXPECT_TRUE(Tasks('a').at(0).stop());
  ASSERT_OK(Finish('a', Tasks('a').at(0), Ending("state: STATE_CANCELLED")));
  EXPECT_EQ(FirstCase(), "CANCELLED: ");
}

TEST_F(Coordinating, ANameIsTakenWhileItsAgentIsOnlineOrHoldsALane) {
  Connect('a');
  EXPECT_TRUE(absl::IsAlreadyExists(Enrol('b', "a")));
  ASSERT_OK(Submit());
  Disconnect('a');
  EXPECT_TRUE(absl::IsAlreadyExists(Enrol('b', "a")));
  ASSERT_OK(coordinator_->Tick(absl::Seconds(11)));
  EXPECT_OK(Enrol('b', "a"));
  EXPECT_EQ(Sync('a', Report('a')), absl::PermissionDeniedError("this agent was removed"));
}

TEST_F(Coordinating, AnAgentCannotTouchAnothersTask) {
  Connect('a');
  ASSERT_OK(Submit());
  Connect('b');
  const v1::WantedTask task = Tasks('a').at(0);
  EXPECT_TRUE(absl::IsFailedPrecondition(coordinator_->FindTask(Id('b'), task.token()).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(Finish('b', task)));
  EXPECT_OK(Finish('a', task));
}

TEST_F(Coordinating, RefusesAnAgentOfAnotherDatabase) {
  Connect('a');
  v1::SyncRequest request = Report('a');
  request.set_database_id("other");
  EXPECT_EQ(Sync('a', request),
            Precondition("the agent's tasks belong to another server's database"));
}

TEST_F(Coordinating, NeverSendsTheSpecOfATaskThatHasStarted) {
  Connect('a');
  ASSERT_OK(Submit());
  EXPECT_TRUE(Tasks('a').at(0).has_spec());
  v1::SyncRequest request = Report('a');
  request.add_tasks()->set_token(Tasks('a').at(0).token());
  ASSERT_OK(Sync('a', request));
  Connect('a');
  EXPECT_FALSE(Tasks('a').at(0).has_spec());
}

TEST_F(Coordinating, AnOldStreamCannotComeBackAfterANewerOneHasEnded) {
  Connect('a');
  const int64_t old_session = sessions_['a'];
  Connect('a', "second");
  ASSERT_OK(Submit());
  Disconnect('a');
  EXPECT_TRUE(absl::IsAborted(coordinator_->Sync(Id('a'), old_session, Report('a'))));
  EXPECT_THAT(FirstCase(), testing::StartsWith("RUNNING: agent a is offline"));
}

TEST_F(Coordinating, OneLanePreparesAWorkspaceForAll) {
  Connect('a');
  ASSERT_OK(Submit("r", "prepare: {build: make}"));
  ASSERT_OK(Submit("s", "prepare: {build: make}"));
  ASSERT_EQ(Tasks('a').size(), 1);
  EXPECT_EQ(FirstCase(2), "RUNNING: waiting for another case to prepare its workspace");
  ASSERT_OK(Finish('a', Tasks('a').at(0)));
  EXPECT_EQ(Tasks('a').at(0).spec().kind(), v1::RUN_KIND_MEASURE);
  EXPECT_EQ(Tasks('a').at(1).spec().kind(), v1::RUN_KIND_MEASURE);
}

TEST_F(Coordinating, AWorkspaceIsNotPreparedAgainUnderACaseThatMeasuresInIt) {
  Connect('a');
  ASSERT_OK(Submit("r", "prepare: {build: make}"));
  ASSERT_OK(Submit("s", "prepare: {build: make}\nrepeat: 2"));
  ASSERT_OK(Finish('a', Tasks('a').at(0)));
  ASSERT_OK(Finish('a', Tasks('a').at(0),
                   {.end = Ending("state: STATE_LOST").end, .workspace_missing = true}));
  for (int repeat = 0; repeat < 2; ++repeat) {
    ASSERT_EQ(Tasks('a').size(), 1);
    EXPECT_EQ(Tasks('a').at(0).spec().job_id(), 2);
    ASSERT_OK(Finish('a', Tasks('a').at(0)));
  }
  EXPECT_EQ(Tasks('a').at(0).spec().kind(), v1::RUN_KIND_PREPARE);
}

TEST_F(Coordinating, ResultsThatArriveTogetherCountOnceEachOrNotAtAll) {
  const std::string agents = "abcdef";
  for (const char agent : agents) Connect(agent);
  ASSERT_OK(Submit("r", "matrix: {i: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]}"));
  std::vector<std::pair<char, v1::WantedTask>> tasks;
  for (const char agent : agents + agents) {
    for (const v1::WantedTask& task : Tasks(agent)) tasks.emplace_back(agent, task);
  }
  ASSERT_EQ(tasks.size(), 24);
  const auto finish_all = [&] {
    std::vector<std::future<absl::Status>> calls;
    calls.reserve(tasks.size());
    for (const auto& one : tasks) {
      calls.push_back(
          std::async(std::launch::async, [&] { return Finish(one.first, one.second); }));
    }
    std::map<absl::StatusCode, int> counts;
    for (std::future<absl::Status>& call : calls) ++counts[call.get().code()];
    return counts;
  };
  using testing::Pair;
  Script("CREATE TEMP TRIGGER t BEFORE UPDATE ON cases BEGIN SELECT RAISE(ABORT, 'no room'); END");
  EXPECT_THAT(finish_all(), testing::ElementsAre(Pair(absl::StatusCode::kInternal, 24)));
  Script("DROP TRIGGER t");
  EXPECT_THAT(finish_all(), testing::ElementsAre(Pair(absl::StatusCode::kOk, 12),
                                                 Pair(absl::StatusCode::kFailedPrecondition, 12)));
  EXPECT_TRUE(coordinator_->Idle());
}

}  // namespace
}  // namespace benchlane::server
