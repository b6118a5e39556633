#pragma once

#include <algorithm>
#include <random>

#include "db/results.h"
#include "db/tokens.h"
#include "lib/base/protocol.h"
#include "server/ingest/uploads.h"
#include "server/storage/output_reader.h"
#include "server/storage/sources.h"
#include "tests/support/testing.h"

namespace benchlane::server {

// Bytes that do not compress, and in which a wrong offset shows.
inline std::string Noise(size_t size, unsigned seed = 1) {
  std::minstd_rand random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8);
  return bytes;
}

// Until there is no more for now.
inline absl::StatusOr<std::string> Drain(OutputReader& reader) {
  for (std::string bytes;;) {
    ASSIGN_OR_RETURN(const std::string piece, reader.Read());
    if (piece.empty()) return bytes;
    bytes += piece;
  }
}

inline absl::StatusOr<std::string> ReadOutput(DataFolder& data, int64_t run_id, int64_t offset = 0,
                                              const std::string& artifact = "") {
  v1::ReadOutputRequest request;
  request.set_run_id(run_id);
  request.set_offset(offset);
  request.set_artifact(artifact);
  ASSIGN_OR_RETURN(OutputReader reader, OutputReader::Open(data, request));
  return Drain(reader);
}

// A data folder, a coordinator and one agent with room for several tasks.
class StorageTest : public testing::Test {
 protected:
  static constexpr int64_t kLogLimit = 3 << 20;
  static constexpr int64_t kArtifactLimit = 100'000;

  struct Task {
    std::string token;
    int64_t run_id = 0;
  };
  // Names and bytes, the log first.
  using Outputs = std::vector<std::pair<std::string, std::string>>;

  void SetUp() override {
    v1::Token caller;
    ASSERT_OK(data_->database().Write([&](db::Connection& db) {
      caller.set_id(db::InsertToken(db, caller, "hash"));
      return absl::OkStatus();
    }));
    v1::EnrolRequest enrol;
    enrol.set_protocol(kProtocol);
    enrol.set_agent_id(agent_);
    enrol.set_secret(RandomHex(32));
    enrol.set_name("agent");
    ASSERT_OK(coordinator_.Enrol(caller, enrol));
    v1::SyncRequest sync;
    sync.set_protocol(kProtocol);
    sync.set_database_id(data_->database().id());
    sync.set_boot_id("boot");
    for (int i = 0; i < 4; ++i) {
      v1::Device& slot = *sync.mutable_machine()->mutable_inventory()->add_devices();
      slot.set_id(absl::StrCat("slot", i));
      slot.set_index(i);
      slot.set_vendor("cpu");
      slot.set_model("cpu");
    }
    ASSERT_OK(coordinator_.Sync(agent_, session_, sync));
  }

  // Returns the blob's hash.
  std::string PutBlob(const std::string& bytes) {
    v1::BlobBatch batch;
    v1::BlobPiece& piece = *batch.add_pieces();
    piece.set_hash(Sha256Hex(bytes));
    piece.set_data(bytes);
    piece.set_last(true);
    BlobUpload upload(*data_, now_);
    EXPECT_OK(upload.Add(batch));
    EXPECT_OK(upload.Finish());
    return piece.hash();
  }

  fs::path BlobFile(const std::string& bytes) const {
    const std::string hash = Sha256Hex(bytes);
    return data_->root() / "blobs" / hash.substr(0, 2) / hash;
  }

  void DamageBlob(const std::string& bytes) const {
    std::string file = Must(ReadFile(BlobFile(bytes)));
    file[file.size() / 3] ^= 1;
    ASSERT_OK(ReplaceFile(BlobFile(bytes), file));
  }

  // Submits a job of one run, whose source holds files with these bytes.
  Task Start(const std::vector<std::string>& files = {}, const std::string& more_yaml = "") {
    v1::Manifest manifest;
    for (const std::string& bytes : files) {
      v1::Manifest::Entry& entry = *manifest.add_entries();
      entry.set_path(absl::StrCat(manifest.entries_size()));
      entry.set_hash(PutBlob(bytes));
    }
    v1::SubmitRequest request;
    request.set_request_id(RandomHex(8));
    request.mutable_definition()->add_files()->set_text("name: j\nrun: x\nrepeat: 1\nwarmup: 0\n" +
                                                        more_yaml);
    request.mutable_source()->set_manifest(PutBlob(manifest.SerializeAsString()));
    const v1::Job job = Must(coordinator_.Submit(Must(MakeSubmission("user", request))));
    const v1::SyncResponse wanted = Must(coordinator_.Wanted(agent_, session_));
    const auto task = std::ranges::find(wanted.tasks(), job.id(),
                                        [](const auto& task) { return task.spec().job_id(); });
    CHECK(task != wanted.tasks().end());
    return {task->token(), task->spec().run_id()};
  }

  absl::StatusOr<int64_t> Append(const Task& task, int output, int64_t offset,
                                 const std::string& bytes) {
    v1::AppendRequest request;
    request.set_token(task.token);
    request.set_output(output);
    request.set_offset(offset);
    request.set_data(bytes);
    return uploads_.Append(agent_, request);
  }

  // Reports a success with these outputs, which must have been appended.
  absl::Status Finish(const Task& task, const Outputs& outputs) {
    v1::FinishRequest request;
    request.set_token(task.token);
    request.mutable_outcome()->set_ending(v1::Outcome::ENDING_EXITED);
    request.mutable_outcome()->set_exit_code(0);
    request.mutable_outcome()->set_wall_ns(1'500'000'000);
    for (const auto& [name, bytes] : outputs) {
      v1::FinishRequest::Output& output = *request.add_outputs();
      output.set_name(name);
      output.set_size(std::ssize(bytes));
      output.set_hash(Sha256Hex(bytes));
    }
    return uploads_.Finish(agent_, request);
  }

  // Appends the outputs and finishes. Returns the run.
  int64_t Complete(const Task& task, const Outputs& outputs) {
    for (int i = 0; i < std::ssize(outputs); ++i) EXPECT_OK(Append(task, i, 0, outputs[i].second));
    EXPECT_OK(Finish(task, outputs));
    return task.run_id;
  }

  // Fails the task with only what was appended for a log.
  void Abandon(const Task& task) {
    v1::FinishRequest request;
    request.set_token(task.token);
    request.mutable_outcome()->set_ending(v1::Outcome::ENDING_FAILED);
    EXPECT_OK(uploads_.Finish(agent_, request));
  }

  // "metric=value" for each result.
  static std::vector<std::string> ResultsIn(DataFolder& data) {
    const v1::ListResultsResponse page =
        Must(data.database().Get([](db::Connection& db) { return db::ListResults(db, {}); }));
    std::vector<std::string> results;
    for (const v1::Result& result : page.results()) {
      results.push_back(absl::StrCat(result.metric(), "=", result.value()));
    }
    return results;
  }

  int64_t now_ = 1000;
  const TempFolder folder_;
  const std::unique_ptr<DataFolder> data_ = Must(DataFolder::Open(folder_.path() / "data"));
  Coordinator coordinator_{data_->database(),
                           {.max_log_bytes = kLogLimit,
                            .max_artifact_bytes = kArtifactLimit,
                            .clock = [this] { return now_; },
                            .new_token = [] { return RandomHex(16); }},
                           [](const Touched&) {}};
  Uploads uploads_{*data_, coordinator_, [](int64_t) {}};
  const std::string agent_ = RandomHex(16);
  const int64_t session_ = coordinator_.NewSession();
};

}  // namespace benchlane::server
