#include "lib/trace/profile.h"

#include <optional>

#include "absl/strings/str_join.h"
#include "client/commands/command.h"
#include "client/layouts/profiles.h"
#include "client/link/verdicts.h"
#include "client/print/compare/diff_sides.h"
#include "client/print/labels.h"
#include "client/print/profile/files.h"
#include "client/print/profile/records.h"
#include "client/print/profile/stored.h"
#include "client/print/profile/tables.h"
#include "lib/trace/torchexpert.h"

namespace benchlane::client {
namespace {

struct ProfileOptions {
  std::vector<std::string> words;
  int64_t run = 0;
  std::string layout;
  std::vector<std::string> communication;
  std::string step;
  std::optional<int> top;
  Format format = Format::kTable;
};

absl::StatusOr<int> ProfileDiffCommand(const ProfileOptions& options,
                                       const trace::ReadOptions& reading) {
  if (options.run != 0 || !options.layout.empty()) {
    return Invalid("profile diff takes neither --layout nor --run; name a run as run:ID");
  }
  ASSIGN_OR_RETURN(const std::vector<DiffReport> reports,
                   DiffSides({options.words.begin() + 1, options.words.end()}, reading));
  std::vector<std::string> blocks;
  for (const DiffReport& report : reports) {
    if (!report.diff || !IsForPeople(options.format)) continue;
    blocks.push_back(RenderDiffTables(report, options.top.value_or(kDefaultTop), /*brief=*/false,
                                      options.format));
  }
  RETURN_IF_ERROR(Print(IsForPeople(options.format)
                            ? absl::StrJoin(blocks, "\n")
                            : RenderDiffRecords(reports, options.top, options.format)));
  int code = 0;
  for (const DiffReport& report : reports) {
    if (report.diff && !IsForPeople(options.format)) {
      for (const std::string& caution : report.diff->cautions) Say("note: ", caution);
    }
    for (const std::string& problem : report.problems) Say("benchlane: ", problem);
    code = std::max(code, report.exit_code);
  }
  return code;
}

absl::StatusOr<ProfileSet> GatherProfiles(const ProfileOptions& options,
                                          const trace::ReadOptions& reading) {
  const std::vector<std::string>& words = options.words;
  if (words.size() > 1 || (words.size() == 1 && !NamesJob(words[0]))) {
    if (options.run != 0) return Invalid("--run goes with a job, not with files");
    return ReadProfileFiles(words, reading, /*by_model=*/!options.layout.empty());
  }
  RETURN_IF_ERROR(RefuseReadOptions(reading));
  const std::string which = words.empty() ? "last" : words[0];
  if (PathExists(which)) Say("note: ", which, " is taken for a job; the path is ./", which);
  ASSIGN_OR_RETURN(Session session, Session::Open());
  if (options.run != 0 && words.empty()) return FetchRunProfiles(session, options.run);
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(which));
  if (options.run != 0) return FetchRunProfiles(session, options.run, job.id());
  if (job.finished_at_ms() == 0) Say(SummariseJob(job));
  ASSIGN_OR_RETURN(const verdict::JobData data, FetchJudgedCases(session, job));
  return FetchJobProfiles(session, job, data.cases());
}

std::string RenderProfiles(const std::vector<ProfileEntry>& entries,
                           const ProfileOptions& options) {
  if (options.layout == "torchexpert") return RenderTorchExpert(entries);
  if (options.layout == "ratios") return RenderRatios(entries);
  if (IsForPeople(options.format)) return RenderProfileTables(entries, options.top, options.format);
  return RenderProfileRecords(entries, options.top.value_or(kDefaultTop), options.format);
}

absl::StatusOr<int> ProfileCommand(const ProfileOptions& options) {
  const absl::StatusOr<trace::Collectives> collectives =
      trace::Collectives::With(options.communication);
  if (!collectives.ok()) return Annotate(collectives.status(), "--communication");
  const trace::ReadOptions reading{*collectives, options.step};
  if (!options.words.empty() && options.words[0] == "diff") {
    return ProfileDiffCommand(options, reading);
  }
  ASSIGN_OR_RETURN(ProfileSet set, GatherProfiles(options, reading));
  RETURN_IF_ERROR(Print(RenderProfiles(set.entries, options)));
  for (const ProfileEntry& entry : set.entries) {
    const v1::Profile& profile = entry.profile();
    for (const std::string& warning : profile.warnings()) {
      Say("warning: ", entry.title, ": ", warning);
    }
    if (!options.layout.empty()) {
      if (const std::optional<std::string> why = trace::WhyNoRow(profile)) {
        set.AddProblem(entry.title + " is left out: " + *why);
      }
    } else if (const std::optional<std::string> why = trace::WhyNoResult(profile)) {
      set.AddProblem(entry.title + ": " + *why);
    } else if (const std::optional<std::string> flaw = trace::WhyNoBound(profile, profile.all());
               flaw && !IsForPeople(options.format)) {
      Say("note: ", entry.title, " has no bound: ", *flaw);
    }
  }
  for (const std::string& problem : set.problems) Say("benchlane: ", problem);
  return set.exit_code;
}

}  // namespace

void AddProfile(CommandLine& line) {
  auto [command, options] = line.Add(
      "profile", "Say where the device's time went, or with `diff` what changed", ProfileCommand);
  command
      .add_option("JOB|PATH", options.words,
                  "A job's id or \"last\"; or traces and folders of them, which need no server")
      ->type_name("");
  command.add_option("--run", options.run, "Only this profile run")
      ->type_name("ID")
      ->check(CLI::Range(int64_t{1}, INT64_MAX).description(""));
  command.add_option("--top", options.top, "How many kernels to list (default: 10)")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
  command
      .add_option("--communication", options.communication,
                  "Count kernels with this regex in their name as communication; may be repeated")
      ->type_name("REGEX")
      ->allow_extra_args(false);
  command.add_option("--step", options.step, "The NVTX range that is a step, in Nsight's exports")
      ->type_name("NAME");
  AddFormatFlag(command, options.format);
  command
      .add_option("--layout", options.layout,
                  "Write the CSV file of TorchExpert, or of filter_ratios.py")
      ->check(CLI::IsMember({"torchexpert", "ratios"}));
  command.footer(
      "To rank kernels by the time that they added or saved:\n"
      "  benchlane profile diff JOB    each variant against the first\n"
      "  benchlane profile diff A B    B against A; each is a path, JOB, JOB:VARIANT or run:ID");
}

}  // namespace benchlane::client
