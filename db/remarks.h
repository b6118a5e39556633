#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchlane/v1/user_service.pb.h"
#include "db/sqlite.h"

// What people add to a job afterwards: tags, notes and exclusions.
namespace benchlane::db {

struct Tag {
  std::string name;
  int64_t job_id = 0;
  std::string user;
};
std::optional<Tag> FindTag(Connection& c, const std::string& name);
// It takes the place of a tag of that name.
void PutTag(Connection& c, const Tag& tag);
void DeleteTag(Connection& c, const std::string& name);
// By name.
std::vector<std::string> TagsOfJob(Connection& c, int64_t job_id);
std::vector<std::string> ListTagNames(Connection& c);

void InsertNote(Connection& c, int64_t job_id, const v1::Note& note);
// An empty `user` or `text` stands for any.
void DeleteNotes(Connection& c, int64_t job_id, const std::string& user, const std::string& text);
// Oldest first.
std::vector<v1::Note> NotesOfJob(Connection& c, int64_t job_id);

// Sets the job's tags and notes.
void AddRemarks(Connection& c, v1::Job& job);

// The id of the job's case of that number, or 0.
int64_t FindCase(Connection& c, int64_t job_id, int64_t number);

// Of one case or, for 0, of all that the job has. An empty text puts them back in the trends. Adds
// what that changed to `changed`.
void SetExclusion(Connection& c, int64_t job_id, int64_t case_id, const std::string& text,
                  v1::ExcludeResponse& changed);

}  // namespace benchlane::db
