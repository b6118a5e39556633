#include "db/remarks.h"

namespace benchlane::db {
namespace {

std::vector<std::string> ReadTexts(Rows rows) {
  std::vector<std::string> texts;
  while (rows.Next()) texts.push_back(rows.Text());
  return texts;
}

}  // namespace

std::optional<Tag> FindTag(Connection& c, const std::string& name) {
  Rows rows = c.Query("SELECT job_id, user FROM tags WHERE name = ?", name);
  return rows.Next() ? std::optional(Tag{name, rows.Int(), rows.Text()}) : std::nullopt;
}

void PutTag(Connection& c, const Tag& tag) {
  c.Exec("REPLACE INTO tags VALUES (?, ?, ?)", tag.name, tag.job_id, tag.user);
}

void DeleteTag(Connection& c, const std::string& name) {
  c.Exec("DELETE FROM tags WHERE name = ?", name);
}

std::vector<std::string> TagsOfJob(Connection& c, int64_t job_id) {
  return ReadTexts(c.Query("SELECT name FROM tags WHERE job_id = ? ORDER BY name", job_id));
}

std::vector<std::string> ListTagNames(Connection& c) {
  return ReadTexts(c.Query("SELECT name FROM tags"));
}

void InsertNote(Connection& c, int64_t job_id, const v1::Note& note) {
  c.Exec("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?)", job_id, note.user(), note.at_ms(),
         note.text());
}

void DeleteNotes(Connection& c, int64_t job_id, const std::string& user, const std::string& text) {
  c.Exec("DELETE FROM notes WHERE job_id = ? AND ? IN ('', user) AND ? IN ('', text)", job_id, user,
         text);
}

std::vector<v1::Note> NotesOfJob(Connection& c, int64_t job_id) {
  std::vector<v1::Note> notes;
  Rows row = c.Query("SELECT user, at, text FROM notes WHERE job_id = ? ORDER BY id", job_id);
  while (row.Next()) {
    v1::Note& note = notes.emplace_back();
    note.set_user(row.Text());
    note.set_at_ms(row.Int());
    note.set_text(row.Text());
  }
  return notes;
}

void AddRemarks(Connection& c, v1::Job& job) {
  for (std::string& tag : TagsOfJob(c, job.id())) job.add_tags(std::move(tag));
  for (v1::Note& note : NotesOfJob(c, job.id())) *job.add_notes() = std::move(note);
}

int64_t FindCase(Connection& c, int64_t job_id, int64_t number) {
  return c.Int("SELECT id FROM cases WHERE job_id = ? AND number = ?", job_id, number);
}

void SetExclusion(Connection& c, int64_t job_id, int64_t case_id, const std::string& text,
                  v1::ExcludeResponse& changed) {
  const auto update = [&](const std::string& table, const std::string& case_column) {
    c.Exec("UPDATE " + table + " SET exclusion = ?1 WHERE exclusion != ?1 AND " +
               (case_id == 0 ? "job_id" : case_column) + " = ?2",
           text, case_id == 0 ? job_id : case_id);
    return c.Int("SELECT changes()");
  };
  changed.set_cases(changed.cases() + update("cases", "id"));
  changed.set_points(changed.points() + update("points", "case_id"));
}

}  // namespace benchlane::db
