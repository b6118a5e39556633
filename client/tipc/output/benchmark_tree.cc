#include "client/tipc/output/benchmark_tree.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "client/link/console.h"
#include "client/link/queries.h"
#include "client/print/labels.h"
#include "client/tipc/formats.h"
#include "client/tipc/output/files.h"
#include "lib/base/process.h"
#include "lib/metrics/lines.h"
#include "lib/source/git.h"
#include "re2/re2.h"

namespace benchlane::tipc {
namespace {

struct Tree {
  client::Session& session;
  const Benchmark& benchmark;
  const Repository& repository;
  fs::path root;
  std::vector<v1::Run> runs;
  std::vector<v1::Result> rates;
  bool framework_unknown = false;
};

std::optional<std::string> UnlessEmpty(absl::string_view text) {
  return text.empty() ? std::nullopt : std::optional(std::string(text));
}

absl::Status ReadFramework(Tree& tree, const v1::Run& run, Speed& speed) {
  v1::ReadOutputRequest request;
  request.set_run_id(run.id());
  request.set_artifact(kFrameworkFile);
  metrics::LineSplitter lines([&](const metrics::Line& line) {
    static const LazyRE2 kAnswer = {R"((\d\S*?)(?:\.post\S*)? (\S*))", RE2::Latin1};
    std::string version;
    std::string commit;
    if (!RE2::FullMatch({line.text.data(), line.text.size()}, *kAnswer, &version, &commit)) return;
    speed.frame_version = version;
    speed.frame_commit = UnlessEmpty(commit);
  });
  const absl::Status status =
      client::ReadOutput(tree.session, request, [&](absl::string_view bytes) {
        lines.Add(bytes);
        return absl::OkStatus();
      });
  lines.Finish();
  tree.framework_unknown |= !speed.frame_version;
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

void NoteModelCommit(const Repository& repository, const std::string& commit, Speed& speed) {
  if (!repository.dialect->records_model_commit) {
    speed.model_branch = UnlessEmpty(GetEnv("model_branch"));
    speed.model_commit = UnlessEmpty(GetEnv("model_commit"));
    return;
  }
  speed.model_commit = UnlessEmpty(commit);
  // The user may have moved on while the job ran.
  const source::GitRunner git(repository.root, absl::Seconds(30));
  if (commit.empty() || git.CommitOf("HEAD", "").value_or("") != commit) return;
  const std::string branch = git.Run({"symbolic-ref", "--short", "HEAD"}, "").value_or("");
  speed.model_branch = UnlessEmpty(absl::StripAsciiWhitespace(branch));
}

// Saves the measured pass's logs, and returns the last loss in the one that was analysed.
absl::StatusOr<std::optional<std::string>> SaveTrainLogs(Tree& tree, const v1::Run* run,
                                                         bool measured, const std::string& name) {
  const BenchmarkConfig& config = tree.benchmark.config;
  std::optional<std::string> loss;
  metrics::LineSplitter lines([&](const metrics::Line& line) {
    const std::optional<std::string> found =
        config.matting ? LossInLine(absl::StrReplaceAll(line.text, {{"=", ": "}}))
                       : LossInLine(line.text);
    if (found) loss = found;
  });
  const ByteSink watch = [&](absl::string_view bytes) {
    lines.Add(bytes);
    return absl::OkStatus();
  };
  const bool filtered = config.skip_each_epoch > 0;
  RETURN_IF_ERROR(SaveOutput(tree.session, run, "", tree.root, name, filtered ? nullptr : watch));
  if (filtered) {
    RETURN_IF_ERROR(SaveOutput(tree.session, measured ? run : nullptr, kFilteredLog, tree.root,
                               name + "_filtered", watch));
  }
  lines.Finish();
  return loss;
}

// The case's rate, if it is one that a speed file can hold.
const v1::Result* RateOf(const Tree& tree, const v1::Case& item, const std::string& variant) {
  for (const v1::Result& rate : tree.rates) {
    if (rate.case_number() != item.number() || rate.variant() != variant) continue;
    if (std::isfinite(rate.value())) return &rate;
    client::Say(client::NameCase(item.number(), item.params()), " has no speed: its ips is ",
                PythonFloat(rate.value()));
  }
  return nullptr;
}

absl::StatusOr<bool> WriteCase(Tree& tree, const v1::Case& item, const Measurement& measurement) {
  const Dialect& dialect = *tree.repository.dialect;
  const std::string& model = tree.benchmark.config.block.model();
  const std::string stem = FileStem(tree.repository, model, measurement.point);
  const std::string log = absl::StrCat(kTrainLogs, "/", stem, "log");
  const std::string profiling = absl::StrCat(kProfilingLogs, "/", stem, "profiling");
  const std::string speed_file = absl::StrCat(kSpeedFiles, "/", stem, "speed");
  RETURN_IF_ERROR(RemoveTree(tree.root / speed_file));

  // With --against, the working folder's side.
  const std::string& variant = item.spec().variants().rbegin()->name();
  const v1::Result* rate = RateOf(tree, item, variant);
  const v1::Run* run = LastRunOf(tree.runs, item, v1::RUN_KIND_MEASURE, variant);
  const v1::Run* profile = LastRunOf(tree.runs, item, v1::RUN_KIND_PROFILE, variant);
  // A stage or a warm-up that failed has the log that says why.
  for (const v1::Run& other : tree.runs) {
    if (run == nullptr && other.id() == item.failed_run_id()) run = &other;
  }
  Speed speed;
  ASSIGN_OR_RETURN(speed.loss, SaveTrainLogs(tree, run, rate != nullptr, log));
  if (!measurement.profile_argv.empty()) {
    RETURN_IF_ERROR(SaveOutput(tree.session, profile, "", tree.root, profiling));
  }
  if (rate != nullptr && run != nullptr) {
    speed.ips = rate->value();
    speed.seconds =
        absl::StrCat(std::llround(client::FirstTask(client::LastAttempt(*run)).wall_seconds()));
    NoteModelCommit(tree.repository, rate->commit(), speed);
    RETURN_IF_ERROR(ReadFramework(tree, *run, speed));
    RETURN_IF_ERROR(
        SaveText(tree.root, speed_file, SpeedFile(dialect, model, measurement.point, speed)));
  }

  const auto status = [&](bool succeeded, const Words& argv, const v1::Run* of,
                          const std::string& name) {
    return StatusLine(dialect, succeeded, model, CommandAsRun(argv, tree.benchmark.job.here, of),
                      (tree.root / name).native());
  };
  std::string passes = status(rate != nullptr, measurement.argv, run, log);
  if (profile != nullptr) {
    passes += status(profile->state() == v1::STATE_SUCCEEDED, measurement.profile_argv, profile,
                     profiling);
  }
  RETURN_IF_ERROR(AppendText(tree.repository.WorkingFolder() / kTrainerOutputs,
                             model + "/benchmark_train/results_python.log", passes));
  const bool succeeded = rate != nullptr && item.state() == v1::STATE_SUCCEEDED;
  const bool profile_failed = profile != nullptr && profile->id() == item.failed_run_id();
  RETURN_IF_ERROR(AppendText(tree.root / kStatusLogs, "results.log",
                             profile_failed
                                 ? status(false, measurement.profile_argv, profile, profiling)
                                 : status(succeeded, measurement.argv, run, log)));
  return succeeded;
}

}  // namespace

absl::StatusOr<bool> WriteBenchmarkTree(client::Session& session, const v1::Job& job,
                                        const Benchmark& benchmark, const Repository& repository,
                                        const fs::path& root) {
  Tree tree{session, benchmark, repository, root};
  ASSIGN_OR_RETURN(const std::vector<v1::Case> cases,
                   client::FetchCases(session, job.id(), /*unsuccessful=*/false,
                                      /*with_specs=*/true));
  ASSIGN_OR_RETURN(tree.runs, client::FetchRuns(session, job.id()));
  v1::ListResultsRequest request;
  request.set_job_id(job.id());
  request.add_metrics("ips");
  ASSIGN_OR_RETURN(tree.rates, client::FetchResults(session, request));
  bool all = true;
  for (const v1::Case& item : cases) {
    for (const Measurement& measurement : benchmark.measurements) {
      if (!HasParams(item.params(), measurement.params)) continue;
      ASSIGN_OR_RETURN(const bool succeeded, WriteCase(tree, item, measurement));
      all &= succeeded;
    }
  }
  if (tree.framework_unknown) {
    client::Say("note: `import paddle` failed before the trainer started, so frame_version and ",
                "frame_commit are null");
  }
  return all;
}

}  // namespace benchlane::tipc
