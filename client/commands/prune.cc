#include "client/commands/command.h"

namespace benchlane::client {
namespace {

struct PruneOptions {
  absl::Duration older_than;
  bool dry_run = false;
  bool unknown = false;
  Format format = Format::kTable;
};

absl::StatusOr<int> PruneCommand(const PruneOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  v1::PruneRequest request;
  request.set_older_than_ms(absl::ToInt64Milliseconds(options.older_than));
  request.set_dry_run(options.dry_run);
  request.set_unknown(options.unknown);
  ASSIGN_OR_RETURN(const v1::PruneResponse pruned, session.Call(&Api::Prune, request));
  for (const std::string& text : pruned.remains()) Say("note: ", text);
  const Json record = {{"jobs", pruned.jobs()},
                       {"files", pruned.files()},
                       {"bytes", pruned.bytes()},
                       {"dry_run", options.dry_run}};
  if (options.format == Format::kJson) return PrintAndSucceed(RenderJson(record));
  if (options.format == Format::kCsv) {
    return PrintAndSucceed(Render({.records = Json::array({record})}, options.format));
  }
  return PrintAndSucceed(absl::StrCat(options.dry_run ? "would free " : "freed ",
                                      FormatBytes(pruned.bytes()), " from ",
                                      Count(pruned.jobs(), "job"), "; results are kept\n"));
}

}  // namespace

void AddPrune(CommandLine& line) {
  auto [command, options] = line.Add(
      "prune", "Free old jobs' logs, artifacts and sources, and keep their results (admin)",
      PruneCommand);
  AddSpanOption(command, "--older-than", options.older_than,
                "Jobs without a tag that finished this long ago, such as 30d")
      ->required();
  command.add_flag(
      "--unknown", options.unknown,
      "Also files of that age which the database does not know; a newer copy of it may need them");
  command.add_flag("--dry-run", options.dry_run, "Only say what it would free");
  AddFormatFlag(command, options.format);
}

}  // namespace benchlane::client
