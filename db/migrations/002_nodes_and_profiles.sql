-- Of the first node, once all nodes are ready; 0 before that, and with one node.
ALTER TABLE attempts ADD COLUMN first_port INTEGER NOT NULL DEFAULT 0;
-- The node whose log shows why the attempt failed.
ALTER TABLE attempts ADD COLUMN blamed_rank INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN disturbances TEXT NOT NULL DEFAULT '';  -- One a line.

-- TaskEnd. NULL while the task runs, and if its agent never reported it.
ALTER TABLE tasks ADD COLUMN ending BLOB;

ALTER TABLE points ADD COLUMN disturbed INTEGER NOT NULL DEFAULT 0;

CREATE TABLE telemetry (
  task_id INTEGER PRIMARY KEY REFERENCES tasks,
  telemetry BLOB NOT NULL  -- Telemetry
);

CREATE TABLE profiles (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  job_id INTEGER NOT NULL REFERENCES jobs,
  task_id INTEGER NOT NULL REFERENCES tasks,
  profile BLOB NOT NULL  -- Profile
);
CREATE INDEX profiles_by_job ON profiles (job_id);
