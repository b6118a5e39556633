#include "server/storage/output_reader.h"

#include "tests/server/storage/fixture.h"

namespace benchlane::server {
namespace {

class OutputReaderTest : public StorageTest {
 protected:
  OutputReader Follow(const Task& task) {
    v1::ReadOutputRequest request;
    request.set_run_id(task.run_id);
    return Must(OutputReader::Open(*data_, request));
  }

  void ExpectAtEveryOffset(const Task& task, const std::string& log) {
    for (const size_t offset : {size_t{0}, size_t{1}, kChunkBytes - 1, kChunkBytes, kChunkBytes + 1,
                                log.size() - 1, log.size(), log.size() + 1}) {
      EXPECT_TRUE(Must(ReadOutput(*data_, task.run_id, offset)) ==
                  log.substr(std::min(offset, log.size())))
          << offset << " of " << log.size();
    }
  }
};

TEST_F(OutputReaderTest, ReadsFromAnyOffsetInTheSpoolTheDatabaseAndTheBlobStore) {
  for (const size_t size : {size_t{kSmallOutputBytes}, 2 * kChunkBytes + 5}) {
    const Task task = Start();
    const std::string log = Noise(size);
    ASSERT_OK(Append(task, 0, 0, log));
    ExpectAtEveryOffset(task, log);
    ASSERT_OK(Finish(task, {{"", log}}));
    EXPECT_EQ(PathExists(BlobFile(log)), size > kSmallOutputBytes);
    ExpectAtEveryOffset(task, log);
  }
}

TEST_F(OutputReaderTest, AWindowEndsAtItsLimitAndKnowsTheWholeSize) {
  const Task task = Start();
  const std::string log = Noise(2 * kChunkBytes + 5);
  const auto expect_windows = [&] {
    for (const size_t limit : {size_t{0}, size_t{3}, kChunkBytes + 1}) {
      v1::ReadOutputRequest request;
      request.set_run_id(task.run_id);
      request.set_offset(7);
      request.set_limit(limit);
      OutputReader reader = Must(OutputReader::Open(*data_, request));
      EXPECT_TRUE(Must(Drain(reader)) == log.substr(7, limit)) << limit;
      EXPECT_TRUE(reader.ended());
      EXPECT_EQ(Must(reader.Size()), log.size());
    }
  };
  ASSERT_OK(Append(task, 0, 0, log));
  expect_windows();
  ASSERT_OK(Finish(task, {{"", log}}));
  expect_windows();
}

TEST_F(OutputReaderTest, AFollowerGetsEachByteOnceWhileTheLogMoves) {
  for (const size_t size : {200, 50'000}) {
    const Task task = Start();
    const std::string log = Noise(size);
    OutputReader reader = Follow(task);
    EXPECT_EQ(Must(Drain(reader)), "");
    ASSERT_OK(Append(task, 0, 0, log.substr(0, 100)));
    EXPECT_EQ(Must(Drain(reader)), log.substr(0, 100));
    EXPECT_FALSE(reader.ended());
    Complete(task, {{"", log}});
    EXPECT_TRUE(Must(Drain(reader)) == log.substr(100));
    EXPECT_TRUE(reader.ended());
  }
}

TEST_F(OutputReaderTest, AFollowerReadsNoMoreOfASpoolThatFailedItsHash) {
  const Task task = Start();
  const std::string log = Noise(50'000);
  OutputReader reader = Follow(task);
  ASSERT_OK(Append(task, 0, 0, log.substr(0, 100)));
  ASSERT_OK(Drain(reader));
  ASSERT_OK(Append(task, 0, 100, std::string(log.size() - 100, 'x')));
  ASSERT_TRUE(absl::IsDataLoss(Finish(task, {{"", log}})));
  Complete(task, {{"", log}});
  EXPECT_TRUE(Must(Drain(reader)) == log.substr(100));
}

TEST_F(OutputReaderTest, NoticesDamageWhereverTheLastPieceEnds) {
  // At some of these sizes zstd gives the last byte before it has read the checksum.
  for (size_t size = kChunkBytes - 12; size <= kChunkBytes; size += 3) {
    const std::string log = Noise(size);
    const int64_t run = Complete(Start(), {{"", log}});
    DamageBlob(log);
    EXPECT_TRUE(absl::IsDataLoss(ReadOutput(*data_, run).status())) << size;
  }
}

TEST_F(OutputReaderTest, FindsArtifactsByNameAndSaysWhatIsMissing) {
  const int64_t run = Complete(Start(), {{"", "log"}, {"a/\xff", "bytes"}, {"empty", ""}});
  EXPECT_EQ(Must(ReadOutput(*data_, run, 2, "a/\xff")), "tes");
  EXPECT_EQ(Must(ReadOutput(*data_, run, 0, "empty")), "");
  EXPECT_EQ(ErrorOf(ReadOutput(*data_, run, 0, "b")), R"(run 1 has no artifact "b")");
  EXPECT_EQ(ErrorOf(ReadOutput(*data_, 9)), "there is no run 9");
  EXPECT_EQ(ErrorOf(ReadOutput(*data_, run, -1)), "the offset is negative");
}

}  // namespace
}  // namespace benchlane::server
