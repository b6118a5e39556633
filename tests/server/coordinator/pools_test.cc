#include "server/fleet/pools.h"

#include "tests/server/coordinator/coordinating.h"

namespace benchlane::server {
namespace {

class Pools : public Coordinating {
 protected:
  // Of an agent in the allocation "p/" and its name.
  v1::SyncRequest Allocated(char agent, int64_t minutes, bool leaving = false) {
    v1::SyncRequest request = Report(agent);
    request.mutable_machine()->set_allocation(std::string("p/") + agent);
    request.set_remaining_ms(minutes * 60'000);
    request.set_leaving(leaving);
    return request;
  }
  void Join(char agent, int64_t minutes) {
    Connect(agent);
    EXPECT_OK(Sync(agent, Allocated(agent, minutes)));
  }
  bool Dismissed(char agent) {
    return Must(coordinator_->Wanted(Id(agent), sessions_[agent])).shut_down();
  }
  size_t FleetAfter(absl::Duration elapsed) {
    EXPECT_OK(coordinator_->Tick(elapsed));
    return Must(coordinator_->ListAgents()).size();
  }
  static v1::SyncPoolRequest PoolNamed(const std::string& name) {
    v1::SyncPoolRequest request;
    request.set_pool(name);
    return request;
  }
};

TEST_F(Pools, ALaneMayTakeAllItsTimeoutsTogether) {
  ASSERT_OK(Submit("r",
                   "timeout: 10m\nwarmup: 1\nrepeat: 2\nvariants: {a: {x: 1}, b: {x: 2}}\n"
                   "prepare: {build: {run: make, timeout: 1h}}"));
  const Coordinator::Load load = Must(coordinator_->CurrentLoad());
  EXPECT_EQ(absl::Milliseconds(load.demands.at(0).longest_ms()), 2 * absl::Minutes(60 + 3 * 10));
}

TEST_F(Pools, OneDemandCoversAllUsersAndPriorities) {
  ASSERT_OK(Submit("r", "matrix: {n: [1, 2]}", "bob"));
  ASSERT_OK(Submit("s", "priority: 5"));
  const std::vector<v1::Demand> demands = Must(coordinator_->CurrentLoad()).demands;
  ASSERT_EQ(demands.size(), 1);
  EXPECT_EQ(demands[0].cases(), 3);
  EXPECT_EQ(demands[0].first_job_id(), 1);
}

TEST_F(Pools, ACaseThatIsTooLongForAnAgentKeepsNoDeviceFromOthers) {
  Join('a', 30);
  ASSERT_OK(Submit("r", "timeout: 31m\nresources: {devices: 2}"));
  EXPECT_THAT(FirstCase(), testing::HasSubstr("add up to 31m00s and agent a has 30m00s left"));
  ASSERT_OK(Submit("s", "timeout: 30m"));
  EXPECT_EQ(Tasks('a').size(), 1);
}

TEST_F(Pools, AnAgentThatAsksToLeaveFinishesItsLanesAndGetsNoMore) {
  Join('a', 30);
  ASSERT_OK(Submit("r", "timeout: 1m"));
  ASSERT_OK(Sync('a', Allocated('a', 29, /*leaving=*/true)));
  ASSERT_OK(Submit("s", "timeout: 1m"));
  EXPECT_EQ(FleetAfter(absl::Seconds(1)), 1);
  EXPECT_FALSE(Dismissed('a'));
  ASSERT_EQ(Tasks('a').size(), 1);
  ASSERT_OK(Finish('a', Tasks('a')[0]));
  EXPECT_TRUE(Dismissed('a'));
  Disconnect('a');
  EXPECT_EQ(FleetAfter(absl::Seconds(1)), 0);
  EXPECT_EQ(FirstCase(1), "SUCCEEDED: ");
}

TEST_F(Pools, TheEndOfAnAllocationMovesItsCasesWithoutALease) {
  Join('a', 30);
  ASSERT_OK(Submit("r", "timeout: 1m"));
  Connect('b');
  ASSERT_OK(Sync('a', Allocated('a', 0, /*leaving=*/true)));
  FleetAfter(absl::ZeroDuration());
  EXPECT_TRUE(Dismissed('a'));
  EXPECT_EQ(Tasks('b').size(), 1);
}

TEST_F(Pools, OnlyItsOwnPoolEndsAnAgentAndOnlyOnceItIsOffline) {
  Join('a', 30);
  ASSERT_OK(Submit("r", "timeout: 1m"));
  EXPECT_EQ(Must(coordinator_->SyncPool(admin_, PoolNamed("p"))).agents(0).lanes(), 1);
  Disconnect('a');
  v1::SyncPoolRequest listed = PoolNamed("p");
  listed.add_allocations("a");
  ASSERT_OK(coordinator_->SyncPool(admin_, listed));
  ASSERT_OK(coordinator_->SyncPool(admin_, PoolNamed("q")));
  ASSERT_OK(coordinator_->SyncPool(Caller("other", v1::ROLE_AGENT), PoolNamed("p")));
  EXPECT_EQ(FleetAfter(absl::ZeroDuration()), 1);
  EXPECT_EQ(Must(coordinator_->SyncPool(admin_, PoolNamed("p"))).demands_size(), 1);
  EXPECT_THAT(FirstCase(), testing::EndsWith("(after: the allocation of agent a ended)"));
}

TEST_F(Pools, AfterTheLeaseOnlyAnAllocationsAgentIsForgotten) {
  Join('a', 30);
  ASSERT_OK(Submit("r", "timeout: 1m"));
  Connect('b');
  Restart();
  EXPECT_EQ(FleetAfter(absl::Seconds(10)), 2);
  FleetAfter(absl::Seconds(1));
  EXPECT_EQ(FleetAfter(absl::Seconds(1)), 1);
}

TEST_F(Pools, ACaseWaitsForAPoolsAcceleratorsWhileThePoolIsHeardFrom) {
  Connect('a');
  v1::SyncRequest cpu_only = Report('a');
  *cpu_only.mutable_machine() = Box("a", {"cpu"}).machine;
  ASSERT_OK(Sync('a', cpu_only));
  v1::SyncPoolRequest request = PoolNamed("p");
  request.set_vendor("nvidia");
  request.set_accelerators(8);
  request.set_lasts_ms(5000);
  ASSERT_OK(coordinator_->SyncPool(admin_, request));
  ASSERT_OK(Submit());
  EXPECT_EQ(FleetAfter(absl::Seconds(5)), 1);
  EXPECT_EQ(FirstCase(), "QUEUED: needs 1 nvidia device, but such agents are started on demand");
  FleetAfter(absl::Seconds(1));
  EXPECT_EQ(Tasks('a').size(), 1);
}

TEST_F(Pools, ANoteLapses) {
  ASSERT_OK(Submit());
  v1::SyncPoolRequest request = PoolNamed("p");
  request.set_lasts_ms(5000);
  request.set_cpu_slots(1);
  (*request.mutable_notes())[Must(coordinator_->CurrentLoad()).demands.at(0).key()] = "soon";
  ASSERT_OK(coordinator_->SyncPool(admin_, request));
  FleetAfter(absl::Seconds(5));
  EXPECT_EQ(FirstCase(), "QUEUED: needs 1 CPU slot, but such agents are started on demand; soon");
  FleetAfter(absl::Seconds(1));
  EXPECT_EQ(FirstCase(), "QUEUED: no agent has joined the server");
  EXPECT_FALSE(coordinator_->SyncPool(admin_, PoolNamed("a/b")).ok());
}

}  // namespace
}  // namespace benchlane::server
