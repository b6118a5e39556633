#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/ingest/uploads.h"
#include "tests/sim/world.h"

namespace benchlane::sim {

// One Sync call. Each end may close it without the other knowing yet.
struct Stream {
  std::string agent_id;
  std::deque<v1::SyncRequest> up;
  std::deque<v1::SyncResponse> down;
  bool agent_closed = false;
  // Why the server closed it.
  absl::Status end;

  // The server's end.
  int64_t session = 0;
  bool woken = false;
  // The latest answer, and whether it was dropped on its way.
  std::string sent;
  bool resend = false;
};

// The real coordinator, database and uploads, behind what the gRPC handlers would do.
class Server {
 public:
  // Makes `folder`, and removes it at the end.
  Server(World& world, fs::path folder);
  Server(const Server&) = delete;
  ~Server();

  void Restart();
  // Makes every write fail, or those to one table, so that a transaction fails half way.
  void BreakWrites();
  void HealWrites();

  std::shared_ptr<Stream> Accept(const std::string& agent_id);
  // Takes the stream's next message, if there is one, and answers if there is news.
  void Serve(Stream& stream);
  void Close(Stream& stream, const absl::Status& why);
  const std::vector<std::shared_ptr<Stream>>& streams();

  absl::StatusOr<int64_t> Append(const std::string& agent_id, const v1::AppendRequest& request);
  absl::Status Finish(const std::string& agent_id, const v1::FinishRequest& request);

  server::Coordinator& coordinator() { return *coordinator_; }
  server::DataFolder& data() { return *data_; }
  const v1::Token& admin() const { return admin_; }
  // The tasks that a call has named since the last time, whose stored logs may have changed.
  std::set<std::string> TakeUploads() { return std::exchange(uploads_, {}); }

 private:
  void Start();
  void Stop();
  void Script(const std::string& sql);
  absl::Status Exchange(Stream& stream);

  World& world_;
  const fs::path folder_;
  v1::Token admin_;
  int64_t tokens_ = 0;
  std::set<std::string> uploads_;
  // The statement that undoes BreakWrites.
  std::string cure_;
  std::vector<std::shared_ptr<Stream>> streams_;
  std::unique_ptr<server::DataFolder> data_;
  std::optional<server::Coordinator> coordinator_;
  std::optional<server::Uploads> ingest_;
};

}  // namespace benchlane::sim
