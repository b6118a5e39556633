#include "server/scheduling/scheduler.h"

#include <random>

#include "absl/strings/str_join.h"
#include "tests/server/scheduling/fleet.h"

namespace benchlane::server {
namespace {

class Scheduling : public testing::Test {
 protected:
  void Join(const std::string& name, const std::vector<std::string>& models) {
    scheduler_.SetOffer(name, Box(name, models));
  }

  // A case's job is its id's tens.
  void Add(int64_t id, const disk::Demand& demand = Wants(), const std::string& user = "ann",
           int priority = 0) {
    scheduler_.Enqueue({id, id / 10, user, priority, demand});
  }

  // Ends a case, then places all that fit, as "case:devices".
  std::string Place(int64_t ended = 0) {
    scheduler_.Release(ended);
    std::vector<std::string> placed;
    while (const std::optional<Placement> next = scheduler_.PlaceNext()) {
      placed.push_back(absl::StrCat(next->case_id, ":"));
      for (const db::LaneNode& node : next->nodes) {
        for (const v1::Device& device : node.devices.devices()) placed.back() += device.id();
      }
    }
    return absl::StrJoin(placed, " ");
  }

  Scheduler scheduler_;
};

TEST_F(Scheduling, GoesByPriorityThenAge) {
  Add(20);
  Add(10, Wants("vendor: 'nvidia'"));
  Add(30, Wants(), "ann", 1);
  Add(5, Wants(), "bo", -1);
  Join("a", {"H100"});
  EXPECT_EQ(Place(), "30:a0");
  EXPECT_EQ(Place(30), "10:a0");
  EXPECT_EQ(Place(10), "20:a0");
  EXPECT_EQ(Place(20), "5:a0");
  EXPECT_EQ(Place(5), "");
  EXPECT_TRUE(scheduler_.idle());
}

TEST_F(Scheduling, UsersTakeTurnsEvenOnOneDevice) {
  for (const int id : {10, 11}) Add(id);
  for (const int id : {20, 21}) Add(id, Wants(), "bo");
  Join("a", {"H100"});
  EXPECT_EQ(Place(), "10:a0");
  EXPECT_EQ(Place(10), "20:a0");
  EXPECT_EQ(Place(20), "11:a0");
  EXPECT_EQ(Place(11), "21:a0");
}

TEST_F(Scheduling, ServesTheUserWhoHoldsFewestDevices) {
  Join("a", {"H100", "H100", "H100", "H100"});
  Add(10, Wants("devices: 2"));
  Add(11);
  for (const int id : {20, 21}) Add(id, Wants(), "bo");
  EXPECT_EQ(Place(), "10:a0a1 20:a2 21:a3");
  EXPECT_EQ(scheduler_.HolderOf("a2")->job_id, 2);
}

TEST_F(Scheduling, SmallCasesDoNotStarveALargeOne) {
  Join("a", {"H100", "H100"});
  for (const int id : {10, 11, 12}) Add(id);
  EXPECT_EQ(Place(), "10:a0 11:a1");
  Add(20, Wants("devices: 2"), "bo");
  EXPECT_EQ(Place(10), "");
  EXPECT_EQ(Place(11), "20:a0a1");
  EXPECT_EQ(Place(20), "12:a0");
}

TEST_F(Scheduling, AnExclusiveCaseGetsAnIdleMachineAndKeepsIt) {
  Join("a", {"H100", "H100", "cpu"});
  Add(10);
  EXPECT_EQ(Place(), "10:a0");
  Add(20, Wants("exclusive: true"), "bo");
  Add(30, Wants("vendor: 'cpu'"));
  EXPECT_EQ(Place(), "");
  EXPECT_EQ(Place(10), "20:a0");
  EXPECT_EQ(Place(20), "30:a2");
}

TEST_F(Scheduling, ACaseThatCanNeverFitHoldsNobodyUp) {
  Join("a", {"H100"});
  Add(10, Wants("devices: 2"), "ann", 1);
  Add(20);
  EXPECT_EQ(Place(), "20:a0");
}

TEST_F(Scheduling, AJobStaysOnTheModelOfItsFirstCase) {
  Join("a", {"A100"});
  Join("b", {"H100"});
  for (const int id : {10, 11, 20}) Add(id);
  EXPECT_EQ(Place(), "10:a0 20:b0");
  EXPECT_EQ(Place(20), "");
  EXPECT_EQ(scheduler_.WhyWaiting({11, 1, "ann", 0, Wants()}),
            "waiting for its turn on 1 nvidia device (A100)");
  EXPECT_EQ(Place(10), "11:a0");
}

TEST_F(Scheduling, WaitsForAnOfflineGpuRatherThanUseACpu) {
  Join("c", {"cpu"});
  Offer offline = Box("g", {"H100"});
  offline.unavailable = "offline";
  scheduler_.SetOffer("g", offline);
  Add(10);
  EXPECT_EQ(Place(), "");
  Join("g", {"H100"});
  EXPECT_EQ(Place(), "10:g0");
}

TEST_F(Scheduling, CasesThatCollectFromOneWorkdirTakeTurns) {
  Join("a", {"H100", "H100", "H100"});
  for (const int id : {10, 11}) Add(id, Wants("", "workdirs: '/w/' collects: true"));
  Add(20, Wants("", "workdirs: '/other/' collects: true"));
  Add(30, Wants("", "workdirs: '/w/'"));
  EXPECT_EQ(Place(), "10:a0 20:a2");  // Case 11 keeps a1 while it waits.
  EXPECT_EQ(Place(10), "11:a0");
  EXPECT_EQ(Place(11), "30:a0");
}

TEST_F(Scheduling, ADeviceOfTwoAgentsIsHandedOutOnce) {
  Join("a", {"H100"});
  Offer twin = Box("a", {"H100"});
  twin.name = "b";
  scheduler_.SetOffer("b", twin);
  Add(10);
  Add(20, Wants("agent: 'b'"));
  EXPECT_EQ(Place(), "10:a0");
  EXPECT_EQ(Place(10), "20:a0");
}

TEST_F(Scheduling, DropsOnlyTheCancelledJobsCases) {
  for (const int id : {10, 20, 21, 30}) Add(id);
  scheduler_.DropWaiting(2);
  Join("a", {"H100", "H100", "H100"});
  EXPECT_EQ(Place(), "10:a0 30:a1");
}

TEST_F(Scheduling, GivesAllNodesOfOneModelOrNone) {
  Join("a", {"H100"});
  Join("b", {"A100"});
  Add(10, Wants("nodes: 2"));
  EXPECT_EQ(Place(), "");
  EXPECT_EQ(scheduler_.WhyWaiting({.demand = Wants("nodes: 2")}),
            "needs 2 nodes, each with 1 nvidia device, but the fleet has only 1 of one model");
  Add(20);
  EXPECT_EQ(Place(), "20:a0") << "a lane that cannot be keeps nothing back";
  Join("c", {"A100"});
  EXPECT_EQ(Place(), "10:b0c0");
}

TEST_F(Scheduling, NodesThatOfferTheSameDevicesTakeDifferentOnes) {
  Offer twin = Box("a", {"H100", "H100"});
  scheduler_.SetOffer("a", twin);
  twin.name = "b";
  scheduler_.SetOffer("b", twin);
  Add(10, Wants("nodes: 2 devices: 2"));
  Add(20, Wants("nodes: 2"));
  EXPECT_EQ(Place(), "20:a0a1");
}

TEST_F(Scheduling, AStreamOfSmallCasesDoesNotStarveAFourNodeCase) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    scheduler_ = {};
    for (const char* name : {"a", "b", "c", "d", "e", "f"}) Join(name, {"H100", "H100", "H100"});
    std::mt19937 random(seed);
    std::vector<int64_t> running;
    int64_t next_id = 1000;
    const auto refill = [&] {
      for (int i = 0; i < 18; ++i) Add(next_id++, Wants(), seed % 2 == 0 ? "ann" : "bo");
      while (const auto next = scheduler_.PlaceNext()) running.push_back(next->case_id);
    };
    refill();
    ASSERT_EQ(running.size(), 18);
    const int64_t large = next_id += 10;
    Add(large, Wants("nodes: 4 devices: 3"));
    next_id += 10;
    int ended = 0;
    for (; std::ranges::count(running, large) == 0; ++ended) {
      ASSERT_LT(ended, 200) << "seed " << seed;
      std::swap(running[random() % running.size()], running.back());
      scheduler_.Release(running.back());
      running.pop_back();
      refill();
    }
    EXPECT_GE(ended, 12);
  }
}

TEST_F(Scheduling, KeepsALaneOnOneNumaNodeAndOneCard) {
  Offer offer = Box("a", std::vector<std::string>(8, "910B"));
  for (v1::Device& chip : *offer.machine.mutable_inventory()->mutable_devices()) {
    chip.set_numa_node(chip.index() / 4);
    chip.set_card(chip.index() / 2);
  }
  scheduler_.SetOffer("a", offer);
  Add(10);
  Add(20, Wants("devices: 4"));
  Add(30, Wants("devices: 2"));
  EXPECT_EQ(Place(), "10:a0 20:a4a5a6a7 30:a2a3");
  Add(40, Wants("devices: 5"));
  EXPECT_EQ(Place(20), "40:a1a4a5a6a7");
}

TEST_F(Scheduling, WhatItRemembersOfAChangingFleetDecidesAsAFreshLookWould) {
  const std::vector<std::vector<std::string>> stocks = {
      {"cpu"}, {"H100"}, {"H100", "H100"}, {"A100", "cpu"}, {"910B", "910B"}};
  const std::vector<disk::Demand> demands = {Wants(), Wants("devices: 2"), Wants("nodes: 2"),
                                             Wants("agent: 'b'"),
                                             Wants("nodes: 3 vendor: 'nvidia'")};
  int placed = 0;
  for (int seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    Scheduler used;
    std::vector<db::Claim> claims;
    for (int id = 1; id <= 2; ++id)
      used.Enqueue(
          claims.emplace_back(db::Claim{id, id, "ann", 0, demands[random() % demands.size()]}));
    for (int change = 0; change < 30; ++change) {
      const std::string name(1, static_cast<char>('a' + random() % 4));
      Offer offer = Box(name, stocks[random() % stocks.size()]);
      if (random() % 3 != 0) offer.unavailable = "offline";
      random() % 5 == 0 ? used.RemoveOffer(name) : used.SetOffer(name, offer);
      Scheduler fresh;
      for (const auto& [id, known] : used.offers()) fresh.SetOffer(id, known);
      for (const db::Claim& claim : claims) fresh.Enqueue(claim);
      const std::optional<Placement> expected = fresh.PlaceNext(), got = used.PlaceNext();
      ASSERT_EQ(got.value_or(Placement()).case_id, expected.value_or(Placement()).case_id) << seed;
      if (!got) continue;
      EXPECT_EQ(used.AgentsOf(got->case_id), fresh.AgentsOf(got->case_id)) << seed;
      ++placed;
      break;
    }
  }
  EXPECT_GT(placed, 200);
}

TEST_F(Scheduling, RandomCasesAllRunAndNeverOverlap) {
  Join("a", {"H100", "H100", "H100", "H100", "cpu"});
  Join("b", {"A100", "A100", "H100", "H100", "cpu"});
  std::mt19937 random(1);
  std::map<int64_t, disk::Demand> demands;
  std::map<int64_t, Placement> running;
  size_t placed = 0;
  for (int64_t id = 10; id < 1000 || !running.empty(); ++id) {
    if (id < 1000) {
      v1::Resources& resources = *demands[id].mutable_resources();
      resources.set_devices(1 + static_cast<int>(random() % 3));
      resources.set_exclusive(random() % 10 == 0);
      if (resources.devices() < 3 && random() % 4 == 0) resources.set_nodes(2);
      if (resources.devices() == 1 && random() % 3 == 0) resources.set_vendor("cpu");
      Add(id, demands[id], absl::StrCat("user", random() % 3), id % 7 == 0 ? 1 : 0);
    }
    if (!running.empty() && random() % 5 != 0) {
      const auto ended = std::next(running.begin(), static_cast<int>(random() % running.size()));
      scheduler_.Release(running.extract(ended).key());
    }
    while (const std::optional<Placement> next = scheduler_.PlaceNext()) {
      const v1::Resources& resources = demands[next->case_id].resources();
      ASSERT_EQ(next->nodes.size(), std::max(resources.nodes(), 1));
      std::set<std::string> held;
      std::set<std::string> barred;
      for (const auto& [other_id, other] : running) {
        for (const db::LaneNode& node : other.nodes) {
          if (resources.exclusive() || demands[other_id].resources().exclusive()) {
            barred.insert(node.agent_id);
          }
          for (const v1::Device& device : node.devices.devices()) held.insert(device.id());
        }
      }
      for (const db::LaneNode& node : next->nodes) {
        ASSERT_TRUE(barred.insert(node.agent_id).second);
        ASSERT_EQ(node.devices.devices_size(), resources.devices());
        for (const v1::Device& device : node.devices.devices()) {
          ASSERT_TRUE(held.insert(device.id()).second);
          ASSERT_EQ(device.model(), next->nodes[0].devices.devices(0).model());
        }
      }
      running[next->case_id] = *next;
      ++placed;
    }
  }
  EXPECT_EQ(placed, demands.size());
  EXPECT_TRUE(scheduler_.idle());
}

}  // namespace
}  // namespace benchlane::server
