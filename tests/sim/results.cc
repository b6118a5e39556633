#include "tests/sim/results.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <vector>

#include "db/results.h"
#include "lib/verdict/duet.h"

namespace benchlane::sim {
namespace {

// A variant, a metric and a level of load, which is 0 without one.
using ResultKey = std::tuple<std::string, std::string, int>;
using Tokens = std::vector<std::string>;

ResultKey KeyOf(const v1::Result& result) {
  return {result.variant(), result.metric(),
          result.labels().empty() ? 0 : std::stoi(result.labels(0).value())};
}

std::multiset<ResultKey> ResultsDue(const JobTruth& job) {
  std::vector<std::string> of_a_run = {"wall_time", "peak_rss"};
  if (job.service) of_a_run.emplace_back("time_to_ready");
  if (job.duet) {
    of_a_run.insert(of_a_run.end(),
                    {verdict::kDuetElapsed, verdict::kDuetIdle, verdict::kDuetBlocked,
                     verdict::kDuetOverlapped, verdict::kDuetUnsure});
  }
  std::multiset<ResultKey> due;
  for (const std::string& variant : job.variants) {
    for (const std::string& metric : of_a_run) due.emplace(variant, metric, 0);
    for (int level = std::min(job.levels, 1); level <= job.levels; ++level) {
      due.insert({{variant, "lane", level}, {variant, "task", level}});
    }
  }
  return due;
}

// The first node's task of each measurement that counts, in order, by variant.
std::map<std::string, Tokens> MeasuredTasks(World& world, db::Connection& db, int64_t case_id) {
  std::map<std::string, Tokens> tasks;
  db::Rows rows = db.Query(
      "SELECT r.variant, t.token, a.state FROM attempts a "
      "JOIN runs r ON r.id = a.run_id AND r.kind = 3 "
      "JOIN tasks t ON t.attempt_id = a.id AND t.node_rank = 0 "
      "WHERE a.lane_id = (SELECT max(id) FROM lanes WHERE case_id = ?) "
      "AND a.reason NOT LIKE 'set aside%' ORDER BY r.repeat",
      case_id);
  while (rows.Next()) {
    Tokens& of_variant = tasks[rows.Text()];
    of_variant.push_back(rows.Text());
    world.Require(rows.Int() == v1::STATE_SUCCEEDED, "a result holds a run that failed");
  }
  return tasks;
}

// Each block has a run of every variant, all with one seed and, in a duet, in one performance.
bool AreWholeBlocks(World& world, const JobTruth& job, std::map<std::string, Tokens>& tasks) {
  for (const std::string& variant : job.variants) {
    if (std::ssize(tasks[variant]) != job.repeat) return false;
    for (int repeat = 0; repeat < job.repeat; ++repeat) {
      const v1::TaskSpec& own = world.tasks[tasks[variant][repeat]].spec;
      const v1::TaskSpec& first = world.tasks[tasks[job.variants[0]][repeat]].spec;
      if (own.repeat() != repeat || own.seed() != first.seed() || own.has_duet() != job.duet ||
          own.duet().id() != first.duet().id()) {
        return false;
      }
    }
  }
  return true;
}

bool IsMadeOf(World& world, const v1::Result& result, const Tokens& tokens) {
  if (result.n() != std::ssize(tokens) || result.samples_size() != result.n()) return false;
  std::vector<double> values;
  double sum = 0;
  for (const std::string& token : tokens) {
    const v1::TaskSpec& spec = world.tasks[token].spec;
    const v1::Result::Sample& sample = result.samples(static_cast<int>(values.size()));
    values.push_back(static_cast<double>(result.metric() == "lane"
                                             ? NumberOf(spec.lane())
                                             : TaskMetric(token, std::get<int>(KeyOf(result)))));
    if (sample.run_id() != spec.run_id() || sample.value() != values.back()) return false;
    sum += values.back();
  }
  return std::abs(result.value() * result.n() - sum) < 1e-6 &&
         result.min() == std::ranges::min(values) && result.max() == std::ranges::max(values);
}

void CheckAgainstTasks(World& world, const v1::Result& result, const Tokens& tokens,
                       const std::string& name) {
  world.Require(IsMadeOf(world, result, tokens), name,
                " has a result that is not its latest lane's");
  const auto& facts = result.facts().values();
  const auto digest = facts.find(spec::kImageDigestFact);
  for (const std::string& token : tokens) {
    const TaskTruth& truth = world.tasks[token];
    world.Require(!truth.disturbed || result.disturbed(), "task ", token,
                  " was disturbed, and its result does not say so");
    world.Require(
        (digest == facts.end() ? "" : digest->second) == truth.spec.command().image_digest(),
        "task ", token, " ran in another image than its result says");
  }
}

}  // namespace

void CheckResultsOfCase(World& world, db::Connection& db, int64_t case_id) {
  v1::ListResultsRequest request;
  request.set_with_samples(true);
  request.set_with_facts(true);
  std::string request_id;
  for (db::Rows row = db.Query("SELECT j.id, c.number, j.request_id FROM cases c "
                               "JOIN jobs j ON j.id = c.job_id WHERE c.id = ?",
                               case_id);
       row.Next();) {
    request.set_job_id(row.Int());
    request.set_case_number(row.Int());
    request_id = row.Text();
  }
  const JobTruth& job = world.jobs.at(request_id);
  const std::string name =
      absl::StrCat("case ", request.case_number(), " of job ", request.job_id());
  std::map<std::string, Tokens> tasks = MeasuredTasks(world, db, case_id);
  if (!AreWholeBlocks(world, job, tasks)) {
    return world.Require(false, name, " succeeded without whole blocks of runs");
  }
  std::multiset<ResultKey> found;
  for (const v1::Result& result : db::AllResults(db, request)) {
    found.insert(KeyOf(result));
    if (result.metric() == "lane" || result.metric() == "task") {
      CheckAgainstTasks(world, result, tasks[result.variant()], name);
    }
  }
  world.Require(found == ResultsDue(job), name, " lacks a result, or has one too many");
}

}  // namespace benchlane::sim
