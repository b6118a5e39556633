#include "absl/container/flat_hash_set.h"
#include "benchlane/v1/agent_service.grpc.pb.h"
#include "db/file_uses.h"
#include "lib/base/text.h"
#include "server/api/auth.h"
#include "server/api/pump.h"
#include "server/api/services.h"
#include "server/storage/sources.h"

namespace benchlane::server {
namespace {

using SyncReactor = grpc::ServerBidiReactor<v1::SyncRequest, v1::SyncResponse>;

class SyncStream : public Pump<SyncReactor, v1::SyncResponse> {
 public:
  SyncStream(Backend& backend, std::string secret)
      : Pump(backend.agent_pool, backend.notifier),
        backend_(backend),
        secret_(std::move(secret)),
        session_(backend.coordinator.NewSession()) {
    StartRead(&incoming_);
  }
  ~SyncStream() override { backend_.coordinator.Disconnect(agent_id_, session_); }

  void OnReadDone(bool ok) override {
    if (!ok) return OnCancel();
    std::unique_lock lock(inbox_mutex_);
    // Most of what a large fleet sends, and not worth waking a thread for.
    const bool is_heartbeat =
        caught_up_ && backend_.coordinator.TakeHeartbeat(agent_id_, session_, incoming_);
    if (!is_heartbeat) {
      inbox_ = std::move(incoming_);
      caught_up_ = false;
    }
    lock.unlock();
    StartRead(&incoming_);
    if (!is_heartbeat) Wake();
  }

 private:
  absl::StatusOr<PumpAction> Produce(v1::SyncResponse& wanted) override {
    const bool dismiss = backend_.closing && backend_.coordinator.settings().is_private;
    if (backend_.closing && (!dismiss || dismissed_ || sent_.empty())) {
      return absl::UnavailableError("the server is stopping");
    }
    // Again once it listens, since a revocation just before that has not woken it.
    while (revocations_ != backend_.revocations) {
      revocations_ = backend_.revocations;
      ASSIGN_OR_RETURN(const std::string id, AuthoriseAgent(backend_.data.database(), secret_));
      if (agent_id_.empty()) agent_id_ = id;
      Listen(AgentTopic(agent_id_));
    }
    std::optional<v1::SyncRequest> request;
    {
      const std::lock_guard lock(inbox_mutex_);
      request.swap(inbox_);
    }
    if (request) {
      RETURN_IF_ERROR(backend_.coordinator.Sync(agent_id_, session_, *request));
      const std::lock_guard lock(inbox_mutex_);
      caught_up_ = !inbox_;
    } else if (sent_.empty()) {
      return PumpAction::kWait;
    }
    ASSIGN_OR_RETURN(wanted, backend_.coordinator.Wanted(agent_id_, session_));
    wanted.set_purges(backend_.data.purges());
    dismissed_ = dismiss;
    if (dismiss) wanted.set_shut_down(true);
    const std::string before = std::exchange(sent_, wanted.SerializeAsString());
    return before == sent_ ? PumpAction::kWait : PumpAction::kSend;
  }

  Backend& backend_;
  const std::string secret_;
  const int64_t session_;
  std::string agent_id_;
  int64_t revocations_ = -1;
  std::string sent_;
  bool dismissed_ = false;
  v1::SyncRequest incoming_;

  std::mutex inbox_mutex_;
  std::optional<v1::SyncRequest> inbox_;  // Only the newest message matters.
  // The coordinator has seen a message, and all that came.
  bool caught_up_ = false;
};

// Trying again, or on another agent, would not mend a blob. So it fails the task.
absl::Status BlameSource(const absl::Status& read, const v1::Manifest& manifest,
                         const std::string& hash) {
  if (!absl::IsDataLoss(read) && !absl::IsNotFound(read)) return read;
  const auto entry = std::ranges::find(manifest.entries(), hash, &v1::Manifest::Entry::hash);
  return Invalid(
      "the server's copy of ",
      entry == manifest.entries().end() ? "the source's file list" : Quoted(entry->path()),
      absl::IsNotFound(read) ? " is missing" : " is damaged",
      "; submitting the job's file sends it again");
}

class AgentService final
    : public v1::AgentService::WithCallbackMethod_Sync<v1::AgentService::Service> {
 public:
  explicit AgentService(Backend& backend) : backend_(backend) {}

  grpc::Status Enrol(grpc::ServerContext* context, const v1::EnrolRequest* request,
                     v1::EnrolResponse* response) override {
    db::Database& database = backend_.data.database();
    const absl::StatusOr<v1::Token> caller =
        Authorise(database, SecretOf(*context), v1::ROLE_AGENT);
    if (!caller.ok()) return rpc::ToGrpc(caller.status());
    response->set_database_id(database.id());
    response->set_version(BENCHLANE_VERSION);
    return rpc::ToGrpc(backend_.coordinator.Enrol(*caller, *request));
  }

  SyncReactor* Sync(grpc::CallbackServerContext* context) override {
    return SyncStream::Launch<SyncStream>(backend_, SecretOf(*context));
  }

  grpc::Status GetBlobs(grpc::ServerContext* context, const v1::GetBlobsRequest* request,
                        grpc::ServerWriter<v1::BlobBatch>* writer) override {
    return AsAgent(*context, [&](const std::string& agent_id) -> absl::Status {
      ASSIGN_OR_RETURN(const v1::Manifest manifest, ManifestThatAllows(agent_id, *request));
      v1::BlobBatch batch;
      const auto flush = [&]() -> absl::Status {
        RETURN_IF_ERROR(AuthoriseAgent(backend_.data.database(), SecretOf(*context)).status());
        return writer->Write(std::exchange(batch, {})) ? absl::OkStatus() : absl::CancelledError();
      };
      size_t bytes = 0;
      for (const std::string& hash : request->hashes()) {
        const auto add = [&](absl::string_view data) {
          v1::BlobPiece& piece = *batch.add_pieces();
          piece.set_hash(hash);
          piece.set_data(data.data(), data.size());
          piece.set_last(data.empty());
          bytes += piece.ByteSizeLong();
          if (bytes < kChunkBytes) return absl::OkStatus();
          bytes = 0;
          return flush();
        };
        RETURN_IF_ERROR(BlameSource(backend_.data.blobs().Read(hash, add), manifest, hash));
        RETURN_IF_ERROR(add(""));
      }
      return flush();
    });
  }

  grpc::Status FindPurged(grpc::ServerContext* context, const v1::CacheList* kept,
                          v1::CacheList* purged) override {
    return AsAgent(*context, [&](const std::string&) {
      for (const std::string& hash : kept->blobs()) {
        if (!backend_.data.blobs().Has(hash)) purged->add_blobs(hash);
      }
      return backend_.data.database().Read([&](db::Connection& db) {
        for (const std::string& key : kept->workspaces()) {
          if (db::IsWorkspacePurged(db, key)) purged->add_workspaces(key);
        }
        return absl::OkStatus();
      });
    });
  }

  grpc::Status Append(grpc::ServerContext* context, const v1::AppendRequest* request,
                      v1::AppendResponse* response) override {
    return AsAgent(*context, [&](const std::string& agent_id) -> absl::Status {
      ASSIGN_OR_RETURN(const int64_t size, backend_.uploads.Append(agent_id, *request));
      response->set_size(size);
      return absl::OkStatus();
    });
  }

  grpc::Status AppendMany(grpc::ServerContext* context,
                          grpc::ServerReader<v1::AppendRequest>* reader,
                          v1::AppendResponse* response) override {
    grpc::Status status = AsAgent(*context, [](const std::string&) { return absl::OkStatus(); });
    for (v1::AppendRequest request; status.ok() && reader->Read(&request);) {
      status = Append(context, &request, response);
    }
    return status;
  }

  grpc::Status Finish(grpc::ServerContext* context, const v1::FinishRequest* request,
                      v1::FinishResponse*) override {
    return AsAgent(*context, [&](const std::string& agent_id) {
      return backend_.uploads.Finish(agent_id, *request);
    });
  }

 private:
  grpc::Status AsAgent(const grpc::ServerContext& context,
                       absl::FunctionRef<absl::Status(const std::string&)> work) {
    const absl::StatusOr<std::string> id =
        AuthoriseAgent(backend_.data.database(), SecretOf(context));
    return rpc::ToGrpc(id.ok() ? work(*id) : id.status());
  }

  // That of the task, since an agent reads only the source of a task that it was given.
  absl::StatusOr<v1::Manifest> ManifestThatAllows(const std::string& agent_id,
                                                  const v1::GetBlobsRequest& request) {
    ASSIGN_OR_RETURN(const ActiveTask task,
                     backend_.coordinator.FindTask(agent_id, request.token()));
    absl::StatusOr<v1::Manifest> read = ReadManifest(backend_.data.blobs(), task.manifest);
    RETURN_IF_ERROR(BlameSource(read.status(), {}, task.manifest));
    const v1::Manifest& manifest = *read;
    absl::flat_hash_set<absl::string_view> allowed;
    allowed.insert(absl::string_view(task.manifest));
    for (const v1::Manifest::Entry& entry : manifest.entries()) allowed.insert(entry.hash());
    for (const std::string& hash : request.hashes()) {
      if (!allowed.contains(hash)) {
        return absl::PermissionDeniedError(Quoted(hash) + " is not in the task's source");
      }
    }
    return read;
  }

  Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAgentService(Backend& backend) {
  return std::make_unique<AgentService>(backend);
}

}  // namespace benchlane::server
