#include "server/ingest/uploads.h"

#include "tests/server/storage/fixture.h"

namespace benchlane::server {
namespace {

using IntakeTest = StorageTest;
using testing::HasSubstr;

TEST_F(IntakeTest, AppendSkipsWhatItHasAndLeavesNoGap) {
  const Task task = Start();
  EXPECT_EQ(Must(Append(task, 0, 0, "abc")), 3);
  EXPECT_EQ(Must(Append(task, 0, 0, "ab")), 3);
  EXPECT_EQ(Must(Append(task, 0, 1, "bcde")), 5);
  EXPECT_EQ(Must(Append(task, 0, 6, "g")), 5);
  EXPECT_EQ(Must(ReadOutput(*data_, task.run_id)), "abcde");
}

TEST_F(IntakeTest, AppendRefusesBadNumbersAndTasksThatDoNotRun) {
  const Task task = Start();
  EXPECT_TRUE(absl::IsInvalidArgument(Append(task, 0, -1, "a").status()));
  EXPECT_TRUE(absl::IsInvalidArgument(Append(task, -1, 0, "a").status()));
  EXPECT_TRUE(absl::IsInvalidArgument(Append(task, kMaxArtifacts + 1, 0, "a").status()));
  Complete(task, {{"", "a"}});
  EXPECT_TRUE(absl::IsFailedPrecondition(Append(task, 0, 1, "b").status()));
  EXPECT_THAT(Must(ListFolder(data_->spool())), testing::IsEmpty());
}

TEST_F(IntakeTest, LimitsCountEachByteOnce) {
  const Task task = Start();
  ASSERT_OK(Append(task, 0, 0, std::string(kLogLimit, 'x')));
  EXPECT_EQ(ErrorOf(Append(task, 0, kLogLimit, "x")), "its log is over the limit of 3 MiB");
  const std::string half(kArtifactLimit / 2, 'x');
  for (const int output : {1, 1, 2}) ASSERT_OK(Append(task, output, 0, half));
  EXPECT_THAT(ErrorOf(Append(task, 3, 0, "x")), HasSubstr("its artifacts are over the limit"));
}

TEST_F(IntakeTest, AWriteThatFailsDoesNotCountAgainstTheLimit) {
  const Task task = Start();
  const std::string all(kArtifactLimit, 'x');
  const fs::path obstacle =
      data_->SpoolFolder(Must(coordinator_.FindTask(agent_, task.token)).task_id);
  ASSERT_OK(ReplaceFile(obstacle, ""));
  EXPECT_FALSE(Append(task, 1, 0, all).ok());
  fs::remove(obstacle);
  EXPECT_OK(Append(task, 1, 0, all));
}

TEST_F(IntakeTest, RefusesArtifactNamesThatLeadOutsideOrRepeat) {
  const Task task = Start();
  for (const char* name : {"../x", "/x", "a//b", "", "twice"}) {
    EXPECT_THAT(ErrorOf(Finish(task, {{"", ""}, {"twice", ""}, {name, ""}})),
                HasSubstr("leads outside its folder or comes twice"))
        << name;
  }
  EXPECT_EQ(ErrorOf(Finish(task, {{"a", ""}})), "the first output must be the log");
  EXPECT_EQ(ErrorOf(Finish(task, {})), "a run that succeeded needs its log");
}

TEST_F(IntakeTest, AnOutputWithTheWrongHashIsDroppedAndTakenAgain) {
  for (const size_t size : {10, 50'000}) {
    const Task task = Start();
    const std::string log = Noise(size);
    ASSERT_OK(Append(task, 0, 0, Noise(size, 2)));
    EXPECT_TRUE(absl::IsDataLoss(Finish(task, {{"", log}})));
    EXPECT_EQ(Must(Append(task, 0, std::ssize(log), "")), 0);
    EXPECT_TRUE(Must(ReadOutput(*data_, Complete(task, {{"", log}}))) == log);
  }
}

TEST_F(IntakeTest, ReadsMetricsFromALargeLogAndFromArtifacts) {
  Complete(Start({}, "metrics: {rate: {after: 'rate:'}}"),
           {{"", "rate: 1\n" + std::string(kChunkBytes - 15, '\n') + "rate: 1000\n"},
            {"metrics.json", R"({"loss": 0.25})"}});
  EXPECT_THAT(ResultsIn(*data_),
              testing::IsSupersetOf({"rate=500.5", "loss=0.25", "wall_time=1.5"}));
}

TEST_F(IntakeTest, ARunThatLacksADeclaredMetricGivesNoResultAtAll) {
  Complete(Start({}, "metrics: {rate: {after: 'rate:'}}"), {{"", "nothing\n"}});
  EXPECT_THAT(ResultsIn(*data_), testing::IsEmpty());
}

}  // namespace
}  // namespace benchlane::server
