#include "client/init/project.h"

#include <fcntl.h>

#include <algorithm>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/init/log_survey.h"
#include "client/link/result_files.h"
#include "lib/base/shell.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/base/utf16.h"
#include "lib/format/listing.h"
#include "lib/spec/job.h"
#include "re2/re2.h"

namespace benchlane::client {
namespace {

constexpr int kDeepest = 4;
constexpr size_t kMostEntries = 50'000;
constexpr size_t kMostScriptBytes = size_t{1} << 20;
constexpr size_t kMostBytesSurveyed = size_t{2} << 20;

// Relative, and the shallowest first. Hidden folders and environments are not the project's.
std::vector<std::string> ProjectFiles() {
  std::vector<std::string> files;
  std::vector<fs::path> level = {""};
  size_t entries = 0;
  for (int depth = 0; depth < kDeepest; ++depth) {
    for (const fs::path& folder : std::exchange(level, {})) {
      if (entries > kMostEntries) return files;
      for (const std::string& name : NamesIn("." / folder)) {
        const fs::path path = folder / name;
        std::error_code unknown;
        if (++entries > kMostEntries || name[0] == '.' || Printable(name) != name) continue;
        if (fs::is_regular_file(path, unknown)) {
          files.push_back(path);
        } else if (fs::is_directory(fs::symlink_status(path, unknown)) &&
                   !RE2::FullMatch(name, "node_modules|site-packages|build|third_party") &&
                   !PathExists(path / "pyvenv.cfg") && !PathExists(path / "conda-meta")) {
          level.push_back(path);
        }
      }
    }
  }
  return files;
}

std::vector<std::string> FilesNamed(std::vector<std::string> files, const RE2& name) {
  std::erase_if(files, [&](const std::string& file) {
    return !RE2::FullMatch(fs::path(file).filename().native(), name);
  });
  return files;
}

std::string TextOfScript(const std::string& path) {
  return ToUtf8(ReadFile(path, kMostScriptBytes).value_or(""));
}

std::string ShellWords(const std::vector<std::string>& words) {
  return absl::StrJoin(
      words, " ", [](std::string* out, const std::string& word) { *out += ShellQuoted(word); });
}

std::optional<FirstJob> JobOfSuite(const std::vector<std::string>& files) {
  static const LazyRE2 kUsesFixture = {R"(def +test\w*\s*\((?:[^)]*[\s,])?benchmark\s*[,:)])"};
  std::vector<std::string> suite = FilesNamed(files, R"(.*(?:test|bench|perf).*\.py)");
  std::erase_if(suite, [](const std::string& file) {
    return !RE2::PartialMatch(TextOfScript(file), *kUsesFixture);
  });
  if (suite.empty()) return std::nullopt;
  return FirstJob{absl::StrCat("presets: [pytest-benchmark]\nrun: >\n  python3 -m pytest -q ",
                               ShellWords(suite),
                               "\n  --benchmark-enable --benchmark-only -k \"$BENCHLANE_FILTER\"",
                               " --benchmark-json=\"$BENCHLANE_OUT/out.json\"\n"),
                  {"found benchmarks of pytest-benchmark in " + Count(std::ssize(suite), "file")}};
}

absl::StatusOr<std::vector<std::string>> CommandOfProject(const std::vector<std::string>& files) {
  for (const char* name : {R"(train\.py)", R"(bench(?:mark)?\.py)", R"(main\.py)",
                           R"((?:run_|pre)?(?:train|bench|finetune).*\.py)", R"(.*\.py)"}) {
    const std::vector<std::string> scripts = FilesNamed(files, name);
    const auto on_top = [](const std::string& file) { return !absl::StrContains(file, '/'); };
    if (scripts.size() == 1 || (name[0] != '.' && std::ranges::count_if(scripts, on_top) == 1))
      return std::vector<std::string>{"python3", scripts[0]};
    if (scripts.size() > 1 && name[0] != '.') {
      return Invalid(scripts[0], " and ", scripts[1],
                     " could each be the benchmark; name it, as in: ", "benchlane init -- python3 ",
                     ShellQuoted(scripts[0]));
    }
  }
  return Invalid(
      "found no suite of pytest-benchmark and no training script here; name the command, ",
      "as in: benchlane init -- python3 train.py");
}

// Then the script may write or read that file itself, and its lines need not be printed.
bool NamesLog(const std::string& script, const std::string& log) {
  return RE2::PartialMatch(
      script,
      R"(["'](?:[^"'\s]*/)?)" + RE2::QuoteMeta(fs::path(log).filename().native()) + R"(["'])");
}

// The newest that the script does not name, or nothing.
std::string LogOfProject(const std::vector<std::string>& files, const std::string& script) {
  std::vector<std::string> logs = FilesNamed(files, R"(.*\.(?:log|out)|(?:.*[._-])?log\.txt)");
  std::ranges::sort(logs, std::greater(), [](const std::string& log) {
    std::error_code gone;
    return fs::last_write_time(log, gone);
  });
  const auto newest =
      std::ranges::find_if(logs, [&](const std::string& log) { return !NamesLog(script, log); });
  return newest == logs.end() ? "" : *newest;
}

// The keywords of its calls of benchlane.log. Any of those may lie on a path that is not taken.
std::vector<ProposedMetric> MetricsOfCalls(const std::string& script) {
  std::string callee = R"(benchlane\.log)";
  if (std::string alias; RE2::PartialMatch(script, R"(import +benchlane +as +(\w+))", &alias)) {
    callee = alias + R"(\.log)";
  } else if (RE2::PartialMatch(script, R"(from +benchlane +import +log\b(?: +as +(\w+))?)",
                               &alias)) {
    callee = alias.empty() ? "log" : alias;
  }
  const RE2 call(R"((?m)^(?:[^#\n]*[^\w.#\n])?)" + callee +
                 R"(\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\))");
  std::vector<ProposedMetric> found;
  re2::StringPiece rest = script;
  for (std::string arguments; RE2::FindAndConsume(&rest, call, &arguments);) {
    while (RE2::GlobalReplace(&arguments, R"(\([^()]*\))", "") > 0) continue;
    re2::StringPiece words = arguments;
    for (std::string name; RE2::FindAndConsume(&words, R"((?:^|,)\s*(\w+) *=)", &name);) {
      if (name == "wall_time" || std::ranges::count(found, name, &ProposedMetric::name) > 0)
        continue;
      const std::string better = DirectionOf(name, "");
      const char* reduce = better.empty() || IsRunningTotal(name) ? "last" : "median";
      found.push_back({name,
                       absl::StrCat("{reduce: ", reduce, better.empty() ? "" : ", better: ", better,
                                    ", optional: true}"),
                       !better.empty()});
    }
  }
  return found;
}

// What the job's `keys` read from the log; nothing if a run that printed it would fail.
std::vector<metrics::MetricValue> TryOnLog(const std::string& keys, const std::string& log) {
  v1::JobDefinition definition;
  definition.set_default_name("init");
  definition.add_files()->set_text("run: 'true'\n" + keys);
  std::vector<v1::MetricRule> rules;
  const auto expanded = spec::ExpandJob(definition, [&](const v1::CaseSpec& spec) {
    rules.assign(spec.metrics().begin(), spec.metrics().end());
    return absl::OkStatus();
  });
  if (!expanded.ok()) return {};
  const auto read = metrics::ReadMetrics(rules, {.log = BytesOfPath(log)});
  return read.ok() && read->problems.empty() ? read->metrics : std::vector<metrics::MetricValue>();
}

void NoteValues(const std::vector<metrics::MetricValue>& values, FirstJob& job) {
  for (const metrics::MetricValue& value : values) {
    job.findings.push_back(absl::StrCat("  ", value.name, " = ", FormatNumber(value.value),
                                        value.unit.empty() ? "" : " ", value.unit));
  }
}

// Adds a preset that knows the log, if one does.
bool AddPresetOfLog(const std::string& log, const std::string& head, FirstJob& job) {
  for (const std::string preset :
       {"huggingface", "megatron", "mlperf", "mindspore", "torchbench", "paddle"}) {
    // Others print "ips" too, and not for one device.
    if (preset == "paddle" && !absl::StrContains(head, "batch_cost")) continue;
    const std::string keys = "presets: [" + preset + "]\n";
    const std::vector<metrics::MetricValue> values = TryOnLog(keys, log);
    if (std::ranges::all_of(
            values, [](const auto& value) { return value.better == v1::BETTER_UNSPECIFIED; }))
      continue;
    job.text += keys;
    NoteValues(values, job);
    return true;
  }
  return false;
}

absl::StatusOr<std::vector<ProposedMetric>> MetricsOfLog(const std::string& log, FirstJob& job) {
  std::error_code unknown;
  if (!fs::is_regular_file(log, unknown)) return Invalid(log, " is not a file");
  ASSIGN_OR_RETURN(const Fd file, OpenFile(log, O_RDONLY));
  ASSIGN_OR_RETURN(const std::string head, ReadAt(file.get(), 0, kMostBytesSurveyed));
  RETURN_IF_ERROR(RefuseUtf16(log, head));
  job.findings.push_back("read " + log + ", as what that command prints");
  std::vector<ProposedMetric> kept;
  if (AddPresetOfLog(log, head, job)) return kept;
  for (const ProposedMetric& metric : SurveyLog(head)) {
    const std::vector<metrics::MetricValue> values =
        TryOnLog(absl::StrCat("metrics:\n  ", metric.name, ": ", metric.keys, "\n"), log);
    if (values.empty()) continue;
    kept.push_back(metric);
    NoteValues(values, job);
  }
  return kept;
}

}  // namespace

absl::StatusOr<FirstJob> ProposeJob(const ProjectHints& hints) {
  const std::vector<std::string> files = ProjectFiles();
  if (hints.command.empty() && hints.log.empty()) {
    if (std::optional<FirstJob> suite = JobOfSuite(files)) return *std::move(suite);
  }
  std::vector<std::string> command = hints.command;
  if (command.empty()) {
    ASSIGN_OR_RETURN(command, CommandOfProject(files));
  }
  const std::string run = ShellWords(command);
  if (Printable(run) != run) return Invalid("the command has a control character or is not UTF-8");
  FirstJob job{.findings = {"the command is " + run}};
  std::string script;
  for (const std::string& word : command) {
    if (absl::EndsWith(word, ".py") || absl::EndsWith(word, ".sh")) script += TextOfScript(word);
  }
  std::vector<ProposedMetric> found = MetricsOfCalls(script);
  const std::string log =
      hints.log.empty() && found.empty() ? LogOfProject(files, script) : hints.log;
  const std::string advice =
      "save what the command prints, with `>printed.log 2>&1`, and give --log printed.log";
  if (!log.empty() && NamesLog(script, log))
    return Invalid("the script names ", log, ", so that file need not be what it prints; ", advice);
  if (!log.empty()) {
    ASSIGN_OR_RETURN(found, MetricsOfLog(log, job));
  } else if (!found.empty()) {
    job.findings.push_back("it logs " + Count(std::ssize(found), "metric"));
  }
  const bool has_preset = !job.text.empty();
  job.text = absl::StrCat("run: |\n  ", run, "\n", job.text);
  if (has_preset) return job;
  job.text += "metrics:\n";
  for (const ProposedMetric& metric : found) {
    if (metric.name != "wall_time")
      absl::StrAppend(&job.text, "  ", metric.name, ": ", metric.keys, "\n");
  }
  if (std::ranges::any_of(found, &ProposedMetric::judged)) {
    job.text +=
        "  # Judged as well, in case those above miss a part of the work. If they do not, remove "
        "it.\n";
  } else {
    job.findings.push_back(
        "found no rate or time, so the job goes by the command's whole time; for more, " + advice);
  }
  job.text += "  wall_time: {better: lower}\n";
  return job;
}

}  // namespace benchlane::client
