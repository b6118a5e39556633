#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "db/results.h"
#include "db/tokens.h"
#include "lib/base/protocol.h"
#include "server/coordinator/coordinator.h"
#include "tests/server/scheduling/fleet.h"

namespace benchlane::server {

// A coordinator on a database of its own. Agents are named by a hex digit, and have two GPUs.
class Coordinating : public testing::Test {
 protected:
  Coordinating() {
    EXPECT_OK(database_->Write([&](db::Connection& db) {
      admin_.set_id(db::InsertToken(db, admin_, "hash"));
      return absl::OkStatus();
    }));
    Restart();
  }

  static v1::Token Caller(const std::string& name, v1::Role role) {
    v1::Token token;
    token.set_name(name);
    token.set_role(role);
    return token;
  }
  static std::string Id(char agent) { return std::string(32, agent); }

  void Restart() {
    coordinator_.emplace(*database_,
                         Settings{.lease = absl::Seconds(10),
                                  .clock =
                                      [this] {
                                        if (in_next_transaction_)
                                          std::exchange(in_next_transaction_, nullptr)();
                                        return 1000;
                                      },
                                  .new_token = [this] { return absl::StrCat(++tokens_); }},
                         [](const Touched&) {});
  }

  absl::Status Enrol(char agent, const std::string& name) {
    v1::EnrolRequest request;
    request.set_protocol(kProtocol);
    request.set_agent_id(Id(agent));
    request.set_secret(Id(agent) + Id(agent));
    request.set_name(name);
    return coordinator_->Enrol(admin_, request);
  }

  v1::SyncRequest Report(char agent, const std::string& boot = "first") {
    v1::SyncRequest request;
    request.set_protocol(kProtocol);
    request.set_database_id(database_->id());
    request.set_boot_id(boot);
    *request.mutable_machine() = Box({agent}, {"H100", "H100"}).machine;
    return request;
  }

  // Ends the agent's stream, if it has one, and opens another.
  void Connect(char agent, const std::string& boot = "first") {
    EXPECT_OK(Enrol(agent, {agent}));
    Disconnect(agent);
    sessions_[agent] = coordinator_->NewSession();
    EXPECT_OK(Sync(agent, Report(agent, boot)));
  }
  void Disconnect(char agent) { coordinator_->Disconnect(Id(agent), sessions_[agent]); }
  absl::Status Sync(char agent, const v1::SyncRequest& request) {
    return coordinator_->Sync(Id(agent), sessions_[agent], request);
  }

  std::vector<v1::WantedTask> Tasks(char agent) {
    const v1::SyncResponse wanted = Must(coordinator_->Wanted(Id(agent), sessions_[agent]));
    return {wanted.tasks().begin(), wanted.tasks().end()};
  }

  absl::StatusOr<v1::Job> Submit(const std::string& request_id = "r", const std::string& keys = "",
                                 const std::string& user = "ann") {
    v1::SubmitRequest request;
    request.set_request_id(request_id);
    request.mutable_definition()->add_files()->set_text("run: bench\n" + keys);
    request.mutable_source()->set_manifest(std::string(64, 'a'));
    return coordinator_->Submit(Must(MakeSubmission(user, request)));
  }

  // `fields` are those of a TaskEnd, in text format.
  static TaskResult Ending(const std::string& fields = "state: STATE_SUCCEEDED") {
    TaskResult report;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(fields, &report.end));
    return report;
  }

  absl::Status Finish(char agent, const v1::WantedTask& task, const TaskResult& report = Ending()) {
    return coordinator_->Finish(Id(agent), task.token(), report);
  }

  // The state and reason of the job's first case.
  std::string FirstCase(int64_t job_id = 1) {
    std::vector<v1::Case> cases = Must(
        database_->Get([&](db::Connection& db) { return db::ListCases(db, job_id, 0, false, 1); }));
    EXPECT_OK(coordinator_->ExplainWaits(cases));
    return absl::StrCat(v1::State_Name(cases.at(0).state()).substr(6), ": ", cases[0].reason());
  }

  std::vector<v1::Result> Results() {
    const v1::ListResultsResponse all =
        Must(database_->Get([&](db::Connection& db) { return db::ListResults(db, {}); }));
    return {all.results().begin(), all.results().end()};
  }

  void Script(const std::string& sql) {
    EXPECT_OK(database_->Write([&](db::Connection& db) { return db.Script(sql); }));
  }

  // Called once, under the coordinator's lock.
  std::function<void()> in_next_transaction_;
  TempFolder folder_;
  std::unique_ptr<db::Database> database_ = Must(db::Database::Open(folder_.path() / "db"));
  v1::Token admin_ = Caller("root", v1::ROLE_ADMIN);
  std::optional<Coordinator> coordinator_;
  std::map<char, int64_t> sessions_;
  int tokens_ = 0;
};

}  // namespace benchlane::server
