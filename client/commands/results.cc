#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "absl/strings/str_join.h"
#include "client/commands/command.h"
#include "client/print/failures.h"
#include "client/print/history/selection.h"
#include "client/print/labels.h"
#include "client/print/result_table.h"
#include "client/print/samples.h"
#include "lib/metrics/where.h"

namespace benchlane::client {
namespace {

constexpr int kMostFailedJobs = 20;

struct ResultsOptions {
  std::string job;
  std::string name;
  std::vector<std::string> where;
  std::vector<std::string> metrics;
  std::string since;
  std::optional<std::string> reparse;
  bool dry_run = false;
  bool runs = false;
  bool steps = false;
  bool facts = false;
  Format format = Format::kTable;
};

absl::StatusOr<v1::ListResultsRequest> MakeQuery(const ResultsOptions& options) {
  ASSIGN_OR_RETURN(auto query, RequestFor<v1::ListResultsRequest>(
                                   {options.name, options.where, options.metrics, options.since}));
  query.set_with_samples(options.runs || options.steps);
  query.set_with_facts(options.facts);
  if (options.facts && options.format != Format::kJson)
    return Invalid("--facts needs --format json");
  return query;
}

// The failed cases that the query would have matched: the named job's, or else the newest jobs'.
absl::StatusOr<std::vector<v1::Case>> FindFailures(Session& session, std::vector<v1::Job> jobs,
                                                   const v1::ListResultsRequest& query) {
  if (jobs.empty()) {
    v1::ListJobsRequest request;
    request.set_name(query.name());
    request.set_with_failures(true);
    request.set_limit(kMostFailedJobs);
    ASSIGN_OR_RETURN(const v1::ListJobsResponse newest, session.Call(&Api::ListJobs, request));
    jobs.assign(newest.jobs().rbegin(), newest.jobs().rend());
    if (newest.next() != 0 && jobs.front().created_at_ms() >= query.since_ms()) {
      Say("failed cases of jobs before ", newest.next(),
          " are not listed; see `benchlane jobs --state failed`");
    }
  }
  std::vector<v1::Case> failures;
  for (const v1::Job& job : jobs) {
    if (job.cases_failed() == 0) continue;
    ASSIGN_OR_RETURN(const std::vector<v1::Case> cases, FetchCases(session, job.id(), true));
    std::ranges::copy_if(cases, std::back_inserter(failures), [&](const v1::Case& item) {
      return item.finished_at_ms() >= query.since_ms() &&
             metrics::MatchesWhere(item.params(), query.where());
    });
  }
  return failures;
}

// Those of the job's metrics that `after` lacks, in the cases that it has.
std::set<std::string> DroppedMetrics(const std::vector<v1::Result>& before,
                                     const std::vector<v1::Result>& after) {
  std::map<int64_t, std::set<std::string>> kept;
  for (const v1::Result& result : after) kept[result.case_number()].insert(result.metric());
  std::set<std::string> dropped;
  for (const v1::Result& result : before) {
    const auto metrics = kept.find(result.case_number());
    if (metrics != kept.end() && !metrics->second.contains(result.metric())) {
      dropped.insert(result.metric());
    }
  }
  return dropped;
}

absl::StatusOr<int> ReparseCommand(const ResultsOptions& options, const std::string& file) {
  if (options.job.empty()) return Invalid("--reparse needs a job: its id, or \"last\"");
  if (file.empty()) return Invalid("--reparse takes a job file with `metrics` or `presets`");
  v1::ReparseRequest request;
  ASSIGN_OR_RETURN(*request.mutable_definition(), ReadDefinition({.file = file}));
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job, /*own=*/true));
  request.set_job_id(job.id());
  request.set_dry_run(options.dry_run);
  v1::ListResultsRequest query;
  query.set_job_id(job.id());
  ASSIGN_OR_RETURN(const std::vector<v1::Result> before, FetchResults(session, query));

  std::vector<v1::Result> results;
  std::vector<std::string> problems;
  const absl::Status read =
      session.ForEachPage(&Api::Reparse, request, [&](v1::ReparseResponse& page) {
        results.insert(results.end(), page.results().begin(), page.results().end());
        problems.insert(problems.end(), page.problems().begin(), page.problems().end());
      });
  if (!read.ok() && !results.empty() && !options.dry_run) {
    Say("the cases up to ", results.back().case_number(),
        " were read again, and the rest were not");
  }
  RETURN_IF_ERROR(read);
  RETURN_IF_ERROR(Print(RenderResults(results, options.format)));
  if (const std::set<std::string> dropped = DroppedMetrics(before, results); !dropped.empty()) {
    Say(options.dry_run ? "would drop " : "dropped ", absl::StrJoin(dropped, ", "), ", which ",
        file, " does not report");
  }
  for (const std::string& problem : problems) Say(problem);
  if (results.empty() && problems.empty()) {
    Say("job ", job.id(), " has no case whose commands succeeded, so there was nothing to read");
  }
  if (options.dry_run) Say("this was a dry run, and nothing was stored");
  return problems.empty() && !results.empty() ? 0 : 1;
}

absl::StatusOr<int> ResultsCommand(const ResultsOptions& options) {
  if (options.reparse) return ReparseCommand(options, *options.reparse);
  ASSIGN_OR_RETURN(v1::ListResultsRequest query, MakeQuery(options));
  ASSIGN_OR_RETURN(Session session, Session::Open());
  std::vector<v1::Job> named;
  if (!options.job.empty()) {
    ASSIGN_OR_RETURN(named.emplace_back(), session.FindJob(options.job));
    query.set_job_id(named[0].id());
  }
  ASSIGN_OR_RETURN(const std::vector<v1::Result> results, FetchResults(session, query));
  if (options.steps) {
    RETURN_IF_ERROR(WriteSteps(session, results, options.format, Print));
  } else if (options.runs) {
    RETURN_IF_ERROR(Print(RenderSamples(results, options.format)));
  } else {
    RETURN_IF_ERROR(Print(RenderResults(results, options.format)));
  }
  if (results.empty()) Say("no results match");
  ASSIGN_OR_RETURN(const std::vector<v1::Case> failures, FindFailures(session, named, query));
  RETURN_IF_ERROR(PrintFailures(failures, /*with_logs=*/false, options.format));
  if (!named.empty() && named[0].state() != v1::STATE_SUCCEEDED) Say(SummariseJob(named[0]));
  return 0;
}

}  // namespace

void AddResults(CommandLine& line) {
  auto [command, options] =
      line.Add("results", "Print the results of one job or of all", ResultsCommand);
  command.add_option("JOB", options.job, "A job's id, or \"last\" (default: all jobs)")
      ->type_name("");
  command.add_option("--name", options.name, "Only jobs of this name");
  command
      .add_option("--where", options.where,
                  "Only cases with this parameter; repeat a name for either value")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command.add_option("--metric", options.metrics, "Only this metric; may be repeated")
      ->allow_extra_args(false);
  command.add_option("--since", options.since, "Only cases that finished since: 7d, or 2026-01-31")
      ->type_name("WHEN");
  CLI::Option* runs = command.add_flag("--runs", options.runs, "A row for each measured run");
  command.add_flag("--steps", options.steps, "A row for each value that a run printed")
      ->excludes(runs);
  command.add_flag("--facts", options.facts, "Add to the JSON what produced each result")
      ->excludes("--runs", "--steps");
  CLI::Option* reparse =
      command
          .add_option("--reparse", options.reparse,
                      "Read the job's stored logs again under this job file's metrics and presets, "
                      "and replace its results")
          ->type_name("FILE")
          ->excludes("--name", "--where", "--metric", "--since", "--runs", "--steps", "--facts");
  command.add_flag("--dry-run", options.dry_run, "Only print what --reparse finds")->needs(reparse);
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
