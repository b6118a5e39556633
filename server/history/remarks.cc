#include "server/history/remarks.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "db/jobs.h"
#include "db/remarks.h"
#include "db/tokens.h"
#include "lib/base/status.h"
#include "lib/base/tag.h"
#include "lib/base/text.h"
#include "lib/secrets/detect.h"
#include "server/coordinator/owner.h"

namespace benchlane::server {
namespace {

constexpr size_t kMaxNoteBytes = 1000;
constexpr int kMaxTagsOrNotes = 20;
constexpr int kMaxCasesNamed = 200;

absl::StatusOr<v1::Job> JobWithRemarks(db::Connection& db, int64_t id) {
  std::optional<v1::Job> job = db::GetJob(db, id);
  if (!job) return NotFound("there is no job ", id);
  db::AddRemarks(db, *job);
  return *std::move(job);
}

absl::Status CheckMayRemove(db::Connection& db, const v1::Token& caller, const db::Tag& tag) {
  if (db::GetJob(db, tag.job_id).value_or(v1::Job()).user() == caller.name()) {
    return absl::OkStatus();
  }
  return CheckOwner(caller, tag.user, "the tag " + tag.name, "take it from its job");
}

// Each of these two returns the action for the audit, or "" if there was nothing to change.
absl::StatusOr<std::string> ChangeTag(db::Connection& db, const v1::Token& caller,
                                      const v1::Job& job, const v1::AnnotateRequest& request) {
  const std::string& name = request.tag();
  RETURN_IF_ERROR(CheckNote(name));
  if (!IsTag(name)) {
    return Invalid(
        Quoted(name), R"( cannot be a tag: give up to 64 letters, digits, ".", "_", "+" )",
        R"(and "-", but not a whole number, "last", "diff", "run" or the name of a trace)");
  }
  const std::optional<db::Tag> tag = db::FindTag(db, name);
  const bool has_it = tag && tag->job_id == job.id();
  if (request.undo()) {
    if (!has_it) return NotFound("job ", job.id(), " has no tag ", name);
    RETURN_IF_ERROR(CheckMayRemove(db, caller, *tag));
    db::DeleteTag(db, name);
    return "untag";
  }
  if (has_it) return "";
  if (tag && !request.move()) {
    return absl::AlreadyExistsError(
        absl::StrCat("job ", tag->job_id, " has the tag ", name, "; --move takes it from there"));
  }
  if (tag) RETURN_IF_ERROR(CheckMayRemove(db, caller, *tag));
  if (job.tags_size() >= kMaxTagsOrNotes) {
    return Invalid("job ", job.id(), " has the limit of ", kMaxTagsOrNotes, " tags");
  }
  db::PutTag(db, {name, job.id(), caller.name()});
  return "tag";
}

absl::StatusOr<std::string> ChangeNotes(db::Connection& db, const v1::Token& caller,
                                        const v1::Job& job, const v1::AnnotateRequest& request,
                                        int64_t now) {
  v1::Note note;
  note.set_user(caller.name());
  note.set_at_ms(now);
  note.set_text(std::string(absl::StripAsciiWhitespace(request.note())));
  if (request.undo()) {
    db::DeleteNotes(db, job.id(), caller.role() == v1::ROLE_ADMIN ? "" : caller.name(),
                    note.text());
    if (std::ssize(db::NotesOfJob(db, job.id())) < job.notes_size()) return "remove note";
    return NotFound("job ", job.id(), " has no such note of yours");
  }
  RETURN_IF_ERROR(CheckNote(note.text()));
  if (note.text().empty()) return Invalid("the note is empty");
  if (std::ranges::any_of(job.notes(), [&](const v1::Note& other) {
        return other.user() == note.user() && other.text() == note.text();
      })) {
    return "";
  }
  if (job.notes_size() >= kMaxTagsOrNotes) {
    return Invalid("job ", job.id(), " has the limit of ", kMaxTagsOrNotes, " notes");
  }
  db::InsertNote(db, job.id(), note);
  return "note";
}

}  // namespace

absl::Status CheckNote(const std::string& text) {
  if (text.size() > kMaxNoteBytes) {
    return Invalid("a note may have at most ", kMaxNoteBytes, " bytes");
  }
  const std::optional<secrets::Sighting> seen = secrets::FindCredential(text);
  return seen ? Invalid("that holds ", seen->what, ", and is stored for all to read")
              : absl::OkStatus();
}

absl::StatusOr<v1::Job> FindJob(db::Connection& db, const v1::Token& caller,
                                const v1::GetJobRequest& request) {
  if (!request.tag().empty()) {
    if (const auto tag = db::FindTag(db, request.tag())) return JobWithRemarks(db, tag->job_id);
    const std::string hint = DidYouMean(request.tag(), db::ListTagNames(db));
    return NotFound("no job has the tag ", Quoted(request.tag()),
                    hint.empty() ? R"(; a job is an id, a tag or "last")" : hint);
  }
  int64_t id = request.job_id();
  if (id == 0) id = db::LastJob(db, caller.name());
  if (id == 0 && !request.own()) id = db::LastJob(db, "");
  if (id != 0) return JobWithRemarks(db, id);
  return NotFound(request.own() ? "you have submitted no job yet" : "there is no job yet");
}

absl::StatusOr<v1::Job> AnnotateJob(db::Connection& db, const v1::Token& caller,
                                    const v1::AnnotateRequest& request, int64_t now) {
  ASSIGN_OR_RETURN(const v1::Job job, JobWithRemarks(db, request.job_id()));
  ASSIGN_OR_RETURN(const std::string action, request.has_tag()
                                                 ? ChangeTag(db, caller, job, request)
                                                 : ChangeNotes(db, caller, job, request, now));
  if (!action.empty()) {
    db::RecordEvent(db, now, caller.name(), action,
                    absl::StrCat("job ", job.id(), request.has_tag() ? ", " : "", request.tag()));
  }
  return JobWithRemarks(db, job.id());
}

absl::StatusOr<v1::ExcludeResponse> Exclude(db::Connection& db, const v1::Token& caller,
                                            const v1::ExcludeRequest& request, int64_t now) {
  ASSIGN_OR_RETURN(const v1::Job job, JobWithRemarks(db, request.job_id()));
  const std::string which = absl::StrCat("job ", job.id());
  RETURN_IF_ERROR(CheckOwner(caller, job.user(), which, "say what of it counts"));
  RETURN_IF_ERROR(CheckNote(request.note()));
  const absl::string_view why = absl::StripAsciiWhitespace(request.note());
  if (why.empty() && !request.undo()) return Invalid("say why, with --note TEXT");
  if (request.case_numbers_size() > kMaxCasesNamed) {
    return Invalid("at most ", kMaxCasesNamed, " cases may be named at once");
  }
  const std::string text =
      request.undo() ? "" : absl::StrCat("excluded by ", caller.name(), ": ", Printable(why));
  v1::ExcludeResponse changed;
  if (request.case_numbers().empty()) db::SetExclusion(db, job.id(), 0, text, changed);
  for (const int64_t number : request.case_numbers()) {
    const int64_t case_id = db::FindCase(db, job.id(), number);
    if (case_id == 0) return NotFound(which, " has no case ", number);
    db::SetExclusion(db, job.id(), case_id, text, changed);
  }
  if (changed.cases() + changed.points() > 0) {
    db::RecordEvent(db, now, caller.name(), request.undo() ? "undo exclude" : "exclude",
                    absl::StrCat(which, request.case_numbers().empty() ? "" : ", case ",
                                 absl::StrJoin(request.case_numbers(), ", ")));
  }
  return changed;
}

}  // namespace benchlane::server
