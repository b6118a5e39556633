#include "client/link/against.h"

#include <algorithm>
#include <array>
#include <map>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "client/link/console.h"
#include "client/link/screening.h"
#include "lib/base/hash.h"
#include "lib/base/shell.h"
#include "lib/base/text.h"
#include "lib/source/file_kinds.h"
#include "lib/source/git.h"
#include "lib/source/git_trees.h"
#include "lib/spec/job.h"

namespace benchlane::client {
namespace {

constexpr absl::Duration kGitTimeout = absl::Minutes(5);

// A link is kept as a link, so only its folder is resolved.
absl::StatusOr<std::string> KeptPath(const std::string& typed, const fs::path& folder) {
  std::error_code ignored;
  const std::string normal = fs::absolute(typed, ignored).lexically_normal();
  const fs::path full = std::string(absl::StripSuffix(normal, "/"));
  const fs::path relative = (fs::weakly_canonical(full.parent_path(), ignored) / full.filename())
                                .lexically_relative(folder);
  if (relative == ".") {
    return Invalid("cannot keep ", Quoted(typed), ": it is the whole source, so the sides would ",
                   "be the same; name files or folders inside it");
  }
  if (IsPlainPath(relative.native())) return relative.native();
  return Invalid("cannot keep ", Quoted(typed), ": from the current folder it leads outside the ",
                 "job's source, ", folder.native());
}

// Where the work left the ref, so that what the ref has gained since is not laid to it.
absl::StatusOr<std::string> BaselineCommit(const JobRequest& request, const fs::path& top) {
  const source::GitRunner git(top, kGitTimeout);
  const std::string& ref = request.against;
  ASSIGN_OR_RETURN(const std::string tip, git.CommitOf(ref, top.native()));
  // A release is meant as it is.
  const std::string full_name =
      git.Run({"rev-parse", "--symbolic-full-name", ref}, "").value_or("");
  if (request.against_tip || absl::StartsWith(full_name, "refs/tags/")) return tip;
  std::vector<std::string> words = {"merge-base", tip, "HEAD"};
  // In the midst of a merge the folder has the work of both.
  if (const auto merging = git.CommitOf("MERGE_HEAD", ""); merging.ok()) words.push_back(*merging);
  const std::string base(absl::StripAsciiWhitespace(git.Run(words, "").value_or("")));
  if (base == tip || (base.empty() && std::ranges::count(git.ParentsOf("HEAD"), tip) > 0))
    return tip;
  if (base.empty()) {
    return Invalid(
        "git finds no commit that HEAD and ", Quoted(ref), " share. In a shallow clone, ",
        "run git fetch --unshallow; to compare with the ref as it is, use --against-tip");
  }
  Say(ref, " has moved on, so the baseline is the merge base, ", base.substr(0, 8),
      "; --against-tip compares with ", ref, " as it is now");
  return base;
}

// `path`, which lies in the work tree `top`, as git names it.
std::string InRepository(const fs::path& path, const fs::path& top) {
  const fs::path relative = path.lexically_normal().lexically_relative(top);
  return relative == "." ? "" : std::string(absl::StripSuffix(relative.native(), "/"));
}

// The files that differ between the sides, and the native sources of both, as git names them.
struct Listed {
  std::vector<std::string> changed;
  std::vector<std::string> natives;
};

Listed ListChanges(const v1::Manifest& before, const v1::Manifest& after, const fs::path& prefix) {
  std::map<absl::string_view, std::array<absl::string_view, 2>> contents;
  for (const v1::Manifest* side : {&before, &after}) {
    for (const v1::Manifest::Entry& entry : side->entries()) {
      if (entry.folder()) continue;
      contents[entry.path()][side == &after] =
          entry.has_hash() ? entry.hash() : entry.link_target();
    }
  }
  Listed listed;
  for (const auto& [path, sides] : contents) {
    if (sides[0] != sides[1]) listed.changed.push_back(prefix / std::string(path));
    if (source::IsNativeSource(path)) listed.natives.push_back(prefix / std::string(path));
  }
  return listed;
}

// The tracked files and untracked code that differ from the commit and are no part of the source.
absl::StatusOr<std::vector<std::string>> ChangesLeftOut(const source::GitRunner& git,
                                                        const std::string& commit,
                                                        const source::Snapshot& working,
                                                        const std::string& prefix) {
  constexpr char kFailure[] = "cannot list the repository's changes";
  ASSIGN_OR_RETURN(const std::string tracked,
                   git.Run({"diff", "-z", "--name-only", "--no-renames", commit, "--"}, kFailure));
  std::vector<std::string> paths = source::SplitPaths(tracked);
  std::erase_if(paths, [&](const std::string& path) {
    return LiesIn(path, prefix) && std::ranges::none_of(working.left_behind, [&](const auto& left) {
             return LiesIn(path, fs::path(prefix) / left);
           });
  });
  if (prefix.empty()) return paths;
  ASSIGN_OR_RETURN(const std::string untracked,
                   git.Run({"ls-files", "-z", "-o", "--exclude-standard", "--", ".",
                            ":(exclude,literal)" + prefix},
                           kFailure));
  std::ranges::copy_if(source::SplitPaths(untracked), std::back_inserter(paths), source::IsCode);
  return paths;
}

// Cython and mypyc put hot.cpython-311-x86_64-linux-gnu.so beside hot.py, and Python prefers it.
void AddCompiledModules(const source::Snapshot& working, const std::string& prefix,
                        const std::vector<std::string>& changed, source::InertChanges& changes) {
  for (const fs::path left : working.left_behind) {
    const std::string name = left.filename();
    const std::string module =
        prefix / left.parent_path() / (name.substr(0, name.find('.')) + ".py");
    if (absl::EndsWith(name, ".so") && std::ranges::count(changed, module) != 0)
      changes.native_sources.push_back(module);
  }
}

absl::Status CheckSides(const source::Snapshot& baseline, const source::Snapshot& working,
                        const fs::path& top, const fs::path& job_folder,
                        v1::JobDefinition& definition) {
  const source::GitRunner git(top, kGitTimeout);
  const std::string& commit = baseline.source.commit();
  const std::string prefix = InRepository(working.root, top);
  Listed listed = ListChanges(baseline.manifest, working.manifest, prefix);
  ASSIGN_OR_RETURN(const std::vector<std::string> left_out,
                   ChangesLeftOut(git, commit, working, prefix));
  if (!left_out.empty())
    Say("changed outside the job's source, and so not compared: ", source::NameSome(left_out));
  std::ranges::copy_if(left_out, std::back_inserter(listed.changed), source::IsDependencyFile);
  source::InertChanges changes =
      source::FindInertChanges(listed.changed, listed.natives, [&](const std::string& path) {
        return std::pair(
            git.Run({"cat-file", "blob", absl::StrCat(commit, ":", path)}, "").value_or(""),
            ReadFile(top / path).value_or(""));
      });
  AddCompiledModules(working, prefix, listed.changed, changes);
  definition.mutable_checkout()->set_natives_differ(!changes.native_sources.empty());
  const fs::path start = working.root / definition.start_in();
  const std::vector<std::string> folders = {InRepository(start, top),
                                            InRepository(job_folder, top)};
  std::vector<std::string> elsewhere = changes.dependency_files;
  std::erase_if(elsewhere,
                [&](const std::string& file) { return source::BearsOnJob(file, folders); });
  return spec::ExpandJob(definition,
                         [&](const v1::CaseSpec& spec) {
                           const v1::VariantSpec& variant = spec.variants(0);
                           if (!elsewhere.empty() && variant.prepare().empty() &&
                               !variant.command().has_python()) {
                             Say("both sides have the same packages, though these ask for others: ",
                                 source::NameSome(std::exchange(elsewhere, {})));
                           }
                           return source::CheckChangesTakeEffect(changes, variant, folders, start);
                         })
      .status();
}

}  // namespace

void SayWhatIsLent(const source::Snapshot& working) {
  std::vector<std::string> paths = working.left_behind;
  std::erase_if(paths, [](const std::string& path) {
    return source::IsToolCache(path) || absl::EndsWith(path, ".egg-info");
  });
  if (!paths.empty()) Say("both sides can reach what is ignored here: ", source::NameSome(paths));
}

absl::Status WithBaseline(const JobRequest& request, const source::Snapshot& working,
                          const fs::path& job_folder, v1::JobDefinition& definition,
                          absl::FunctionRef<absl::Status(source::Snapshot&)> use) {
  const fs::path& folder = working.root;
  const std::optional<fs::path> top = source::FindWorkTree(folder);
  if (!top) {
    return Invalid(folder.native(), " is not in a git repository, so it has no ",
                   Quoted(request.against));
  }
  std::vector<std::string> keep;
  for (const std::string& typed : request.keep) {
    ASSIGN_OR_RETURN(keep.emplace_back(), KeptPath(typed, folder));
  }
  ASSIGN_OR_RETURN(const std::string commit, BaselineCommit(request, *top));
  std::error_code error;
  const fs::path to =
      fs::weakly_canonical(fs::temp_directory_path(error), error) / ("benchlane-" + RandomHex(8));
  const absl::Cleanup remove_exported = [&] { RemoveTree(to).IgnoreError(); };
  RETURN_IF_ERROR(MakeFolders(to, 0700));
  RETURN_IF_ERROR(source::ExportRef(folder, commit, keep, to).status());
  if (!PathExists(to / definition.start_in())) {
    return Invalid("the job's folder did not exist at ", Quoted(request.against),
                   "; give both sides today's with --keep ",
                   ShellQuoted(fs::proximate(job_folder, error).native()));
  }
  ASSIGN_OR_RETURN(source::Snapshot snapshot, SnapshotWithoutSecrets(to, {.all_tracked = true}));
  snapshot.source.set_commit(commit);
  snapshot.source.set_dirty(!keep.empty());
  RETURN_IF_ERROR(CheckSides(snapshot, working, *top, job_folder, definition));
  return use(snapshot);
}

}  // namespace benchlane::client
