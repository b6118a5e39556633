#include "agent/tasks/delivery.h"

#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "tests/support/testing.h"

namespace benchlane::agent {
namespace {

// A task that exited with 0, and a server that keeps Append's contract.
class DeliveryTest : public testing::Test {
 protected:
  DeliveryTest() {
    launch_.set_folder(temp_.path());
    launch_.mutable_spec()->set_max_artifact_bytes(INT64_MAX);
    outcome_.set_ending(v1::Outcome::ENDING_EXITED);
    outcome_.set_exit_code(0);
    outcome_.set_wall_ns(1);
  }

  // Numbered lines, in which a wrong offset shows.
  std::string PutOutput(const std::string& name, size_t size) {
    std::string bytes;
    while (bytes.size() < size) absl::StrAppend(&bytes, name, bytes.size(), "\n");
    bytes.resize(size);
    temp_.Write("state/tasks/token/" + name, bytes);
    return bytes;
  }

  absl::StatusOr<int64_t> OnAppend(const v1::AppendRequest& request) {
    EXPECT_LE(request.data().size(), kChunkBytes);
    std::string& spool = spools_[request.output()];
    if (++appends_ == rewind_at_) spool.resize(spool.size() / 3);
    if (appends_ == break_at_) return absl::UnavailableError("the link broke");
    const int64_t known = std::ssize(spool) - request.offset();
    if (known >= 0 && known < std::ssize(request.data())) spool += request.data().substr(known);
    return std::ssize(spool);
  }

  absl::Status Deliver(Upload log = {}) {
    RETURN_IF_ERROR(ReplaceFile(task_.launch(), launch_.SerializeAsString()));
    RETURN_IF_ERROR(ReplaceFile(task_.outcome(), outcome_.SerializeAsString()));
    return DeliverTask("token", *state_, workspaces_, uplink_, log);
  }

  // An output's bytes on the server, if they match its size and hash.
  std::string Received(int index) {
    const v1::FinishRequest::Output& output = finish_.outputs().at(index);
    const std::string& bytes = output.has_content() ? output.content() : spools_[index];
    return std::ssize(bytes) == output.size() && Sha256Hex(bytes) == output.hash() ? bytes : "bad";
  }

  const TempFolder temp_;
  const std::unique_ptr<StateFolder> state_ =
      Must(StateFolder::Open(temp_.path() / "state", std::nullopt, "boot"));
  const TaskFolder task_ = state_->Task("token");
  Workspaces workspaces_{*state_};
  disk::Launch launch_;
  v1::Outcome outcome_;

  std::map<int, std::string> spools_;
  v1::FinishRequest finish_;
  int appends_ = 0;
  int rewind_at_ = 0;
  int break_at_ = 0;
  Uplink uplink_ = {[this](const v1::AppendRequest& request) { return OnAppend(request); },
                    [this](const v1::FinishRequest& request) {
                      finish_ = request;
                      return absl::OkStatus();
                    }};
};

TEST_F(DeliveryTest, SmallOutputsTravelWithTheResultUntilItIsFull) {
  const std::string log = PutOutput("log", kSmallOutputBytes);
  std::vector<std::string> artifacts;
  for (int i = 100; i < 170; ++i) {
    artifacts.push_back(PutOutput(absl::StrCat("out/", i), kSmallOutputBytes));
  }
  ASSERT_OK(Deliver());
  EXPECT_EQ(appends_, 71 - kChunkBytes / kSmallOutputBytes);
  EXPECT_TRUE(Received(0) == log);
  for (int i = 0; i < 70; ++i) EXPECT_TRUE(Received(i + 1) == artifacts[i]) << i;
}

TEST_F(DeliveryTest, GoesBackWhenTheServerHasLessThanItSaid) {
  const std::string log = PutOutput("log", 2 * kChunkBytes + 5);
  rewind_at_ = 3;
  ASSERT_OK(Deliver());
  EXPECT_TRUE(Received(0) == log);
}

TEST_F(DeliveryTest, ALogThatSeemsSentIsStillChecked) {
  const std::string log = PutOutput("log", 50'000);
  Upload upload;
  ASSERT_OK(ReplaceFile(task_.launch(), launch_.SerializeAsString()));
  ASSERT_OK(SendLog("token", task_, uplink_, upload));
  EXPECT_EQ(upload.sent, 50'000);
  spools_.clear();
  ASSERT_OK(Deliver(std::move(upload)));
  EXPECT_TRUE(Received(0) == log);
}

TEST_F(DeliveryTest, IsSafeToRepeatAfterABrokenLink) {
  PutOutput("log", 0);
  const std::string artifact = PutOutput("out/a", 2 * kChunkBytes + 5);
  break_at_ = 3;
  EXPECT_TRUE(absl::IsUnavailable(Deliver()));
  EXPECT_EQ(finish_.token(), "");
  ASSERT_OK(Deliver());
  EXPECT_EQ(Received(0), "");
  EXPECT_TRUE(Received(1) == artifact);
}

TEST_F(DeliveryTest, AnArtifactLeftBehindFailsARunButHidesNoEarlierFailure) {
  PutOutput("log", 1);
  PutOutput("out/a", 2);
  launch_.mutable_spec()->set_max_artifact_bytes(1);
  ASSERT_OK(Deliver());
  EXPECT_EQ(finish_.outcome().ending(), v1::Outcome::ENDING_FAILED);
  EXPECT_THAT(finish_.outcome().reason(), testing::HasSubstr("over the limit"));
  outcome_.set_exit_code(1);
  ASSERT_OK(Deliver());
  EXPECT_EQ(finish_.outcome().ending(), v1::Outcome::ENDING_EXITED);
  EXPECT_THAT(finish_.outcome().notes(),
              testing::ElementsAre(testing::HasSubstr("over the limit")));
}

TEST_F(DeliveryTest, OnlyAStageThatSucceededCountsAsDone) {
  PutOutput("log", 1);
  launch_.mutable_spec()->set_kind(v1::RUN_KIND_PREPARE);
  launch_.mutable_spec()->set_workspace(std::string(32, 'a'));
  ASSERT_OK(workspaces_.Enter(launch_.spec(), nullptr));
  for (const int exit_code : {1, 0}) {
    outcome_.set_exit_code(exit_code);
    ASSERT_OK(Deliver());
    EXPECT_EQ(workspaces_.Prepared().empty(), exit_code != 0);
  }
}

TEST_F(DeliveryTest, AStreamOfAppendsRecoversAsSingleOnesDo) {
  int streams = 0;
  uplink_.append_many = [&](const Uplink::NextAppend& next) {
    ++streams;
    absl::StatusOr<int64_t> size = 0;
    for (const v1::AppendRequest* one; size.ok() && (one = next()) != nullptr;) {
      size = OnAppend(*one);
    }
    return size;
  };
  const std::string log = PutOutput("log", kLargeOutputBytes + 5);
  break_at_ = 3;
  rewind_at_ = 6;
  EXPECT_TRUE(absl::IsUnavailable(Deliver()));
  ASSERT_OK(Deliver());
  EXPECT_TRUE(Received(0) == log);
  EXPECT_EQ(streams, 3);
}

}  // namespace
}  // namespace benchlane::agent
