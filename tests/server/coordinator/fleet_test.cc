#include <future>

#include "tests/server/coordinator/coordinating.h"

namespace benchlane::server {
namespace {

TEST_F(Coordinating, AHeartbeatAndAListingDoNotWaitForACommit) {
  Connect('a');
  ASSERT_OK(Submit("first"));
  ASSERT_OK(Sync('a', Report('a')));
  const std::string token = Tasks('a').at(0).token();

  std::promise<void> entered, release;
  in_next_transaction_ = [&] {
    entered.set_value();
    release.get_future().wait();
  };
  std::future<absl::Status> submitted =
      std::async(std::launch::async, [&] { return Submit("second").status(); });
  entered.get_future().wait();

  v1::SyncRequest heartbeat = Report('a');
  heartbeat.add_readings()->set_device_id("a0");
  EXPECT_OK(Sync('a', heartbeat));
  EXPECT_EQ(Tasks('a').at(0).token(), token);
  const v1::Agent agent = Must(coordinator_->ListAgents(/*live=*/true)).at(0);
  EXPECT_EQ(agent.readings_size(), 1);
  EXPECT_EQ(agent.holders().size(), 1);

  release.set_value();
  EXPECT_OK(submitted.get());
  EXPECT_EQ(Tasks('a').size(), 2);
  EXPECT_EQ(Must(coordinator_->ListAgents()).at(0).holders().size(), 2);
}

TEST_F(Coordinating, AListingComesInPartsThatFollowTheFleet) {
  const auto names = [&](size_t first, size_t most) {
    std::vector<std::string> found;
    for (const v1::Agent& agent : Must(coordinator_->ListAgents(false, first, most)))
      found.push_back(agent.name());
    return found;
  };
  Connect('c');
  Connect('a');
  const std::vector<std::string> two = names(0, 9);
  Connect('b');
  const std::vector<std::string> all = names(0, 9);
  ASSERT_EQ(all.size(), 3);
  EXPECT_THAT(two, testing::ElementsAre(all[0], all[2]));
  EXPECT_THAT(names(1, 1), testing::ElementsAre(all[1]));
  EXPECT_THAT(names(3, 1), testing::IsEmpty());
}

}  // namespace
}  // namespace benchlane::server
