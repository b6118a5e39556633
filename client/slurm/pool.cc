#include "client/slurm/pool.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/link/console.h"
#include "client/link/home.h"
#include "client/link/session.h"
#include "client/slurm/tools.h"
#include "lib/base/hash.h"
#include "lib/base/process.h"
#include "lib/rpc/names.h"
#include "re2/re2.h"

namespace benchlane::client::slurm {
namespace {

constexpr std::pair<const char*, const char*> kBatchScripts[] = {
#include "slurm_script.inc"
};

// Slurm counts in whole minutes.
absl::StatusOr<absl::Duration> ChooseTime(const PoolOptions& options) {
  ASSIGN_OR_RETURN(const absl::Duration limit, TimeLimitOf(options.partition));
  const absl::Duration time = absl::Ceil(options.time.value_or(limit), absl::Minutes(1));
  if (time > limit) {
    return Invalid("--time is ", FormatSpan(time), ", and partition ", options.partition,
                   " allows ", FormatSpan(limit));
  }
  if (time < absl::Minutes(3)) return Invalid("an allocation must last at least 3m");
  return time;
}

absl::StatusOr<Shape> MakeShape(const PoolOptions& options, const std::string& name) {
  Shape shape{.labels = {{"slurm", name}}, .max_nodes = options.max_nodes};
  RETURN_IF_ERROR(ReadGres(options.gres, shape));
  shape.cpu_slots = options.cpu_slots.value_or(shape.accelerators == 0 ? 1 : 0);
  if (shape.cpu_slots + shape.accelerators == 0) {
    return Invalid("with --cpu-slots 0 and no gpu or npu in --gres, an agent could run nothing");
  }
  if (options.cpus && shape.cpu_slots > *options.cpus) {
    return Invalid("--cpu-slots is ", shape.cpu_slots, ", more than --cpus");
  }
  for (const std::string& label : options.labels) {
    const std::vector<std::string> parts = absl::StrSplit(label, absl::MaxSplits('=', 1));
    if (parts.size() != 2 || parts[0].empty() || !IsUtf8(label)) {
      return Invalid("--label takes NAME=VALUE, not ", Quoted(label));
    }
    shape.labels[parts[0]] = parts[1];
  }
  ASSIGN_OR_RETURN(shape.time, ChooseTime(options));
  return shape;
}

absl::Status OpenFolder(const PoolOptions& options, Pool& pool) {
  fs::path parent = options.folder;
  if (parent.empty()) {
    ASSIGN_OR_RETURN(const Home home, FindHome());
    parent = home.local.parent_path() / "slurm";
  }
  std::error_code error;
  pool.folder = fs::absolute(parent, error) / pool.name;
  if (pool.folder.native().find_first_of("%\\") != std::string::npos) {
    return Invalid("sbatch would read the % or \\ in ", pool.folder.native(),
                   " as a pattern; give another --dir");
  }
  RETURN_IF_ERROR(MakeFolders(pool.folder, 0700));
  RETURN_IF_ERROR(MakeFolders(pool.folder / "logs"));
  absl::StatusOr<Fd> lock = LockFile(pool.folder / "lock");
  if (absl::IsAlreadyExists(lock.status())) {
    return Invalid("another `benchlane slurm` has the pool ", pool.name,
                   "; stop it, or give this one a --name");
  }
  ASSIGN_OR_RETURN(pool.lock, std::move(lock));
  const fs::path id_file = pool.folder / "id";
  if (!PathExists(id_file))
    RETURN_IF_ERROR(ReplaceFile(id_file, RandomHex(4), Durability::kSynced));
  ASSIGN_OR_RETURN(const std::string random, ReadFile(id_file));
  if (!IsHex(random, 4)) return Invalid(id_file.native(), " is damaged; remove it");
  pool.id = absl::StrCat(pool.name, "-", random);
  return ReplaceFile(pool.folder / "allocation.sh", kBatchScripts[0].second);
}

// With an admin's login.
absl::Status MakeAgentAccess(const Pool& pool, const fs::path& file) {
  ASSIGN_OR_RETURN(const Home home, FindHome());
  if (GetEnv("BENCHLANE_ACCESS").empty() && !PathExists(home.login)) {
    return Invalid("agents on other nodes cannot reach a private server; give --access the ",
                   "agent.access of a benchlane-server, or log in to one as an admin");
  }
  ASSIGN_OR_RETURN(Session session, Session::Open());
  if (session.hello().role() != v1::ROLE_ADMIN) {
    return Invalid("give --access an access file of the role agent; only an admin can make one");
  }
  v1::CreateTokenRequest request;
  request.set_name("slurm-" + pool.id);
  request.set_role(v1::ROLE_AGENT);
  session.NeverRepeat();
  ASSIGN_OR_RETURN(const v1::CreateTokenResponse made, session.Call(&Api::CreateToken, request));
  Say("made the token ", request.name(), " for the agents, and keeps it in ", file.native());
  return ReplaceFile(file, made.access(), Durability::kSynced, 0600);
}

// The nodes read the folder's copy.
absl::Status ProvideAccess(const PoolOptions& options, Pool& pool) {
  const fs::path copy = pool.folder / "agent.access";
  if (options.access.empty() && !PathExists(copy)) RETURN_IF_ERROR(MakeAgentAccess(pool, copy));
  const fs::path file = options.access.empty() ? copy : options.access;
  ASSIGN_OR_RETURN(pool.access, rpc::ReadAccess(file));
  if (rpc::IsUnixAddress(pool.access.address)) {
    return Invalid(file.native(), " is a private server's, which other nodes cannot reach");
  }
  const absl::StatusOr<Session> session = Session::Open(pool.access);
  if (!session.ok()) {
    const bool revoked = file == copy && HasCause(session.status(), Cause::kTokenRefused);
    return absl::UnavailableError(absl::StrCat(
        file.native(), ": ", session.status().message(),
        revoked ? " and give it to --access; if you are an admin, remove this file instead" : ""));
  }
  if (const v1::Role role = session->hello().role(); role != v1::ROLE_AGENT) {
    return Invalid(file.native(), " has the role ", rpc::NameOf(role),
                   "; --access takes one of the role agent");
  }
  return file == copy ? absl::OkStatus() : rpc::WriteAccess(copy, pool.access);
}

std::vector<std::string> SbatchFlags(const PoolOptions& options, const Pool& pool) {
  std::vector<std::string> flags;
  if (options.cpus) {
    flags.push_back(absl::StrCat("--cpus-per-task=", *options.cpus));
  } else {
    flags.emplace_back("--exclusive");
    const auto sets_memory = [](const std::string& flag) {
      return RE2::PartialMatch(flag, "^--mem(=|$|-per-)");
    };
    if (std::ranges::none_of(options.sbatch_flags, sets_memory)) flags.emplace_back("--mem=0");
  }
  flags.insert(flags.end(), options.sbatch_flags.begin(), options.sbatch_flags.end());
  // The last of a flag counts, and the pool relies on these.
  if (!options.gres.empty()) flags.push_back("--gres=" + options.gres);
  if (pool.shape.time != absl::InfiniteDuration()) {
    flags.push_back(absl::StrCat("--time=", absl::ToInt64Minutes(pool.shape.time)));
  } else if (HasDefaultTime(options.partition).value_or(true)) {
    // Only then, since it pends for ever under a QOS's limit, which a job that asks for none gets.
    flags.emplace_back("--time=0");
  }
  flags.insert(flags.end(), {"--partition=" + options.partition, "--nodes=1", "--no-requeue",
                             "--job-name=" + pool.job_name(), "--chdir=" + pool.folder.native(),
                             "--output=" + pool.LogOf("%j").native()});
  return flags;
}

absl::StatusOr<std::vector<std::string>> AgentCommand(const PoolOptions& options,
                                                      const Pool& pool) {
  std::error_code error;
  const fs::path program = options.agent.empty() ? ProgramPath().parent_path() / "benchlane-agent"
                                                 : fs::absolute(options.agent, error);
  // One that was named may be on the nodes alone.
  if (options.agent.empty() && access(program.c_str(), X_OK) != 0) {
    return Invalid(program.native(), " is not there; give --agent its path on the nodes");
  }
  const auto span = [](absl::Duration length) {
    return absl::StrCat(absl::ToInt64Milliseconds(length), "ms");
  };
  std::vector<std::string> argv = {
      program,
      "--access=" + (pool.folder / "agent.access").native(),
      absl::StrCat("--cpu-slots=", pool.shape.cpu_slots),
      absl::StrCat("--allocated-devices=", pool.shape.accelerators),
      "--idle-exit=" + span(options.idle),
      "--orphan-exit=" + span(std::max(options.idle, absl::Minutes(1)))};
  for (const auto& [name, value] : pool.shape.labels) {
    argv.push_back(absl::StrCat("--label=", name, "=", value));
  }
  argv.insert(argv.end(), options.agent_flags.begin(), options.agent_flags.end());
  return argv;
}

}  // namespace

absl::StatusOr<Pool> OpenPool(const PoolOptions& options) {
  Pool pool;
  pool.name =
      options.name.empty() ? absl::StrReplaceAll(options.partition, {{",", "+"}}) : options.name;
  ASSIGN_OR_RETURN(pool.shape, MakeShape(options, pool.name));
  if (!RE2::FullMatch(pool.name, R"(\w[\w.+-]{0,39})")) {
    return Invalid("a pool's --name is 1 to 40 letters, digits and ._+-, not ", Quoted(pool.name));
  }
  for (const std::string& flag : options.sbatch_flags) {
    // sbatch would take a lone word for the script.
    if (!absl::StartsWith(flag, "-")) {
      return Invalid("--sbatch takes one flag with its value, as in --sbatch=--account=ml, not ",
                     Quoted(flag));
    }
  }
  RETURN_IF_ERROR(OpenFolder(options, pool));
  ASSIGN_OR_RETURN(const std::vector<std::string> agent, AgentCommand(options, pool));
  pool.submission = SbatchFlags(options, pool);
  pool.submission.insert(pool.submission.end(),
                         {pool.folder / "allocation.sh", pool.id, options.scratch});
  pool.submission.insert(pool.submission.end(), agent.begin(), agent.end());
  RETURN_IF_ERROR(Annotate(CheckSubmission(pool.submission), "Slurm refuses such an allocation"));
  RETURN_IF_ERROR(ProvideAccess(options, pool));
  return pool;
}

}  // namespace benchlane::client::slurm
