-- Files that may have lost their last use. Only these are ever removed, so a file that the database
-- has never heard of stays.
CREATE TABLE loose_files (
  kind INTEGER NOT NULL,  -- LooseFile::Kind
  name TEXT NOT NULL,  -- A hash, or the id of a task.
  uploaded_at INTEGER NOT NULL,  -- Of a blob that no job has named yet; else 0.
  PRIMARY KEY (kind, name)
) WITHOUT ROWID;

CREATE TRIGGER schedule_removed AFTER DELETE ON schedules WHEN old.manifest != '' BEGIN
  REPLACE INTO loose_files VALUES (1, old.manifest, 0);
END;

CREATE TRIGGER schedule_replaced AFTER UPDATE OF manifest ON schedules
WHEN old.manifest NOT IN ('', new.manifest) BEGIN
  REPLACE INTO loose_files VALUES (1, old.manifest, 0);
END;

-- Workspaces that agents are to drop, until a lane uses the key again.
CREATE TABLE purged_workspaces (key TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO meta VALUES ('purges', 0);

ALTER TABLE jobs ADD COLUMN secrets TEXT NOT NULL DEFAULT '';  -- Their names, one a line.

CREATE TABLE tags (
  name TEXT PRIMARY KEY,
  job_id INTEGER NOT NULL REFERENCES jobs,
  user TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX tags_by_job ON tags (job_id);

CREATE TABLE notes (
  id INTEGER PRIMARY KEY,
  job_id INTEGER NOT NULL REFERENCES jobs,
  user TEXT NOT NULL,
  at INTEGER NOT NULL,
  text TEXT NOT NULL
);
CREATE INDEX notes_by_job ON notes (job_id);

-- Who took it out of the trends and why, or empty. A case hands it on to points that come later.
ALTER TABLE cases ADD COLUMN exclusion TEXT NOT NULL DEFAULT '';
ALTER TABLE points ADD COLUMN exclusion TEXT NOT NULL DEFAULT '';
DROP INDEX points_by_series;
CREATE INDEX points_by_series
  ON points (series_id, id, job_id, finished_at, value, dirty, disturbed, unit, better, exclusion);

-- Without these, each row that a deleted job takes with it costs a scan of the table.
CREATE INDEX jobs_by_parent ON jobs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX lanes_by_case ON lanes (case_id);
CREATE INDEX profiles_by_task ON profiles (task_id);
CREATE INDEX series_params_by_series ON series_params (series_id);
