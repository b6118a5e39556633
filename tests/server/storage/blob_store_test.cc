#include "server/storage/blob_store.h"

#include "tests/server/storage/fixture.h"

namespace benchlane::server {
namespace {

using BlobStoreTest = StorageTest;

TEST_F(BlobStoreTest, GivesBackWhatItTook) {
  for (const std::string& bytes :
       {std::string(), Noise(10), Noise(kChunkBytes + 1), std::string(3 * kChunkBytes, 'z')}) {
    const std::string hash = PutBlob(bytes);
    EXPECT_TRUE(Must(data_->blobs().ReadWhole(hash, std::ssize(bytes))) == bytes) << bytes.size();
    EXPECT_THAT(ErrorOf(data_->blobs().ReadWhole(hash, std::ssize(bytes) - 1)),
                testing::HasSubstr("over the limit"));
  }
}

TEST_F(BlobStoreTest, NoticesAFlippedBitAndAShortFile) {
  const std::string bytes = Noise(200'000);
  const std::string hash = PutBlob(bytes);
  DamageBlob(bytes);
  EXPECT_TRUE(absl::IsDataLoss(data_->blobs().ReadWhole(hash, INT64_MAX).status()));
  for (const int size : {200'000, 0}) {
    PutBlob(bytes);
    fs::resize_file(BlobFile(bytes), size);
    EXPECT_TRUE(absl::IsDataLoss(data_->blobs().ReadWhole(hash, INT64_MAX).status())) << size;
  }
}

TEST_F(BlobStoreTest, KeepsNothingOfABlobWithTheWrongHash) {
  v1::BlobBatch batch;
  v1::BlobPiece& piece = *batch.add_pieces();
  piece.set_hash(Sha256Hex("promised"));
  piece.set_data("sent");
  piece.set_last(true);
  EXPECT_TRUE(absl::IsDataLoss(BlobUpload(*data_, now_).Add(batch)));
  EXPECT_THAT(Must(data_->blobs().ListHashes()), testing::IsEmpty());
  EXPECT_THAT(Must(ListFolder(data_->scratch())), testing::IsEmpty());
}

TEST_F(BlobStoreTest, ANameThatIsNoHashNamesNothing) {
  for (const char* name : {"", "..", "../benchlane.db"}) {
    EXPECT_FALSE(data_->blobs().Has(name)) << name;
    EXPECT_TRUE(absl::IsNotFound(data_->blobs().Open(name).status())) << name;
  }
}

TEST_F(BlobStoreTest, SkipsWholeFramesHoweverItWasFed) {
  constexpr int64_t kMiB = 1 << 20;
  const std::string bytes = Noise(3 * kMiB);
  for (const size_t piece : {size_t{700'001}, bytes.size()}) {
    BlobStore::Drafts drafts;
    drafts.push_back(Must(data_->blobs().Begin()));
    for (size_t at = 0; at < bytes.size(); at += piece) {
      ASSERT_OK(drafts[0]->Add(absl::string_view(bytes).substr(at, piece)));
    }
    ASSERT_OK(drafts[0]->Close(Sha256Hex(bytes)));
    ASSERT_OK(data_->blobs().Commit(drafts));
    for (const int64_t offset : {kMiB - 1, kMiB, 3 * kMiB - 1, 3 * kMiB, 9 * kMiB}) {
      BlobReader reader = Must(data_->blobs().Open(Sha256Hex(bytes)));
      const int64_t skipped = Must(reader.Skip(offset));
      EXPECT_EQ(skipped, std::min<int64_t>(offset / kMiB, 3) * kMiB);
      std::string rest;
      for (std::string more; !(more = Must(reader.Read())).empty();) rest += more;
      EXPECT_TRUE(rest == bytes.substr(skipped)) << piece << " " << offset;
    }
  }
}

TEST_F(BlobStoreTest, NoticesAFileCutBetweenFrames) {
  const std::string bytes = Noise(1 << 20);
  const std::string hash = PutBlob(bytes);
  PutBlob("");  // The same as its last frame.
  fs::resize_file(BlobFile(bytes), FileSize(BlobFile(bytes)) - FileSize(BlobFile("")));
  EXPECT_TRUE(absl::IsDataLoss(data_->blobs().ReadWhole(hash, INT64_MAX).status()));
}

TEST_F(BlobStoreTest, ForgetsHavingSeenABlobThatHasGone) {
  const BlobStore& blobs = data_->blobs();
  ASSERT_TRUE(blobs.WasSound(PutBlob("pruned")));
  ASSERT_OK(blobs.Remove(Sha256Hex("pruned")));
  EXPECT_FALSE(blobs.WasSound(Sha256Hex("pruned")));

  ASSERT_TRUE(blobs.WasSound(PutBlob("deleted")));
  fs::remove(BlobFile("deleted"));
  EXPECT_TRUE(absl::IsNotFound(blobs.ReadWhole(Sha256Hex("deleted"), 100).status()));
  EXPECT_FALSE(blobs.WasSound(Sha256Hex("deleted")));
}

TEST_F(BlobStoreTest, AnotherBlobsFileIsNotSoundAndAnUploadMendsIt) {
  const BlobStore& blobs = data_->blobs();
  const std::string hash = PutBlob("right");
  PutBlob("wrong, but well formed");
  fs::copy(BlobFile("wrong, but well formed"), BlobFile("right"),
           fs::copy_options::overwrite_existing);
  EXPECT_FALSE(blobs.IsSound(hash));
  EXPECT_TRUE(absl::IsDataLoss(blobs.ReadWhole(hash, 100).status()));
  PutBlob("right");
  EXPECT_TRUE(blobs.IsSound(hash));
}

}  // namespace
}  // namespace benchlane::server
