#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/tasks/delivery.h"
#include "benchlane/v1/agent_service.grpc.pb.h"
#include "lib/rpc/access.h"

namespace benchlane::agent {

// The agent's side of the protocol. Safe for many threads.
class ServerLink {
 public:
  struct View {
    // Absent while the link is down: the agent then starts and stops nothing.
    std::shared_ptr<const v1::SyncResponse> wanted;
    // Counts the streams that have come up.
    int64_t connection = 0;
  };

  // `on_change` is called whenever the view changes.
  ServerLink(rpc::Access access, std::string name, StateFolder& state,
             std::function<void()> on_change);

  // Enrols and keeps a Sync stream up. Returns only when the server refuses the agent for good.
  absl::Status Run();

  // Sent if it differs from the last, and again at every heartbeat. That is at once, but a burst of
  // tasks that merely come and go travels together.
  void Report(const v1::SyncRequest& report);
  // They go with the next message, and cause one only while the server says that it is watched.
  void SetReadings(std::vector<v1::Reading> readings);
  View view();

  Uplink uplink();
  FetchBlobs FetcherFor(const std::string& token);
  absl::StatusOr<v1::CacheList> FindPurged(const v1::CacheList& kept);

 private:
  using SyncStream = grpc::ClientReaderWriter<v1::SyncRequest, v1::SyncResponse>;

  absl::Status Enrol();
  absl::Status SyncOnce();
  void SendReports(SyncStream& stream);
  void Publish(std::shared_ptr<const v1::SyncResponse> wanted);

  const rpc::Access access_;
  const std::string name_;
  StateFolder& state_;
  const std::string secret_;
  const std::function<void()> on_change_;
  const std::shared_ptr<grpc::Channel> channel_;
  const std::unique_ptr<v1::AgentService::Stub> stub_;

  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  std::optional<v1::SyncRequest> report_;
  std::vector<v1::Reading> readings_;
  bool unsent_ = false;
  bool has_other_tasks_ = false;
  bool stream_open_ = false;
  View view_;
};

}  // namespace benchlane::agent
