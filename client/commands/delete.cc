#include "client/commands/command.h"

namespace benchlane::client {
namespace {

struct DeleteOptions {
  std::string job;
};

absl::StatusOr<int> DeleteCommand(const DeleteOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job, /*own=*/true));
  v1::DeleteRequest request;
  request.set_job_id(job.id());
  ASSIGN_OR_RETURN(const v1::DeleteResponse deleted, session.Call(&Api::Delete, request));
  Say("deleted job ", job.id(), " with its runs, ", Count(deleted.points(), "point"), " and ",
      Count(deleted.files(), "file"), " (", FormatBytes(deleted.bytes()),
      "); backups that were taken before still have it");
  for (const std::string& tag : job.tags()) Say("note: the tag ", tag, " went with it");
  for (const std::string& text : deleted.remains()) Say("note: ", text);
  return 0;
}

}  // namespace

void AddDelete(CommandLine& line) {
  auto [command, options] = line.Add(
      "delete", "Remove a finished job for good, with its points, logs, artifacts and source",
      DeleteCommand);
  AddJobArgument(command, options.job)->required();
}

}  // namespace benchlane::client
