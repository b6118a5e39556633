#include "client/commands/command.h"

// `tag` and `note`.
namespace benchlane::client {
namespace {

struct AnnotateOptions {
  std::string job;
  std::string text;
  bool undo = false;
  bool move = false;
};

absl::StatusOr<v1::Job> SendAnnotation(const AnnotateOptions& options,
                                       v1::AnnotateRequest request) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const v1::Job job, session.FindJob(options.job, /*own=*/true));
  request.set_job_id(job.id());
  request.set_undo(options.undo);
  request.set_move(options.move);
  return session.Call(&Api::Annotate, request);
}

absl::StatusOr<int> TagCommand(const AnnotateOptions& options) {
  v1::AnnotateRequest request;
  request.set_tag(ToUtf8(options.text));
  ASSIGN_OR_RETURN(const v1::Job job, SendAnnotation(options, request));
  Say("job ", job.id(), options.undo ? " is no longer " : " is now ", options.text,
      options.undo   ? ""
      : job.pruned() ? "; its logs, artifacts and source were pruned already"
                     : ", and no prune will take its files");
  return 0;
}

absl::StatusOr<int> NoteCommand(const AnnotateOptions& options) {
  v1::AnnotateRequest request;
  request.set_note(ToUtf8(options.text));
  ASSIGN_OR_RETURN(const v1::Job job, SendAnnotation(options, request));
  Say("job ", job.id(), " has ", Count(job.notes_size(), "note"));
  return 0;
}

}  // namespace

void AddTag(CommandLine& line) {
  auto [command, options] = line.Add(
      "tag", "Give a job a name that stands for it, and keep it from being pruned", TagCommand);
  AddJobArgument(command, options.job)->required();
  command.add_option("NAME", options.text, "Such as v1.2-baseline")->required()->type_name("");
  CLI::Option* undo = command.add_flag("--undo", options.undo, "Remove the tag");
  command.add_flag("--move", options.move, "Take the tag from the job that has it")->excludes(undo);
}

void AddNote(CommandLine& line) {
  auto [command, options] =
      line.Add("note", "Write a note on a job, for status, history and the dashboard", NoteCommand);
  AddJobArgument(command, options.job)->required();
  command.add_option("TEXT", options.text, "The note, in quotes")->type_name("");
  command.add_flag("--undo", options.undo, "Remove your note with that text or, without one, all");
}

}  // namespace benchlane::client
