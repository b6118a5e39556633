#include "tests/sim/server.h"

#include <array>

#include "db/tokens.h"
#include "lib/log/log.h"
#include "tests/support/testing.h"

namespace benchlane {

// The linker takes this in place of lib/log's, whose lines would flood the output.
void WriteLog(bool /*warning*/, const std::string& /*line*/) {}

namespace sim {

Server::Server(World& world, fs::path folder) : world_(world), folder_(std::move(folder)) {
  Start();
  admin_.set_name("root");
  admin_.set_role(v1::ROLE_ADMIN);
  EXPECT_OK(data_->database().Write([&](db::Connection& db) {
    admin_.set_id(db::InsertToken(db, admin_, "hash"));
    return absl::OkStatus();
  }));
}

Server::~Server() {
  Stop();
  RemoveTree(folder_).IgnoreError();
}

void Server::Start() {
  data_ = Must(server::DataFolder::Open(folder_));
  coordinator_.emplace(data_->database(),
                       server::Settings{.lease = absl::Seconds(kLeaseSeconds),
                                        .clock = [this] { return world_.wall_clock_ms; },
                                        .new_token = [this] { return TokenOf(++tokens_); }},
                       [this](const server::Touched& touched) {
                         for (const auto& stream : streams_) {
                           stream->woken |= touched.agents.contains(stream->agent_id);
                         }
                       });
  ingest_.emplace(*data_, *coordinator_, [](int64_t) {});
}

void Server::Stop() {
  for (const auto& stream : streams_) stream->end.Update(absl::UnavailableError("it stopped"));
  streams_.clear();
  ingest_.reset();
  coordinator_.reset();
  data_.reset();
  cure_.clear();
}

void Server::Restart() {
  Stop();
  for (auto& [token, task] : world_.tasks) task.reported = false;
  Start();
}

void Server::Script(const std::string& sql) {
  EXPECT_OK(data_->database().Write([&](db::Connection& db) { return db.Script(sql); }));
}

void Server::BreakWrites() {
  static constexpr std::array kWrites = {
      "INSERT ON case_specs", "INSERT ON events",   "INSERT ON held_devices",
      "INSERT ON tasks",      "INSERT ON outputs",  "INSERT ON points",
      "UPDATE ON agents",     "UPDATE ON attempts", "DELETE ON held_devices"};
  HealWrites();
  if (world_.OneIn(3)) {
    Script("PRAGMA query_only = ON");
    cure_ = "PRAGMA query_only = OFF";
  } else {
    Script(absl::StrCat("CREATE TEMP TRIGGER no_room BEFORE ", world_.Pick(kWrites),
                        " BEGIN SELECT RAISE(ABORT, 'no room'); END"));
    cure_ = "DROP TRIGGER no_room";
  }
}

void Server::HealWrites() {
  if (!cure_.empty()) Script(std::exchange(cure_, ""));
}

std::shared_ptr<Stream> Server::Accept(const std::string& agent_id) {
  return streams_.emplace_back(std::make_shared<Stream>(
      Stream{.agent_id = agent_id, .session = coordinator_->NewSession()}));
}

const std::vector<std::shared_ptr<Stream>>& Server::streams() {
  std::erase_if(streams_, [](const auto& stream) { return !stream->end.ok(); });
  return streams_;
}

void Server::Close(Stream& stream, const absl::Status& why) {
  stream.end = why;
  coordinator_->Disconnect(stream.agent_id, stream.session);
}

void Server::Serve(Stream& stream) {
  const absl::Status status = Exchange(stream);
  if (absl::IsAborted(status)) world_.Reach("stream superseded");
  if (!status.ok()) Close(stream, status);
}

absl::Status Server::Exchange(Stream& stream) {
  const bool woken = std::exchange(stream.woken, false);
  if (stream.up.empty() && (!woken || stream.sent.empty())) return absl::OkStatus();
  if (!woken && !stream.sent.empty()) {
    const auto wanted = coordinator_->Wanted(stream.agent_id, stream.session);
    world_.Require(!wanted.ok() || wanted->SerializeAsString() == stream.sent,
                   "what an agent should hold changed, and its stream was not woken");
  }
  if (!stream.up.empty()) {
    const v1::SyncRequest request = std::move(stream.up.front());
    stream.up.pop_front();
    RETURN_IF_ERROR(coordinator_->Sync(stream.agent_id, stream.session, request));
    for (const v1::HeldTask& task : request.tasks()) world_.tasks[task.token()].reported = true;
  }
  ASSIGN_OR_RETURN(v1::SyncResponse wanted, coordinator_->Wanted(stream.agent_id, stream.session));
  const std::string before = std::exchange(stream.sent, wanted.SerializeAsString());
  if (std::exchange(stream.resend, false) || before != stream.sent) {
    stream.down.push_back(std::move(wanted));
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Server::Append(const std::string& agent_id,
                                       const v1::AppendRequest& request) {
  uploads_.insert(request.token());
  return ingest_->Append(agent_id, request);
}

absl::Status Server::Finish(const std::string& agent_id, const v1::FinishRequest& request) {
  uploads_.insert(request.token());
  const int before = world_.tasks[request.token()].final_state;
  absl::Status status = ingest_->Finish(agent_id, request);
  world_.Require(before == 0 || !status.ok(), "a late result was accepted for ", request.token());
  world_.Require(!absl::IsDataLoss(status) && !absl::IsInvalidArgument(status),
                 "a sound result was refused: ", status.message());
  if (before == v1::STATE_LOST) world_.Reach("late result");
  if (absl::IsInternal(status)) world_.Reach("result not written");
  return status;
}

}  // namespace sim
}  // namespace benchlane
