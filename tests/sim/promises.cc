#include "tests/sim/promises.h"

#include <array>
#include <set>

#include "absl/strings/match.h"
#include "db/lanes.h"
#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "server/storage/output_reader.h"
#include "tests/sim/results.h"
#include "tests/support/testing.h"

namespace benchlane::sim {
namespace {

static_assert(v1::STATE_RUNNING == 2 && v1::STATE_SUCCEEDED == 3 && v1::STATE_FAILED == 4 &&
              v1::STATE_CANCELLED == 5 && v1::STATE_TIMED_OUT == 6 && v1::STATE_LOST == 7 &&
              v1::RUN_KIND_PREPARE == 1 && v1::RUN_KIND_MEASURE == 3 && spec::kPullPosition == -1);

// A query that gives a number other than 0 if what `name` says has happened.
struct Rule {
  const char* name;
  const char* query;
};
constexpr auto kBreaches = std::to_array<Rule>({
    {"a submit made two jobs", "SELECT count(*) - count(DISTINCT request_id) FROM jobs"},
    {"a job lacks cases, or miscounts them",
     "SELECT 1 FROM jobs j WHERE (cases, cases_succeeded, cases_failed, cases_cancelled) != "
     "(SELECT count(*), total(state = 3), total(state = 4), total(state = 5) FROM cases "
     "WHERE job_id = j.id)"},
    {"a run has two results",
     "SELECT count(*) - count(DISTINCT run_id) FROM attempts WHERE state != 7"},
    {"an attempt runs outside its case's lane",
     "SELECT 1 FROM attempts a WHERE state = 2 AND lane_id NOT IN "
     "(SELECT lane_id FROM cases WHERE state = 2)"},
    {"a lane runs two attempts that are not the sides of a duet",
     "SELECT 1 FROM attempts a JOIN runs r ON r.id = a.run_id JOIN jobs j ON j.id = r.job_id "
     "WHERE a.state = 2 GROUP BY a.lane_id HAVING count(*) > 1 AND (j.name NOT LIKE '%duet' "
     "OR min(r.kind) = 1 OR min(r.kind) != max(r.kind) OR min(r.repeat) != max(r.repeat))"},
    {"a duet did not start each side once on one lane",
     "SELECT 1 FROM jobs j JOIN runs r ON r.job_id = j.id JOIN attempts a ON a.run_id = r.id "
     "WHERE j.name LIKE '%duet' AND r.kind != 1 GROUP BY a.lane_id, r.kind, r.repeat "
     "HAVING count(*) != j.variants OR count(DISTINCT r.variant) != j.variants"},
    {"a duet went on in a lane that had lost a side",
     "SELECT 1 FROM jobs j JOIN cases c ON c.job_id = j.id JOIN attempts a USING (lane_id) "
     "WHERE j.name LIKE '%duet' AND c.state IN (2, 3) AND a.state = 7"},
    {"a duet counts for the history", "SELECT 1 FROM jobs WHERE name LIKE '%duet' AND in_trend"},
    {"an exclusive case shares its agent",
     "SELECT 1 FROM cases c JOIN jobs j ON j.id = c.job_id JOIN lane_nodes n USING (lane_id) "
     "WHERE c.state = 2 GROUP BY n.agent_id HAVING count(*) > 1 AND max(j.name LIKE 'exclusive%')"},
    {"a case failed with no failed run and lanes to spare",
     "SELECT 1 FROM cases c WHERE state = 4 AND losses < 3 AND NOT EXISTS "
     "(SELECT 1 FROM attempts WHERE run_id = c.failed_run_id AND state IN (4, 6))"},
    {"a case was cancelled unasked",
     "SELECT 1 FROM cases c JOIN jobs j ON j.id = c.job_id WHERE c.state = 5 AND NOT cancelling"},
    {"a case has results without having succeeded, or the reverse",
     "SELECT 1 FROM cases c WHERE (state = 3) != EXISTS (SELECT 1 FROM points WHERE case_id = "
     "c.id)"},
});

}  // namespace

Promises::Promises(World& world, Server& server)
    : world_(world),
      server_(server),
      db_(Must(db::Connection::Open(server.data().root() / server::DataFolder::kDatabaseName,
                                    db::Connection::Mode::kReadOnly))) {}

void Promises::Check() {
  const int64_t version = db_->Int("PRAGMA data_version");
  const bool committed = std::exchange(version_, version) != version;
  uploads_ = server_.TakeUploads();
  const size_t acknowledged = world_.acknowledged.size();
  if (!committed && uploads_.empty() && std::exchange(acknowledged_, acknowledged) == acknowledged)
    return;
  const absl::Status status = db_->Transact([&] {
    CheckSubmits();
    CheckAttempts(/*all=*/false);
    if (!committed) return absl::OkStatus();
    CheckBreaches();
    CheckDevices();
    CheckResults(/*all=*/false);
    return absl::OkStatus();
  });
  world_.Require(status.ok(), status.message());
}

void Promises::CheckSubmits() {
  for (const auto& [request_id, job_id] : world_.acknowledged) {
    world_.Require(
        db_->Int("SELECT request_id = ? FROM jobs WHERE id = ?", request_id, job_id) != 0,
        "the acknowledged job ", job_id, " is lost");
  }
}

void Promises::CheckBreaches() {
  for (const Rule& rule : kBreaches) world_.Require(db_->Int(rule.query) == 0, rule.name);
}

void Promises::CheckDevices() {
  std::set<std::string> held;
  for (const db::LaneRecord& lane : db::OpenLanes(*db_)) {
    for (const db::LaneNode& node : lane.nodes) {
      for (const v1::Device& device : node.devices.devices()) {
        world_.Require(held.insert(device.id()).second, device.id(), " is in two lanes");
      }
    }
  }
  world_.Require(db_->Int("SELECT count(*) FROM held_devices") == std::ssize(held),
                 "a device is held by no open lane");
}

void Promises::CheckAttempts(bool all) {
  db::Rows rows = db_->Query(
      "SELECT t.token, a.state, a.run_id, a.number, t.node_rank, a.blamed_rank FROM tasks t "
      "JOIN attempts a ON a.id = t.attempt_id");
  while (rows.Next()) {
    const std::string token = rows.Text();
    const int state = rows.As<int>();
    TaskTruth& truth = world_.tasks[token];
    if (truth.final_state != 0) {
      world_.Require(truth.final_state == state, "the outcome of ", token, " changed");
    }
    const bool just_ended = state != v1::STATE_RUNNING && truth.final_state == 0;
    if (!all && !just_ended && !uploads_.contains(token)) continue;
    if (state != v1::STATE_RUNNING) truth.final_state = state;
    // The other nodes of a service only help the first, and end when it has.
    const bool serves = truth.spec.command().has_service();
    world_.Require(
        state != v1::STATE_SUCCEEDED || (serves ? world_.TaskOnNode(token, 0) : truth).succeeded,
        "task ", token, " shows as succeeded, and did not");
    v1::ReadOutputRequest log;
    log.set_run_id(rows.Int());
    log.set_attempt(rows.As<int>());
    log.set_node_rank(rows.As<int>());
    const bool blamed = rows.As<int>() == log.node_rank() &&
                        (state == v1::STATE_FAILED || state == v1::STATE_TIMED_OUT);
    world_.Require(!truth.succeeded || !blamed, "task ", token, " succeeded, and shows as failed");
    CheckLog(log, state, token);
    if (!serves) continue;
    CheckService(token, state);
    log.set_artifact(kServiceLog);
    CheckLog(log, state, token);
  }
}

void Promises::CheckLog(const v1::ReadOutputRequest& request, int state, const std::string& token) {
  server::OutputReader reader = Must(server::OutputReader::Open(server_.data(), request));
  const std::string& written = world_.tasks[token].Output(request.artifact().empty() ? 0 : 1);
  std::string stored;
  for (std::string piece; !(piece = Must(reader.Read())).empty();) stored += piece;
  world_.Require(absl::StartsWith(written, stored), "the log of ", token,
                 " is no prefix of what it wrote");
  const bool whole = state != v1::STATE_RUNNING && state != v1::STATE_LOST;
  world_.Require(!whole || stored == written, "task ", token, " ended with part of its log");
}

void Promises::CheckService(const std::string& token, int state) {
  const TaskTruth& truth = world_.tasks[token];
  if (state == v1::STATE_RUNNING) return;
  if (state == v1::STATE_LOST) {
    if (truth.points > 0 && !truth.succeeded) world_.Reach("service lost after some points");
    return;
  }
  if (truth.spec.node_rank() == 0 || !world_.TaskOnNode(token, 0).succeeded) return;
  world_.Reach("service on several nodes succeeded");
  world_.Require(state == v1::STATE_SUCCEEDED, "task ", token,
                 " served to the end, and its run did not succeed");
}

void Promises::CheckResults(bool all) {
  for (db::Rows rows = db_->Query("SELECT id FROM cases WHERE state = 3"); rows.Next();) {
    const int64_t case_id = rows.Int();
    if (successes_.insert(case_id).second || all) CheckResultsOfCase(world_, *db_, case_id);
  }
}

bool Promises::AllJobsFinished() {
  return db_->Int("SELECT count(*) FROM jobs WHERE finished_at IS NULL") == 0;
}

void Promises::CheckAtEnd() {
  static constexpr auto kEndings = std::to_array<Rule>({
      {"lost to the lease", "SELECT 1 FROM attempts WHERE reason LIKE '%was away%'"},
      {"lost to a reboot", "SELECT 1 FROM attempts WHERE reason LIKE '%rebooted'"},
      {"lost to a removal", "SELECT 1 FROM attempts WHERE reason LIKE '%was removed'"},
      {"lost with its supervisor", "SELECT 1 FROM attempts WHERE reason LIKE '%supervisor died'"},
      {"run cancelled", "SELECT 1 FROM attempts WHERE state = 5"},
      {"set aside", "SELECT 1 FROM attempts WHERE reason LIKE 'set aside%'"},
      {"disturbed result", "SELECT 1 FROM points WHERE disturbed"},
      {"failed by another node", "SELECT 1 FROM attempts WHERE state = 4 AND blamed_rank = 1"},
      {"out of lanes", "SELECT 1 FROM cases WHERE state = 4 AND losses = 3"},
      {"exclusive case succeeded",
       "SELECT 1 FROM jobs WHERE name LIKE 'exclusive%' AND cases_succeeded"},
      {"succeeded after measuring on another lane",
       "SELECT 1 FROM cases c JOIN runs r ON r.case_id = c.id JOIN attempts a ON a.run_id = r.id "
       "WHERE c.state = 3 AND r.kind = 3 AND a.state = 3 AND a.lane_id != c.lane_id"},
      {"side lost with another", "SELECT 1 FROM attempts WHERE reason LIKE '%duet was lost'"},
      {"side stopped by another", "SELECT 1 FROM attempts WHERE reason LIKE '%duet failed'"},
      {"duet succeeded after half a pair",
       "SELECT 1 FROM jobs j JOIN cases c ON c.job_id = j.id JOIN runs r ON r.case_id = c.id "
       "JOIN attempts a ON a.run_id = r.id WHERE j.name LIKE '%duet' AND c.state = 3 AND r.kind = "
       "3 "
       "GROUP BY a.lane_id, r.repeat HAVING min(a.state) = 3 AND max(a.state) = 7"},
      {"pull lost",
       "SELECT 1 FROM runs r JOIN attempts a ON a.run_id = r.id WHERE r.repeat = -1 AND a.state = "
       "7"},
      {"load succeeded", "SELECT 1 FROM series_params WHERE name = 'users'"},
  });
  CheckAttempts(/*all=*/true);
  CheckResults(/*all=*/true);
  world_.Require(db_->Int("SELECT count(*) FROM pins") == 0, "a finished job keeps a pin");
  for (const Rule& ending : kEndings) {
    if (db_->Int(ending.query) != 0) world_.Reach(ending.name);
  }
  world_.Require(db_->error().ok(), db_->error().message());
}

std::string Promises::Fingerprint() {
  Sha256 hash;
  db::Rows rows = db_->Query(
      "SELECT printf('%d %d %d %d %s;', run_id, lane_id, state, finished_at, reason) "
      "FROM attempts ORDER BY id");
  while (rows.Next()) hash.Add(rows.Text());
  return hash.Finish();
}

}  // namespace benchlane::sim
