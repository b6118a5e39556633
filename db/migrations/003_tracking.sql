-- A job that compares commits, or a retry of one, says nothing of the trend.
ALTER TABLE jobs ADD COLUMN in_trend INTEGER NOT NULL DEFAULT 1;
UPDATE jobs SET in_trend = 0 WHERE length(baseline) > 0;

ALTER TABLE series ADD COLUMN muted INTEGER NOT NULL DEFAULT 0;

CREATE TABLE schedules (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE,
  manifest TEXT NOT NULL,  -- Of a frozen snapshot, which no prune may take; else empty.
  record BLOB NOT NULL  -- ScheduleRecord
);

CREATE TABLE inquiries (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user TEXT NOT NULL,
  request_id TEXT NOT NULL,
  name TEXT NOT NULL,
  open INTEGER NOT NULL,
  inquiry BLOB NOT NULL,  -- Inquiry
  record BLOB NOT NULL,  -- InquiryRecord, less its inquiry.
  UNIQUE (user, request_id)
);
CREATE INDEX open_inquiries ON inquiries (id) WHERE open;

-- What an inquiry into a night made of one series.
CREATE TABLE findings (
  series_id INTEGER NOT NULL REFERENCES series,
  bad_point_id INTEGER NOT NULL,
  good_point_id INTEGER NOT NULL,
  inquiry_id INTEGER NOT NULL REFERENCES inquiries,
  confirmed INTEGER,  -- NULL until measuring both ends has decided it.
  ratio REAL,  -- Bad over good, as measured then.
  culprit TEXT NOT NULL,  -- A commit, or empty.
  PRIMARY KEY (series_id, bad_point_id)
) WITHOUT ROWID;

CREATE TABLE webhooks (name TEXT PRIMARY KEY, url TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE alerts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  webhook TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
  body TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  tries INTEGER NOT NULL DEFAULT 0,
  state TEXT NOT NULL DEFAULT 'waiting',
  error TEXT NOT NULL DEFAULT ''
);
CREATE INDEX waiting_alerts ON alerts (id) WHERE state = 'waiting';

-- A stage after these did not finish, or some ran in another environment than the key stands for.
-- Only a case that resumes may go on from there.
ALTER TABLE workspaces ADD COLUMN only_to_resume INTEGER NOT NULL DEFAULT 0;
-- Of a case that resumes: the key of each variant's workspace, one a line.
ALTER TABLE cases ADD COLUMN workspaces TEXT NOT NULL DEFAULT '';

-- Outcome, with only what reading the output again takes. NULL unless the command succeeded.
ALTER TABLE tasks ADD COLUMN success BLOB;
CREATE INDEX points_by_case ON points (case_id);
