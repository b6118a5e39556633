#include "client/slurm/tools.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/base/process.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/vendors/vendors.h"
#include "re2/re2.h"

namespace benchlane::client::slurm {
namespace {

// An allocation inherits this. The login node's device lists mean nothing there, and a user's
// defaults for squeue could hide allocations, which would then be asked for again.
Environment ToolEnvironment() {
  Environment environment = CurrentEnvironment();
  std::erase_if(environment, [](const auto& variable) {
    const std::string& name = variable.first;
    return absl::StartsWith(name, "SQUEUE_") || absl::StartsWith(name, "SINFO_") ||
           absl::StartsWith(name, "SCANCEL_") || vendors::IsVisibilityVariable(name) ||
           name == "BENCHLANE_ACCESS";
  });
  return environment;
}

absl::StatusOr<std::string> RunTool(std::vector<std::string> argv,
                                    const std::vector<std::string>& more = {}) {
  argv.insert(argv.end(), more.begin(), more.end());
  absl::StatusOr<ProcessOutput> output = RunProcess(argv, ToolEnvironment(), absl::Minutes(2));
  if (absl::IsNotFound(output.status())) {
    return NotFound(argv[0], " is not on the PATH; run this on a login node of the cluster");
  }
  RETURN_IF_ERROR(output.status());
  if (output->exit_code == 0) return std::move(output->out);
  const std::string said =
      absl::StrJoin(absl::StrSplit(output->err, '\n', absl::SkipWhitespace()), "; ");
  return Precondition(argv[0], " exited with ", output->exit_code, ": ", Shorten(said, 400));
}

Allocation::State StateNamed(const std::string& name) {
  const auto among = [&](std::initializer_list<absl::string_view> names) {
    return std::ranges::count(names, name) != 0;
  };
  if (name == "PENDING") return Allocation::kPending;
  if (name == "COMPLETING") return Allocation::kEnding;
  if (among({"COMPLETED", "CANCELLED", "TIMEOUT", "PREEMPTED", "DEADLINE", "REVOKED"})) {
    return Allocation::kEnded;
  }
  // Any other counts against --max-nodes.
  return among({"FAILED", "NODE_FAIL", "BOOT_FAIL", "OUT_OF_MEMORY"}) ? Allocation::kFailed
                                                                      : Allocation::kRunning;
}

}  // namespace

absl::StatusOr<absl::Duration> ParseTimeLimit(absl::string_view text) {
  if (absl::EqualsIgnoreCase(text, "infinite")) return absl::InfiniteDuration();
  std::string days, hours;
  int minutes = 0, seconds = 0;
  if (!RE2::FullMatch(std::string(text), R"((?:(\d{1,5})-)?(?:(\d\d?):)?(\d\d?):(\d\d))", &days,
                      &hours, &minutes, &seconds)) {
    return Precondition("cannot read Slurm's time limit ", Quoted(text));
  }
  return absl::Hours(24 * std::stoi("0" + days) + std::stoi("0" + hours)) + absl::Minutes(minutes) +
         absl::Seconds(seconds);
}

absl::StatusOr<std::vector<Allocation>> ParseAllocations(absl::string_view text) {
  std::vector<Allocation> allocations;
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    std::string id, state, reason;
    if (!RE2::FullMatch(std::string(line), R"((\d\S*) ([A-Z_]+) (.*))", &id, &state, &reason)) {
      return Precondition("cannot read squeue's line ", Quoted(line));
    }
    allocations.push_back({id, StateNamed(state), state == "PENDING" ? ToUtf8(reason) : state});
  }
  std::ranges::sort(allocations, {},
                    [](const Allocation& each) { return std::pair(each.id.size(), each.id); });
  return allocations;
}

absl::StatusOr<absl::Duration> TimeLimitOf(const std::string& partition) {
  ASSIGN_OR_RETURN(const std::string table,
                   RunTool({"sinfo", "--noheader", "--all", "--format=%R %l"}));
  std::map<std::string, std::string> limits;
  std::vector<std::string> names;
  for (const absl::string_view line : absl::StrSplit(table, '\n', absl::SkipWhitespace())) {
    const std::pair<std::string, std::string> row = absl::StrSplit(line, ' ');
    if (limits.insert(row).second) names.push_back(row.first);
  }
  absl::Duration least = absl::InfiniteDuration();
  for (const std::string& name : std::vector<std::string>(absl::StrSplit(partition, ','))) {
    if (!limits.contains(name)) {
      return Invalid("Slurm has no partition ", Quoted(name), "; it has ",
                     Shorten(absl::StrJoin(names, ", "), 300));
    }
    ASSIGN_OR_RETURN(const absl::Duration limit, ParseTimeLimit(limits[name]));
    least = std::min(least, limit);
  }
  return least;
}

absl::StatusOr<bool> HasDefaultTime(const std::string& partition) {
  ASSIGN_OR_RETURN(const std::string times, RunTool({"sinfo", "--noheader", "--all",
                                                     "--partition=" + partition, "--format=%L"}));
  return times.find(':') != std::string::npos;
}

absl::StatusOr<std::vector<Allocation>> ListAllocations(const std::string& job_name) {
  ASSIGN_OR_RETURN(const std::string table,
                   RunTool({"squeue", "--noheader", "--all", "--me", "--states=all",
                            "--name=" + job_name, "--format=%i %T %r"}));
  return ParseAllocations(table);
}

absl::Status CheckSubmission(const std::vector<std::string>& arguments) {
  return RunTool({"sbatch", "--test-only"}, arguments).status();
}

absl::StatusOr<std::string> SubmitAllocation(const std::vector<std::string>& arguments) {
  ASSIGN_OR_RETURN(const std::string said, RunTool({"sbatch", "--parsable"}, arguments));
  // A site's wrapper may print lines of its own.
  if (std::string id; RE2::PartialMatch(said, R"((?m)^(\d+)(?:;\S+)?$)", &id)) return id;
  return Precondition("sbatch gave no job id, but ", Quoted(said));
}

absl::Status CancelIfPending(const std::string& id) {
  return RunTool({"scancel", "--state=PENDING", id}).status();
}

}  // namespace benchlane::client::slurm
