#include "agent/server_link.h"

#include <algorithm>
#include <thread>

#include "lib/base/protocol.h"
#include "lib/log/log.h"
#include "lib/rpc/channel.h"

namespace benchlane::agent {
namespace {

constexpr int64_t kBetweenReportsMs = 20;

std::string UrgentPartOf(v1::SyncRequest report) {
  if (std::ranges::all_of(report.tasks(), [](const auto& task) { return task.stuck().empty(); }))
    report.clear_tasks();
  return report.SerializeAsString();
}

}  // namespace

ServerLink::ServerLink(rpc::Access access, std::string name, StateFolder& state,
                       std::function<void()> on_change)
    : access_(std::move(access)),
      name_(std::move(name)),
      state_(state),
      secret_(state.identity().secret()),
      on_change_(std::move(on_change)),
      channel_(rpc::OpenChannel(access_)),
      stub_(v1::AgentService::NewStub(channel_)) {}

absl::Status ServerLink::Run() {
  bool enrolled = false;
  for (absl::StatusCode last_logged = absl::StatusCode::kOk;; rpc::PauseForLink(*channel_)) {
    const int64_t connections = view().connection;
    absl::Status status = enrolled ? absl::OkStatus() : Enrol();
    if (absl::IsUnauthenticated(status)) return status;
    if (absl::IsPermissionDenied(status)) return absl::UnauthenticatedError(status.message());
    if (status.ok()) {
      status = SyncOnce();
      // A server restored from an older backup may not know the agent yet.
      enrolled = !absl::IsUnauthenticated(status);
    }
    if (absl::IsInvalidArgument(status) || absl::IsFailedPrecondition(status) ||
        absl::IsAlreadyExists(status) || absl::IsPermissionDenied(status)) {
      return status;
    }
    if (status.code() != last_logged || view().connection != connections) {
      LogWarning("no link to ", access_.address,
                 "; runs go on, and the agent keeps trying: ", status.message());
    }
    last_logged = status.code();
  }
}

absl::Status ServerLink::Enrol() {
  v1::EnrolRequest request;
  request.set_protocol(kProtocol);
  request.set_agent_id(state_.identity().agent_id());
  request.set_secret(secret_);
  request.set_name(name_);
  request.set_version(BENCHLANE_VERSION);
  v1::EnrolResponse response;
  RETURN_IF_ERROR(rpc::FromGrpc(
      stub_->Enrol(rpc::MakeContext(access_.token, absl::Seconds(30)).get(), request, &response)));
  return state_.Join(response.database_id());
}

absl::Status ServerLink::SyncOnce() {
  const auto context = rpc::MakeContext(secret_, absl::InfiniteDuration());
  const std::unique_ptr<SyncStream> stream = stub_->Sync(context.get());
  {
    const std::lock_guard lock(mutex_);
    stream_open_ = unsent_ = true;
  }
  std::thread sender([&] { SendReports(*stream); });
  for (v1::SyncResponse wanted; stream->Read(&wanted);) {
    Publish(std::make_shared<const v1::SyncResponse>(std::move(wanted)));
  }
  {
    const std::lock_guard lock(mutex_);
    stream_open_ = false;
  }
  Publish(nullptr);
  sender.join();
  return rpc::FromGrpc(stream->Finish());
}

void ServerLink::SendReports(SyncStream& stream) {
  std::unique_lock lock(mutex_);
  for (auto last_sent = std::chrono::steady_clock::now(); stream_open_;) {
    const auto due =
        last_sent + std::chrono::milliseconds(has_other_tasks_ ? kBetweenReportsMs
                                              : view_.wanted   ? view_.wanted->heartbeat_ms()
                                                               : 1000);
    if (!report_ || (!unsent_ && std::chrono::steady_clock::now() < due)) {
      report_ ? void(changed_.wait_until(lock, due)) : changed_.wait(lock);
      continue;
    }
    v1::SyncRequest request = *report_;
    request.mutable_readings()->Assign(readings_.begin(), readings_.end());
    unsent_ = has_other_tasks_ = false;
    lock.unlock();
    request.set_protocol(kProtocol);
    request.set_database_id(state_.identity().database_id());
    request.set_boot_id(state_.identity().boot_id());
    if (!stream.Write(request)) return;
    last_sent = std::chrono::steady_clock::now();
    lock.lock();
  }
}

void ServerLink::Publish(std::shared_ptr<const v1::SyncResponse> wanted) {
  const std::lock_guard lock(mutex_);
  // A dismissal stands, although the stream ends right after it.
  if (view_.wanted != nullptr && view_.wanted->shut_down()) return;
  if (wanted != nullptr && view_.wanted == nullptr) {
    ++view_.connection;
    LogInfo("connected to ", access_.address, " as ", name_);
  }
  view_.wanted = std::move(wanted);
  changed_.notify_all();
  on_change_();
}

void ServerLink::SetReadings(std::vector<v1::Reading> readings) {
  const std::lock_guard lock(mutex_);
  readings_ = std::move(readings);
  if (view_.wanted == nullptr || !view_.wanted->watched() || readings_.empty()) return;
  unsent_ = true;
  changed_.notify_all();
}

void ServerLink::Report(const v1::SyncRequest& report) {
  const std::lock_guard lock(mutex_);
  if (report_ && report_->SerializeAsString() == report.SerializeAsString()) return;
  const bool urgent = !report_ || UrgentPartOf(*report_) != UrgentPartOf(report);
  report_ = report;
  unsent_ |= urgent;
  if (!std::exchange(has_other_tasks_, true) || urgent) changed_.notify_all();
}

ServerLink::View ServerLink::view() {
  const std::lock_guard lock(mutex_);
  return view_;
}

// These calls have no deadline: a slow link or a long analysis is no fault, and keepalive pings end
// a call to a server that has gone.
Uplink ServerLink::uplink() {
  return {[this](const v1::AppendRequest& request) -> absl::StatusOr<int64_t> {
            v1::AppendResponse response;
            RETURN_IF_ERROR(rpc::FromGrpc(stub_->Append(
                rpc::MakeContext(secret_, absl::InfiniteDuration()).get(), request, &response)));
            return response.size();
          },
          [this](const v1::FinishRequest& request) {
            v1::FinishResponse response;
            return rpc::FromGrpc(stub_->Finish(
                rpc::MakeContext(secret_, absl::InfiniteDuration()).get(), request, &response));
          },
          [] {},
          [this](const Uplink::NextAppend& next) -> absl::StatusOr<int64_t> {
            v1::AppendResponse response;
            const auto context = rpc::MakeContext(secret_, absl::InfiniteDuration());
            const auto writer = stub_->AppendMany(context.get(), &response);
            for (const auto* request = next(); request != nullptr && writer->Write(*request);) {
              request = next();
            }
            writer->WritesDone();
            RETURN_IF_ERROR(rpc::FromGrpc(writer->Finish()));
            return response.size();
          }};
}

absl::StatusOr<v1::CacheList> ServerLink::FindPurged(const v1::CacheList& kept) {
  std::vector<v1::CacheList> pages(1);
  *pages[0].mutable_workspaces() = kept.workspaces();
  for (const std::string& hash : kept.blobs()) {
    if (pages.back().blobs_size() == kHashesPerCall) pages.emplace_back();
    pages.back().add_blobs(hash);
  }
  v1::CacheList purged;
  for (const v1::CacheList& page : pages) {
    v1::CacheList answer;
    RETURN_IF_ERROR(rpc::FromGrpc(
        stub_->FindPurged(rpc::MakeContext(secret_, absl::Minutes(5)).get(), page, &answer)));
    purged.MergeFrom(answer);
  }
  return purged;
}

FetchBlobs ServerLink::FetcherFor(const std::string& token) {
  return [this, token](const std::vector<std::string>& hashes, const auto& sink) -> absl::Status {
    for (size_t first = 0; first < hashes.size(); first += kHashesPerCall) {
      v1::GetBlobsRequest request;
      request.set_token(token);
      for (const std::string& hash : absl::MakeSpan(hashes).subspan(first, kHashesPerCall)) {
        request.add_hashes(hash);
      }
      const auto context = rpc::MakeContext(secret_, absl::InfiniteDuration());
      const auto reader = stub_->GetBlobs(context.get(), request);
      absl::Status stored;
      for (v1::BlobBatch batch; stored.ok() && reader->Read(&batch);) {
        for (const v1::BlobPiece& piece : batch.pieces()) {
          if (stored.ok()) stored = sink(piece);
        }
      }
      if (!stored.ok()) context->TryCancel();
      stored.Update(rpc::FromGrpc(reader->Finish()));
      RETURN_IF_ERROR(stored);
    }
    return absl::OkStatus();
  };
}

}  // namespace benchlane::agent
