#include "agent/supervisor/log_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "tests/support/testing.h"

namespace benchlane::agent {
namespace {

TEST(LogFile, KeepsExactlyItsLimit) {
  const TempFolder folder;
  const fs::path path = folder.Write("log", "");
  LogFile log(Must(OpenFile(path, O_WRONLY)), 5);
  log.Add("abc");
  log.Add("de");
  EXPECT_FALSE(log.over_limit());
  log.Add("f");
  EXPECT_TRUE(log.over_limit());
  EXPECT_EQ(Must(ReadFile(path)), "abcde");
}

// A log on a full disk.
class FullLogTest : public testing::Test {
 protected:
  void MakeRoom() { ASSERT_EQ(dup2(Must(OpenFile(path_, O_WRONLY)).get(), number_), number_); }

  const TempFolder folder_;
  const fs::path path_ = folder_.Write("log", "");
  Fd full_ = Must(OpenFile("/dev/full", O_WRONLY));
  const int number_ = full_.get();
  LogFile log_{std::move(full_), INT64_MAX};
};

TEST_F(FullLogTest, WritesWhatWaitedOnceThereIsRoom) {
  log_.Add("one ");
  log_.Add("two ");
  EXPECT_FALSE(log_.Flush());
  MakeRoom();
  log_.Add("three");
  EXPECT_TRUE(log_.Flush());
  EXPECT_OK(log_.failure());
  EXPECT_EQ(Must(ReadFile(path_)), "one two three");
}

TEST_F(FullLogTest, GivesUpWhenTooMuchWaitsAndLeavesNoGap) {
  log_.Add(std::string((64 << 20) + 1, 'x'));
  EXPECT_TRUE(absl::IsResourceExhausted(log_.failure()));
  MakeRoom();
  log_.Add("later");
  EXPECT_TRUE(log_.Flush());
  EXPECT_EQ(FileSize(path_), 0);
}

}  // namespace
}  // namespace benchlane::agent
