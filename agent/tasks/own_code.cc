#include "agent/tasks/own_code.h"

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "agent/runtime/imports.h"
#include "agent/runtime/modules.h"
#include "agent/runtime/python_scripts.h"
#include "agent/runtime/view.h"
#include "agent/tasks/lending.h"
#include "lib/base/shell.h"
#include "lib/source/file_kinds.h"
#include "lib/source/listing.h"
#include "lib/spec/python.h"
#include "re2/re2.h"

namespace benchlane::agent {
namespace {

constexpr char kHookVariable[] = "BENCHLANE_HOOK";

// Only a private server's agent shares the user's machine and rights. One that runs commands as
// somebody else must never mount where a job says.
std::string CheckoutOf(const v1::TaskSpec& spec, const StateFolder& state) {
  const std::string& path = spec.checkout().path();
  std::error_code error;
  const bool usable = !state.account() && !spec.environment().empty() && path.size() > 1 &&
                      fs::canonical(path, error) == path && fs::is_directory(path, error);
  return usable ? path : "";
}

bool MayMount(const std::string& checkout, const source::CommandWords& words,
              const StateFolder& state) {
  // In a user namespace no program gains rights, and root's files belong to nobody.
  const bool needs_real_ids = geteuid() != 0 && words.Names({"sudo", "su", "ssh", "mpirun", "srun",
                                                             "podman", "apptainer", "singularity"});
  return !checkout.empty() && !needs_real_ids && !LiesIn(state.root(), checkout) &&
         CanMakeViews(state.lanes());
}

// Once for a lane's tree, and for each stage.
absl::StatusOr<disk::OwnCode> PlanOwnCode(const v1::TaskSpec& spec, const fs::path& tree,
                                          const source::CommandWords& words,
                                          const StateFolder& state) {
  const bool preparing = spec.kind() == v1::RUN_KIND_PREPARE;
  const fs::path scratch = tree.native() + ".own";
  if (!preparing && PathExists(scratch / "plan"))
    return ReadMessage<disk::OwnCode>(scratch / "plan");
  disk::OwnCode own;
  own.set_tree(tree);
  own.set_workspace(state.workspaces() / spec.workspace());
  own.set_scratch(scratch);
  own.set_checkout(CheckoutOf(spec, state));
  own.set_natives_differ(spec.checkout().natives_differ());
  FindModules(spec.command().start_in(), own);
  // A stage gets nothing lent, or its build would go into the user's folders.
  const bool lends = !preparing && !own.checkout().empty();
  RETURN_IF_ERROR(RemoveTree(scratch));
  RETURN_IF_ERROR(MakeFolders(scratch));
  if (lends) {
    own.set_mounted(spec.command().image().empty() && MayMount(own.checkout(), words, state));
    ASSIGN_OR_RETURN(const std::string unlent, LendIgnoredFiles(spec, words, own));
    RETURN_IF_ERROR(ReplaceFile(UnlentNote(own), unlent));
  }
  // The folder of a plain job on a private server is what its user means, as it is.
  RETURN_IF_ERROR(WriteImportHook(
      own, {.lent = lends, .redirects = spec.has_checkout() || spec.environment().empty()}));
  RETURN_IF_ERROR(ReplaceFile(scratch / "plan", own.SerializeAsString()));
  return own;
}

// `text` with each absolute path into the checkout turned into the tree's, where the tree has a
// file or folder of its own there.
std::string LeadIntoTree(const disk::OwnCode& own, const std::string& text, bool is_shell_text) {
  if (own.checkout().empty() || !absl::StrContains(text, '/')) return text;
  // A path that needs quotes cannot be put into text whose quoting is unknown.
  if (is_shell_text && ShellQuoted(own.tree()) != own.tree()) return text;
  const RE2 path_in_text(absl::StrCat(R"((?s)(.*?(?:^|[\s:="'(,]|-[IL]))((?:)",
                                      RE2::QuoteMeta(own.checkout()), R"(|/)[^\s:"'`;,()&|$<>]*))"),
                         RE2::Latin1);
  std::string led;
  re2::StringPiece rest(text);
  for (std::string before, path; RE2::Consume(&rest, path_in_text, &before, &path);) {
    std::error_code ignored;
    const fs::path real = fs::weakly_canonical(path, ignored);
    const std::string ours =
        own.tree() + real.native().substr(std::min(own.checkout().size(), real.native().size()));
    const bool leads = LiesIn(real, own.checkout()) && !LiesIn(real, own.tree()) &&
                       !LiesIn(real, own.workspace()) && PathExists(ours) &&
                       LiesIn(fs::canonical(ours, ignored), own.tree()) &&
                       !source::IsEnvironmentFolder(real);
    absl::StrAppend(&led, before,
                    !leads               ? path
                    : path.back() == '/' ? (fs::path(ours) / "").native()
                                         : ours);
  }
  return led.append(rest.data(), rest.size());
}

// `PYTHONPATH=src python` would otherwise drop the hook.
void KeepHookInShellText(std::string& text) {
  static const LazyRE2 kAssignment = {R"(((?:^|[\s;(&])PYTHONPATH=)(\S))", RE2::Latin1};
  RE2::GlobalReplace(&text, *kAssignment, absl::StrCat(R"(\1${)", kHookVariable, R"(}:\2)"));
}

// A stage gets nothing lent, but the `setup` that it shares with the runs may activate an
// environment that lies in the checkout. A stage that makes or fills one does not get the user's.
void LeadToEnvironments(const disk::OwnCode& own, const fs::path& folder, std::string& text) {
  const RE2 program(R"((?s)(.*?(?:^|[\s;(&]))([\w./-]+)(/bin/(?:activate|python)))", RE2::Latin1);
  const fs::path theirs = own.checkout() + folder.native().substr(own.tree().size());
  std::string led;
  re2::StringPiece rest(text);
  for (std::string before, environment, after;
       RE2::Consume(&rest, program, &before, &environment, &after);) {
    const bool leads =
        !PathExists(folder / environment) && source::IsEnvironmentFolder(theirs / environment);
    absl::StrAppend(&led, before,
                    leads ? ShellQuoted((theirs / environment).native()) : environment, after);
  }
  text = led.append(rest.data(), rest.size());
}

// Poetry finds a project's environment by the project's path, unless one is active.
void ActivatePoetrysEnvironment(const disk::OwnCode& own, const fs::path& folder,
                                Environment& environment) {
  const fs::path kept = fs::path(own.scratch()) / "poetry";
  if (!PathExists(kept)) {
    const absl::StatusOr<ProcessOutput> poetry = RunProcess(
        {"/usr/bin/env", "-C", own.checkout() + folder.native().substr(own.tree().size()), "poetry",
         "env", "info", "--path"},
        environment, absl::Minutes(1));
    ReplaceFile(
        kept, poetry.ok() && poetry->exit_code == 0 ? absl::StripAsciiWhitespace(poetry->out) : "")
        .IgnoreError();
  }
  if (const std::string path = ReadFile(kept).value_or(""); !path.empty())
    environment.try_emplace("VIRTUAL_ENV", path);
}

}  // namespace

absl::Status KeepToTree(const v1::TaskSpec& spec, const fs::path& tree, const StateFolder& state,
                        Environment& environment, disk::Launch& launch) {
  const bool installing = spec.kind() == v1::RUN_KIND_PREPARE && spec.repeat() == 0 &&
                          !spec.command().python().install().empty();
  if (!spec.workdir().empty() || installing || spec.manifest().empty() == spec.git_url().empty() ||
      !(spec.has_checkout() || source::IsPythonProject(tree))) {
    return absl::OkStatus();
  }
  const source::CommandWords words(spec.command(), launch.folder(), environment);
  ASSIGN_OR_RETURN(*launch.mutable_own_code(), PlanOwnCode(spec, tree, words, state));
  const disk::OwnCode& own = launch.own_code();
  RETURN_IF_ERROR(RemoveTree(ImportReport(own)));

  const bool may_use_users = !own.checkout().empty() && !own.mounted() && !launch.has_container() &&
                             !words.InstallsPackages() && !words.MakesEnvironment();
  if (may_use_users && words.Names({"poetry"}))
    ActivatePoetrysEnvironment(own, launch.folder(), environment);
  for (auto& [name, value] : environment) {
    if (!absl::StartsWith(name, "BENCHLANE_") && name != "PWD")
      value = LeadIntoTree(own, value, /*is_shell_text=*/false);
  }
  environment[kHookVariable] = own.scratch();
  std::string& search_path = environment["PYTHONPATH"];
  search_path = absl::StrCat(own.scratch(), search_path.empty() ? "" : ":", search_path);
  v1::Command& command = *launch.mutable_spec()->mutable_command();
  std::vector<std::string*> texts = {command.mutable_setup(), command.mutable_script()};
  if (command.has_service()) {
    v1::Service& service = *command.mutable_service();
    texts.insert(texts.end(),
                 {service.mutable_run(), service.mutable_ready(), service.mutable_reset()});
  }
  for (std::string* text : texts) {
    *text = LeadIntoTree(own, *text, /*is_shell_text=*/true);
    if (may_use_users && spec.kind() == v1::RUN_KIND_PREPARE)
      LeadToEnvironments(own, launch.folder(), *text);
    KeepHookInShellText(*text);
  }
  for (std::string& word : *launch.mutable_argv()) {
    word = LeadIntoTree(own, word, /*is_shell_text=*/false);
    if (absl::StartsWith(word, "PYTHONPATH=")) word.insert(word.find('=') + 1, own.scratch() + ":");
  }
  // These know a project's environment by the project's path.
  if (own.mounted() && words.Names({"poetry", "uv", "pipenv", "hatch", "pdm", "pixi"}))
    environment["PWD"] = own.checkout() + launch.folder().substr(own.tree().size());
  return absl::OkStatus();
}

absl::Status UsePythonEnvironment(const v1::TaskSpec& spec, const fs::path& build,
                                  const StateFolder& state, Environment& environment) {
  if (spec.command().python().install().empty()) return absl::OkStatus();
  const fs::path venv = build / "venv";
  environment["BENCHLANE_VENV"] = venv;
  if (spec.kind() != v1::RUN_KIND_PREPARE || spec.repeat() > 0) {
    environment["VIRTUAL_ENV"] = venv;
    environment["PATH"].insert(0, (venv / "bin").native() + ":");
    return absl::OkStatus();
  }
  environment["BENCHLANE_PYTHON_CACHE"] = state.python_packages();
  environment["BENCHLANE_PYTHON_IMAGE"] = spec.command().image_digest();
  RETURN_IF_ERROR(ReplaceFile(build / "requirements.py", PythonScript("requirements")));
  return ReplaceFile(build / spec::kPythonInstaller, PythonScript("install"));
}

}  // namespace benchlane::agent
