#include "agent/runtime/software.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/runtime/named_python.h"
#include "agent/runtime/python_scripts.h"
#include "lib/base/text.h"
#include "lib/facts/facts.h"
#include "lib/secrets/detect.h"
#include "lib/secrets/mask.h"
#include "lib/source/command_words.h"
#include "lib/vendors/vendors.h"
#include "re2/re2.h"

namespace benchlane::agent {
namespace {

using Words = source::CommandWords::Words;

constexpr absl::Duration kProbeTimeout = absl::Seconds(30);
// Keeps the whole well under what a server takes.
constexpr size_t kMostFacts = 3000;
constexpr size_t kMostFactBytes = 200;
constexpr size_t kKeptAnswers = 256;
// The version stands near the top of its file.
constexpr size_t kToolkitFileBytes = 32 << 10;

std::string StampOf(const std::string& path) {
  struct stat info = {};
  return stat(path.c_str(), &info) != 0
             ? "-"
             : absl::StrCat(info.st_mtim.tv_sec, ".", info.st_mtim.tv_nsec, " ");
}

// The values of the probe's lines of one kind.
std::vector<std::string> LinesOf(absl::string_view answer, absl::string_view kind) {
  std::vector<std::string> values;
  for (absl::string_view line : absl::StrSplit(answer, '\n')) {
    if (absl::ConsumePrefix(&line, kind) && absl::ConsumePrefix(&line, "\t"))
      values.emplace_back(line);
  }
  return values;
}

// All that decides which packages this Python sees, but for what is in their folders.
std::string KeyOfPython(const Words& python, const Environment& environment,
                        const disk::Launch& launch) {
  std::string key = absl::StrCat(BENCHLANE_VERSION, launch.spec().command().image_digest(), "\n",
                                 absl::StrJoin(python, "\n"));
  for (const auto& [name, value] : environment) {
    if (absl::StartsWith(name, "PYTHON") || absl::StartsWith(name, "PYENV") || name == "HOME" ||
        name == "PATH" || name == "CONDA_PREFIX" || name == "VIRTUAL_ENV") {
      absl::StrAppend(&key, "\n", name, "=", value);
    }
  }
  std::error_code error;
  const fs::path here = fs::current_path(error);
  // pyenv's shims go by this file.
  for (fs::path folder = absl::StrContains(python[0], "/shims/") ? here : "";
       folder.has_relative_path(); folder = folder.parent_path()) {
    key += ReadFile(folder / ".python-version", 256).value_or("");
  }
  const std::string search_path = ValueOf(environment, "PYTHONPATH");
  if (python.size() > 1 || !search_path.empty() || !launch.own_code().mounts().empty()) key += here;
  return key;
}

// The probe's answer. A fixed number of files hold the latest ones, each after a line that is the
// hash of its key and of the times of what it watches. Starting OpenSSL for that would cost more
// than all the rest of a short run.
std::string AskPython(Words python, Environment environment, const disk::Launch& launch) {
  // The hook would report the probe as one of the command's Pythons.
  std::vector<std::string> entries =
      absl::StrSplit(environment["PYTHONPATH"], ':', absl::SkipEmpty());
  std::erase(entries, launch.own_code().scratch());
  environment["PYTHONPATH"] = absl::StrJoin(entries, ":");
  const std::string key = KeyOfPython(python, environment, launch);
  const auto seal_of = [&, words = python](absl::string_view answer) {
    std::string stamps = key;
    // The program, and any list of requirements that it is given.
    for (const std::string& word : words) stamps += word == "." ? "" : StampOf(word);
    for (const std::string& path : LinesOf(answer, "watch")) stamps += StampOf(path);
    return absl::StrCat(std::hash<std::string>()(stamps), "\n");
  };
  const fs::path file =
      fs::path(launch.environments()) / absl::StrCat(std::hash<std::string>()(key) % kKeptAnswers);
  std::string kept = ReadFile(file).value_or("");
  if (absl::StartsWith(kept, seal_of(kept))) return kept;
  // `env` searches the command's PATH, and not ours.
  python.insert(python.begin(), "/usr/bin/env");
  python.insert(python.end(), {"-c", std::string(PythonScript("probe"))});
  const absl::StatusOr<ProcessOutput> probe = RunProcess(python, environment, kProbeTimeout);
  if (!probe.ok()) return "";
  ReplaceFile(file, seal_of(probe->out) + probe->out).IgnoreError();
  return probe->out;
}

std::string VersionOfToolkit(const vendors::Toolkit& toolkit, const Environment& environment) {
  static std::map<std::string, RE2> patterns;
  const RE2& pattern = patterns.try_emplace(toolkit.name, toolkit.version_pattern).first->second;
  std::vector<fs::path> folders;
  folders.reserve(toolkit.variables.size());
  for (const std::string& name : toolkit.variables)
    folders.emplace_back(ValueOf(environment, name));
  std::error_code ignored;
  if (const fs::path compiler = FindProgram(toolkit.compiler, environment); !compiler.empty())
    folders.push_back(fs::canonical(compiler, ignored).parent_path().parent_path());
  folders.insert(folders.end(), toolkit.usual_folders.begin(), toolkit.usual_folders.end());
  for (const fs::path& folder : folders) {
    if (folder.empty() || !PathExists(folder)) continue;
    for (const std::string& name : toolkit.version_files) {
      const absl::StatusOr<Fd> file = OpenFile(folder / name, O_RDONLY | O_NONBLOCK);
      if (!file.ok()) continue;
      const absl::StatusOr<std::string> text = ReadAt(file->get(), 0, kToolkitFileBytes);
      std::string version;
      if (text.ok() && RE2::PartialMatch(*text, pattern, &version)) return version;
    }
  }
  return "";
}

std::string PatternOfTuningNames() {
  std::string names =
      "(OMP|KMP|GOMP|MKL|OPENBLAS|BLIS|NUMEXPR|NUMBA|DNNL|ONEDNN|MALLOC|UCX|GLOO|FLAGS|VLLM)_.*|"
      "(PYTORCH|TORCH|TORCHINDUCTOR|TORCHDYNAMO|TRITON|XLA|JAX|MS_(DEV|ENABLE|DISABLE|ALLOC))_.*|"
      // Terraform's variables start like TensorFlow's.
      "TF_(XLA|NUM|ENABLE|DISABLE|GPU|CUDNN|FORCE|DETERMINISTIC|USE|AUTOTUNE)_.*|"
      ".*_NUM_THREADS|LD_PRELOAD|GLIBC_TUNABLES|ATEN_CPU_CAPABILITY|TOKENIZERS_PARALLELISM|"
      "PYTHON(OPTIMIZE|MALLOC|DEVMODE|TRACEMALLOC|_GIL|_JIT)";
  for (const vendors::Vendor& vendor : vendors::All()) {
    if (!vendor.tuning_variables.empty()) absl::StrAppend(&names, "|", vendor.tuning_variables);
  }
  return names;
}

// Those that the job sets are facts of its spec, and a place differs from run to run.
Environment TuningVariables(const v1::TaskSpec& spec, Environment variables) {
  static const RE2 kTuning(PatternOfTuningNames());
  static const LazyRE2 kLeftOut = {
      "(?i).*(KEY|SECRET|PASS|PWD|CREDENTIAL|AUTH|HOOK|selected_).*|.*TOKEN(_.*)?|"
      ".*_(FILE|DIR|PATH|HOME|ROOT|URL|ADDR|HOST|IP|ID|PORT|PORT_RANGE)"};
  // A setting is made of short words and numbers.
  static const LazyRE2 kNoSetting = {R"(://|@|[A-Za-z0-9]{24})", RE2::Latin1};
  static const LazyRE2 kFolders = {R"([^\s:=,]*/)", RE2::Latin1};
  for (const v1::Binding& secret : spec.secrets()) variables.erase(secret.name());
  for (const v1::Binding& own : spec.command().env()) {
    if (own.value() == ValueOf(variables, own.name())) variables.erase(own.name());
  }
  for (const v1::Param& own : spec.command().params()) variables.erase(own.name());
  Environment tuning;
  for (auto& [name, value] : variables) {
    if (!RE2::FullMatch(name, kTuning) || RE2::FullMatch(name, *kLeftOut) ||
        RE2::PartialMatch(value, *kNoSetting) ||
        secrets::FindCredential(absl::StrCat(name, "=", value)) ||
        secrets::Mask(spec.secrets()).Apply(value)) {
      continue;
    }
    RE2::GlobalReplace(&value, *kFolders, "");
    tuning[name] = value;
  }
  return tuning;
}

}  // namespace

void PrepareToFindSoftware() {
  Environment environment = CurrentEnvironment();
  environment["OMP_NUM_THREADS"] = "1";
  TuningVariables({}, environment);
  for (const vendors::Vendor& vendor : vendors::All())
    VersionOfToolkit(vendor.toolkit, environment);
  v1::Command command;
  command.set_script("true; python $x");
  NamedPython(source::CommandWords(command, {}), {});
}

Software FindSoftware(const disk::Launch& launch, const Environment& environment) {
  Software software;
  auto& facts = *software.facts.mutable_values();
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty() && facts.size() < kMostFacts)
      facts[Shorten(name, kMostFactBytes)] = Shorten(value, kMostFactBytes);
  };
  for (const auto& [name, value] : TuningVariables(launch.spec(), environment))
    add("env." + name, value.empty() ? R"("")" : value);
  for (const vendors::Vendor& vendor : vendors::All())
    add("toolkit." + vendor.toolkit.name, VersionOfToolkit(vendor.toolkit, environment));

  Words python =
      NamedPython(source::CommandWords(launch.spec().command(), ".", environment), environment);
  const bool named = !python.empty();
  for (const char* usual : {"python3", "python"}) {
    const fs::path found = python.empty() ? FindProgram(usual, environment) : "";
    if (!found.empty()) python = {found};
  }
  add(facts::kPython, python.empty() ? "none" : "unknown");
  const std::string answer = python.empty() ? "" : AskPython(python, environment, launch);
  for (const std::string& line : LinesOf(answer, "fact")) {
    const std::pair<std::string, std::string> fact = absl::StrSplit(line, absl::MaxSplits('=', 1));
    add(fact.first, fact.second);
  }
  if (named) software.sites = LinesOf(answer, "site");
  return software;
}

}  // namespace benchlane::agent
