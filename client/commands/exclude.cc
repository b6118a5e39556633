#include "client/commands/command.h"

namespace benchlane::client {
namespace {

struct ExcludeOptions {
  std::string job;
  std::vector<int64_t> cases;
  std::string note;
  bool undo = false;
};

absl::StatusOr<int> ExcludeCommand(const ExcludeOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job, /*own=*/true));
  v1::ExcludeRequest request;
  request.set_job_id(job.id());
  request.mutable_case_numbers()->Assign(options.cases.begin(), options.cases.end());
  request.set_note(ToUtf8(options.note));
  request.set_undo(options.undo);
  ASSIGN_OR_RETURN(const v1::ExcludeResponse changed, session.Call(&Api::Exclude, request));
  if (changed.cases() + changed.points() == 0) {
    Say("nothing to change in job ", job.id());
  } else {
    Say(options.undo ? "put " : "took ", Count(changed.points(), "point"), " of job ", job.id(),
        options.undo ? " back into" : " out of", " the trends",
        job.finished_at_ms() == 0 ? ", and so it will be for those to come" : "");
  }
  return 0;
}

}  // namespace

void AddExclude(CommandLine& line) {
  auto [command, options] = line.Add(
      "exclude", "Take a bad measurement out of the trends, and keep it on view", ExcludeCommand);
  AddJobArgument(command, options.job)->required();
  command.add_option("--case", options.cases, "Only the case of this number; may be repeated")
      ->type_name("N")
      ->allow_extra_args(false);
  command.add_option("--note", options.note, "Why; it is shown beside the points")
      ->type_name("TEXT");
  command.add_flag("--undo", options.undo, "Put it back");
}

}  // namespace benchlane::client
