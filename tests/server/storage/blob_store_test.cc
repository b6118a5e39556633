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
  EXPECT_TRUE(absl::IsDataLoss(BlobUpload(*data_).Add(batch)));
  EXPECT_THAT(Must(data_->blobs().ListFiles({})), testing::IsEmpty());
  EXPECT_THAT(Must(ListFolder(data_->scratch())), testing::IsEmpty());
}

TEST_F(BlobStoreTest, ANameThatIsNoHashNamesNothing) {
  for (const char* name : {"", "..", "../benchlane.db"}) {
    EXPECT_FALSE(data_->blobs().Has(name)) << name;
    EXPECT_TRUE(absl::IsNotFound(data_->blobs().Open(name).status())) << name;
  }
}

}  // namespace
}  // namespace benchlane::server
