#include "tests/sim/promises.h"

#include <array>
#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "db/lanes.h"
#include "db/results.h"
#include "lib/base/hash.h"
#include "server/storage/output_reader.h"
#include "tests/support/testing.h"

namespace benchlane::sim {
namespace {

static_assert(v1::STATE_RUNNING == 2 && v1::STATE_SUCCEEDED == 3 && v1::STATE_FAILED == 4 &&
              v1::STATE_CANCELLED == 5 && v1::STATE_TIMED_OUT == 6 && v1::STATE_LOST == 7 &&
              v1::RUN_KIND_PREPARE == 1 && v1::RUN_KIND_MEASURE == 3);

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
    {"a lane runs two attempts",
     "SELECT count(*) - count(DISTINCT lane_id) FROM attempts WHERE state = 2"},
    {"an exclusive case shares its agent",
     "SELECT 1 FROM cases c JOIN jobs j ON j.id = c.job_id JOIN lane_nodes n USING (lane_id) "
     "WHERE c.state = 2 GROUP BY n.agent_id HAVING count(*) > 1 AND max(j.name = 'exclusive')"},
    {"a case failed with no failed run and lanes to spare",
     "SELECT 1 FROM cases c WHERE state = 4 AND losses < 3 AND NOT EXISTS "
     "(SELECT 1 FROM attempts WHERE run_id = c.failed_run_id AND state IN (4, 6))"},
    {"a case was cancelled unasked",
     "SELECT 1 FROM cases c JOIN jobs j ON j.id = c.job_id WHERE c.state = 5 AND NOT cancelling"},
    {"a case has results without having succeeded, or the reverse",
     "SELECT (SELECT count(*) FROM points) != 4 * (SELECT count(*) FROM cases WHERE state = 3)"},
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
    const int64_t successes = db_->Int("SELECT count(*) FROM cases WHERE state = 3");
    if (std::exchange(successes_, successes) != successes) CheckResults();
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
    world_.Require(state != v1::STATE_SUCCEEDED || truth.succeeded, "task ", token,
                   " shows as succeeded, and did not");
    v1::ReadOutputRequest log;
    log.set_run_id(rows.Int());
    log.set_attempt(rows.As<int>());
    log.set_node_rank(rows.As<int>());
    const bool blamed = rows.As<int>() == log.node_rank() &&
                        (state == v1::STATE_FAILED || state == v1::STATE_TIMED_OUT);
    world_.Require(!truth.succeeded || !blamed, "task ", token, " succeeded, and shows as failed");
    CheckLog(log, state, token);
  }
}

void Promises::CheckLog(const v1::ReadOutputRequest& request, int state, const std::string& token) {
  server::OutputReader reader = Must(server::OutputReader::Open(server_.data(), request));
  const std::string& written = world_.tasks[token].log;
  std::string stored;
  for (std::string piece; !(piece = Must(reader.Read())).empty();) stored += piece;
  world_.Require(absl::StartsWith(written, stored), "the log of ", token,
                 " is no prefix of what it wrote");
  const bool whole = state != v1::STATE_RUNNING && state != v1::STATE_LOST;
  world_.Require(!whole || stored == written, "task ", token, " ended with part of its log");
}

void Promises::CheckResults() {
  const v1::ListResultsResponse response = db::ListResults(*db_, {});
  for (const v1::Result& result : response.results()) {
    if (result.metric() != "lane" && result.metric() != "task") continue;
    db::Rows rows = db_->Query(
        "SELECT l.token, t.token, a.state FROM cases c "
        "JOIN lanes l ON l.id = (SELECT max(id) FROM lanes WHERE case_id = c.id) "
        "JOIN attempts a ON a.lane_id = l.id JOIN runs r ON r.id = a.run_id AND r.kind = 3 "
        "JOIN tasks t ON t.attempt_id = a.id AND t.node_rank = 0 "
        "WHERE c.job_id = ? AND c.number = ? AND a.reason NOT LIKE 'set aside%'",
        result.job_id(), result.case_number());
    int count = 0;
    double lane = 0;
    double sum_of_tasks = 0;
    for (; rows.Next(); ++count) {
      lane = static_cast<double>(NumberOf(rows.Text()));
      const std::string token = rows.Text();
      sum_of_tasks += static_cast<double>(NumberOf(token));
      world_.Require(!world_.tasks[token].disturbed || result.disturbed(), "task ", token,
                     " was disturbed, and its result does not say so");
      world_.Require(rows.Int() == v1::STATE_SUCCEEDED, "a result holds a run that failed");
    }
    const bool right = result.metric() == "task"
                           ? std::abs(result.value() * count - sum_of_tasks) < 1e-6
                           : result.min() == lane && result.max() == lane && result.value() == lane;
    world_.Require(right && result.n() == count, "case ", result.case_number(), " of job ",
                   result.job_id(), " has a result that is not its latest lane's");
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
       "SELECT 1 FROM jobs WHERE name = 'exclusive' AND cases_succeeded"},
      {"succeeded after measuring on another lane",
       "SELECT 1 FROM cases c JOIN runs r ON r.case_id = c.id JOIN attempts a ON a.run_id = r.id "
       "WHERE c.state = 3 AND r.kind = 3 AND a.state = 3 AND a.lane_id != c.lane_id"},
  });
  CheckAttempts(/*all=*/true);
  CheckResults();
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
