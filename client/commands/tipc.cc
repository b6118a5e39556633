#include <map>

#include "absl/strings/match.h"
#include "client/commands/command.h"
#include "client/link/submit.h"
#include "client/link/verdicts.h"
#include "client/print/compare/outcome.h"
#include "client/print/compare/parity_table.h"
#include "client/print/dry_run.h"
#include "client/print/failures.h"
#include "client/print/labels.h"
#include "client/tipc/formats.h"
#include "client/tipc/job_file.h"
#include "client/tipc/output/benchmark_tree.h"
#include "client/tipc/output/dy2static_tree.h"
#include "lib/base/process.h"
#include "lib/spec/job.h"

namespace benchlane::client {
namespace {

struct TipcOptions {
  std::vector<std::string> words;
  std::string dialect;
  std::string python;
  JobRequest job;
  FollowOptions follow{.single_log = true};
  v1::Gate gate = v1::GATE_UNSPECIFIED;
  bool dry_run = false;
  bool emit = false;
  std::string wait;
  // Of `parity`.
  std::map<std::string, std::string> bounds;
};

// What the words and the environment ask for.
struct TipcCall {
  bool dy2static = false;
  std::string params;
  std::vector<tipc::Line> lines;
  tipc::Request request;
  // Where the benchmark's tree goes.
  fs::path root;
};

using TipcReport = std::function<absl::StatusOr<int>(Session&, const v1::Job&)>;

// Returns the config's path.
absl::StatusOr<std::string> ReadTipcWords(absl::Span<const std::string> words, TipcCall& call) {
  call.dy2static = !words.empty() && words.front() == "dy2static";
  if (call.dy2static) words.remove_prefix(1);
  if (words.empty()) {
    return Invalid("give a config, as in: benchlane tipc ",
                   call.dy2static ? "dy2static train_dy2static_python.txt"
                                  : "train_infer_python.txt dynamic_bs8_fp32_DP_N1C1");
  }
  const std::string config = words.front();
  words.remove_prefix(1);
  const std::string mode = call.dy2static ? "lite_train_lite_infer" : "benchmark_train";
  if (!words.empty() && words.front() == mode) words.remove_prefix(1);
  if (!words.empty() &&
      (words.size() > 1 || call.dy2static || absl::EndsWith(words[0], "_infer"))) {
    return Invalid(Quoted(words.front()), " has no place here; write `benchlane tipc CONFIG ",
                   "[benchmark_train] [PARAMS]` or `benchlane tipc dy2static CONFIG`, ",
                   "TIPC's only modes that benchlane has");
  }
  if (!words.empty()) call.params = words.front();
  return config;
}

absl::StatusOr<TipcCall> ReadTipcCall(const TipcOptions& options) {
  TipcCall call;
  ASSIGN_OR_RETURN(const std::string config, ReadTipcWords(options.words, call));
  if (call.dy2static && (!options.job.against.empty() || options.gate != v1::GATE_UNSPECIFIED)) {
    return Invalid("dy2static compares dygraph with to_static; remove --against and --gate");
  }
  if (!call.dy2static && !options.bounds.empty()) {
    return Invalid("--rtol and --atol are for `benchlane tipc dy2static`; remove them");
  }
  const absl::StatusOr<std::string> bytes = ReadFile(config, tipc::kMaxConfigBytes);
  if (!bytes.ok()) return Invalid(bytes.status().message());
  ASSIGN_OR_RETURN(call.lines, tipc::ReadLines(config, *bytes));

  std::error_code error;
  const fs::path current = fs::current_path(error);
  if (error) return Invalid("the current folder: ", error.message());
  tipc::Request& request = call.request;
  ASSIGN_OR_RETURN(request.repository, tipc::FindRepository(current, options.dialect));
  request.config = current / config;
  const absl::StatusOr<tipc::Words> python = tipc::SplitWords(options.python);
  ASSIGN_OR_RETURN(request.python, python.ok() ? python : Annotate(python.status(), "--python"));
  ASSIGN_OR_RETURN(request.overlay, ReadOverlay(options.job));
  if (!options.bounds.empty()) {
    v1::JobDefinition::File& file = *request.overlay.add_files();
    file.set_name("flags");
    file.set_text(RenderJson({{"parity", options.bounds}}));
  }
  const std::string log_dir = GetEnv("BENCHMARK_LOG_DIR");
  call.root = log_dir.empty() ? request.repository.WorkingFolder() : current / log_dir;
  if (fs::path plain = fs::weakly_canonical(call.root, error); !error) call.root = plain;
  return call;
}

// An earlier call's files would otherwise travel with the source, and have it prepared anew.
bool IsTipcOutput(const TipcCall& call, const fs::path& path) {
  const fs::path working = call.request.repository.WorkingFolder();
  if (path == working / tipc::kTrainerOutputs) return true;
  for (const fs::path& root : {call.root, working}) {
    for (const char* folder : {tipc::kTrainLogs, tipc::kProfilingLogs, tipc::kStatusLogs}) {
      if (path == root / folder) return true;
    }
    if (path != root / tipc::kSpeedFiles) continue;
    // So plain a name may also be the repository's own.
    const absl::StatusOr<std::vector<std::string>> names = ListFolder(path);
    return names.ok() && std::ranges::all_of(*names, [](const std::string& name) {
             return absl::EndsWith(name, "_speed");
           });
  }
  return false;
}

// Refuses a job whose files would be written under another's names.
absl::StatusOr<v1::Job> FindTipcJob(Session& session, const std::string& which,
                                    const JobRequest& request, const tipc::Translation& made) {
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(which));
  if (job.pruned()) return Precondition("the logs of job ", job.id(), " were pruned");
  ASSIGN_OR_RETURN(const v1::JobDefinition definition, ReadDefinition(request));
  ASSIGN_OR_RETURN(
      const spec::JobOutline outline,
      spec::ExpandJob(definition, [](const v1::CaseSpec&) { return absl::OkStatus(); }));
  ASSIGN_OR_RETURN(const std::vector<v1::Case> cases,
                   FetchCases(session, job.id(), /*unsuccessful=*/false));
  const auto is_planned = [&](const v1::Case& item) {
    return std::ranges::any_of(made.keys["cases"], [&](const Json& entry) {
      return tipc::HasParams(item.params(), entry["params"]);
    });
  };
  if (job.name() == outline.name && std::ranges::all_of(cases, is_planned)) return job;
  return Invalid("job ", job.id(), " (", job.name(), ") was not made from this config and PARAMS; ",
                 "repeat the command that submitted it, with --wait ", job.id());
}

// Prints the job, or runs it and gives it to `report`.
absl::StatusOr<int> UseTranslation(const TipcOptions& options, const TipcCall& call,
                                   const tipc::Translation& made, const TipcReport& report) {
  JobRequest request = options.job;
  request.with.clear();
  request.flags.clear();
  request.file = tipc::kJobFileName;
  ASSIGN_OR_RETURN(request.text, tipc::WriteJobFile(made, call.request));
  request.leave_out = [&](const fs::path& path) { return IsTipcOutput(call, path); };
  for (const std::string& warning : made.warnings) Say("warning: ", warning);
  if (options.emit) return PrintAndSucceed(request.text.value_or(""));
  if (options.dry_run) {
    ASSIGN_OR_RETURN(const v1::JobDefinition definition, ReadDefinition(request));
    RETURN_IF_ERROR(CheckWithoutServer(request, definition, options.gate));
    ASSIGN_OR_RETURN(const std::string plan,
                     RenderCommands(definition, options.follow.format, [&](v1::CaseSpec& spec) {
                       tipc::ShowAsUpstream(made, call.request.repository, spec);
                     }));
    return PrintAndSucceed(plan);
  }
  // Not after hours of training.
  if (!call.dy2static) RETURN_IF_ERROR(MakeFolders(call.root / tipc::kStatusLogs));
  if (!options.wait.empty()) {
    ASSIGN_OR_RETURN(Session session, Session::Open());
    ASSIGN_OR_RETURN(const v1::Job job, FindTipcJob(session, options.wait, request, made));
    return report(session, job);
  }
  ASSIGN_OR_RETURN(auto submitted, SubmitJob(request, options.gate));
  const v1::Job& job = submitted.second;
  if (!quiet) {
    Say("job ", job.id(), " (", job.name(), "): ", Count(job.cases(), "case"),
        "; if you detach, the same command with --wait ", job.id(), " writes its files");
  }
  return report(submitted.first, job);
}

absl::StatusOr<int> TipcBenchmark(const TipcOptions& options, const TipcCall& call) {
  ASSIGN_OR_RETURN(const tipc::Benchmark benchmark,
                   tipc::TranslateBenchmark(call.lines, call.request, call.params,
                                            GetEnv("PROFILING_TIMER_ONLY")));
  const auto report = [&](Session& session, const v1::Job& job) -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(const int code, FollowAndReport(session, job, options.follow, options.gate));
    ASSIGN_OR_RETURN(
        const bool whole,
        tipc::WriteBenchmarkTree(session, job, benchmark, call.request.repository, call.root));
    Say("the logs and speed files are in ", call.root.native());
    return whole ? code : 1;
  };
  return UseTranslation(options, call, benchmark.job, report);
}

absl::StatusOr<int> TipcDy2static(const TipcOptions& options, const TipcCall& call) {
  ASSIGN_OR_RETURN(const tipc::Dy2static plan, tipc::TranslateDy2static(call.lines, call.request));
  const auto report = [&](Session& session, const v1::Job& job) -> absl::StatusOr<int> {
    const Format format = options.follow.format;
    ASSIGN_OR_RETURN(const Followed followed, FollowJob(session, job, options.follow));
    ASSIGN_OR_RETURN(const verdict::JobData data, FetchJudgedCases(session, followed.job));
    v1::GetParityRequest request;
    request.set_job_id(job.id());
    ASSIGN_OR_RETURN(const v1::Judgement parity, FetchParity(session, request));
    RETURN_IF_ERROR(Print(RenderParity(parity, format)));
    RETURN_IF_ERROR(PrintFailures(data.cases(), !followed.failure_shown, format));
    RETURN_IF_ERROR(tipc::WriteDy2staticTree(session, data, parity, plan, call.request.repository));
    Say("the logs and losses are in ",
        tipc::Dy2staticFolder(plan, call.request.repository).native());
    return ExitCodeOfParity(parity);
  };
  return UseTranslation(options, call, plan.job, report);
}

absl::StatusOr<int> TipcCommand(const TipcOptions& options) {
  ASSIGN_OR_RETURN(const TipcCall call, ReadTipcCall(options));
  return call.dy2static ? TipcDy2static(options, call) : TipcBenchmark(options, call);
}

}  // namespace

void AddTipc(CommandLine& line) {
  auto [command, options] =
      line.Add("tipc", "Run a Paddle TIPC config's benchmark, or its dy2static check", TipcCommand);
  command
      .add_option("WORDS", options.words, "CONFIG [benchmark_train] [PARAMS], or dy2static CONFIG")
      ->type_name("");
  std::vector<std::string> dialects;
  for (const tipc::Dialect& dialect : tipc::Dialects()) dialects.push_back(dialect.name);
  command
      .add_option("--dialect", options.dialect, "Whose scripts to follow (default: by the folder)")
      ->check(CLI::IsMember(dialects));
  command.add_option("--python", options.python, "The interpreter, in place of upstream's")
      ->type_name("PROGRAM");
  AddJobOptions(line, command, options.job);
  for (const std::string bound : {"rtol", "atol"}) {
    const auto store = [&bounds = options.bounds, bound](const std::string& value) {
      bounds[bound] = ToUtf8(value);
    };
    command
        .add_option_function<std::string>("--" + bound, store,
                                          "For dy2static: the " + bound + " of the losses' parity")
        ->type_name("NUMBER");
  }
  command.add_flag("--dry-run", options.dry_run, "Check the config and show what it would run");
  AddGateFlag(command, options.gate);
  command.add_flag("--emit", options.emit, "Print the job file, for `benchlane run`")
      ->excludes("--dry-run", "--set", "--against", "--against-tip", "--gate");
  command
      .add_option("--wait", options.wait, "Follow this job, submitted earlier, and write its files")
      ->type_name("JOB")
      ->excludes("--dry-run", "--emit");
  AddQuietFlag(command);
  AddFormatFlag(command, options.follow.format);
  command.footer(
      "From a Paddle repository's root:\n"
      "  benchlane tipc CONFIG                            the config's matrix\n"
      "  benchlane tipc CONFIG dynamic_bs8_fp16_DP_N1C8   one measurement\n"
      "  benchlane tipc dy2static CONFIG                  dygraph's losses against to_static's\n"
      "It reads PROFILING_TIMER_ONLY and BENCHMARK_LOG_DIR as upstream does.");
}

}  // namespace benchlane::client
