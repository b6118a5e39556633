-- States, kinds and roles are the numbers of their Protobuf enums. A BLOB is the message named
-- beside it. Times are milliseconds since 1970. In a REAL column NULL stands for NaN, unless noted.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('database_id', lower(hex(randomblob(16))));

CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  role INTEGER NOT NULL,
  hash TEXT NOT NULL UNIQUE,
  created_at INTEGER NOT NULL,
  revoked_at INTEGER
);

CREATE TABLE events (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  at INTEGER NOT NULL,
  user TEXT NOT NULL,
  action TEXT NOT NULL,
  detail TEXT NOT NULL
);

CREATE TABLE agents (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  secret_hash TEXT NOT NULL UNIQUE,
  token_id INTEGER NOT NULL REFERENCES tokens,
  draining INTEGER NOT NULL DEFAULT 0,
  removed INTEGER NOT NULL DEFAULT 0,
  boot_id TEXT NOT NULL DEFAULT '',
  machine BLOB  -- Machine
) WITHOUT ROWID;
CREATE UNIQUE INDEX agents_by_name ON agents (name) WHERE NOT removed;

CREATE TABLE workspaces (
  agent_id TEXT NOT NULL REFERENCES agents,
  key TEXT NOT NULL,
  stages_done INTEGER NOT NULL,
  workdir BLOB NOT NULL,  -- Plain bytes; empty for a copy of a source.
  PRIMARY KEY (agent_id, key)
) WITHOUT ROWID;

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user TEXT NOT NULL,
  request_id TEXT NOT NULL,
  name TEXT NOT NULL,
  origin TEXT NOT NULL,
  parent_id INTEGER REFERENCES jobs,
  priority INTEGER NOT NULL,
  state INTEGER NOT NULL,
  cancelling INTEGER NOT NULL DEFAULT 0,
  pruned INTEGER NOT NULL DEFAULT 0,
  source BLOB NOT NULL,  -- Source
  baseline BLOB NOT NULL,  -- Source
  variants INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  started_at INTEGER,
  finished_at INTEGER,
  cases INTEGER NOT NULL,
  cases_succeeded INTEGER NOT NULL DEFAULT 0,
  cases_failed INTEGER NOT NULL DEFAULT 0,
  cases_cancelled INTEGER NOT NULL DEFAULT 0,
  UNIQUE (user, request_id)
);
CREATE INDEX jobs_by_user ON jobs (user);
CREATE INDEX jobs_by_name ON jobs (name);
CREATE INDEX jobs_with_failures ON jobs (id) WHERE cases_failed > 0;

-- Apart from the rows that change, since these are large and written once.
CREATE TABLE job_definitions (
  job_id INTEGER PRIMARY KEY REFERENCES jobs,
  definition BLOB NOT NULL  -- JobDefinition
);

-- The device model that a job's cases with these resources get.
CREATE TABLE pins (
  job_id INTEGER NOT NULL REFERENCES jobs,
  resources BLOB NOT NULL,  -- Resources
  vendor TEXT NOT NULL,
  model TEXT NOT NULL,
  PRIMARY KEY (job_id, resources)
) WITHOUT ROWID;

CREATE TABLE cases (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  job_id INTEGER NOT NULL REFERENCES jobs,
  number INTEGER NOT NULL,
  state INTEGER NOT NULL,
  reason TEXT NOT NULL DEFAULT '',
  params BLOB NOT NULL,  -- Params
  demand BLOB NOT NULL,  -- Demand
  runs_planned INTEGER NOT NULL,
  runs_done INTEGER NOT NULL DEFAULT 0,
  lane_id INTEGER,  -- The latest; only its measurements count.
  losses INTEGER NOT NULL DEFAULT 0,
  failed_run_id INTEGER,
  finish_order INTEGER,  -- From 1, among the job's cases that succeeded or failed.
  started_at INTEGER,
  finished_at INTEGER
);
CREATE INDEX cases_by_job ON cases (job_id);
CREATE INDEX cases_by_state ON cases (state, job_id);
CREATE INDEX cases_by_finish ON cases (job_id, finish_order) WHERE finish_order IS NOT NULL;

CREATE TABLE case_specs (
  case_id INTEGER PRIMARY KEY REFERENCES cases,
  spec BLOB NOT NULL  -- CaseSpec
);

CREATE TABLE lanes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  case_id INTEGER NOT NULL REFERENCES cases,
  token TEXT NOT NULL
);

CREATE TABLE lane_nodes (
  lane_id INTEGER NOT NULL REFERENCES lanes,
  node_rank INTEGER NOT NULL,
  agent_id TEXT NOT NULL REFERENCES agents,
  host BLOB NOT NULL,  -- Host
  devices BLOB NOT NULL,  -- Inventory
  PRIMARY KEY (lane_id, node_rank)
) WITHOUT ROWID;

-- The key is what keeps a device out of two lanes.
CREATE TABLE held_devices (
  device_id TEXT PRIMARY KEY,
  lane_id INTEGER NOT NULL REFERENCES lanes
) WITHOUT ROWID;
CREATE INDEX held_devices_by_lane ON held_devices (lane_id);

CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  job_id INTEGER NOT NULL REFERENCES jobs,
  case_id INTEGER NOT NULL REFERENCES cases,
  kind INTEGER NOT NULL,
  variant_index INTEGER NOT NULL,
  variant TEXT NOT NULL,
  repeat INTEGER NOT NULL,
  stage TEXT NOT NULL,
  workspace TEXT NOT NULL,
  attempt_id INTEGER,  -- The latest.
  source BLOB NOT NULL,  -- Source
  command BLOB NOT NULL  -- Command
);
CREATE INDEX runs_by_job ON runs (job_id);
CREATE INDEX runs_by_case ON runs (case_id, kind, variant_index, repeat);
CREATE INDEX prepare_runs ON runs (job_id, workspace) WHERE kind = 1;

CREATE TABLE attempts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id INTEGER NOT NULL REFERENCES runs,
  number INTEGER NOT NULL,
  lane_id INTEGER NOT NULL REFERENCES lanes,
  state INTEGER NOT NULL,
  reason TEXT NOT NULL DEFAULT '',
  notes TEXT NOT NULL DEFAULT '',  -- One a line.
  started_at INTEGER NOT NULL,
  finished_at INTEGER,
  UNIQUE (run_id, number)
);
CREATE INDEX attempts_by_lane ON attempts (lane_id);
-- A run has at most one attempt that was not lost, and so at most one accepted result.
CREATE UNIQUE INDEX one_result_a_run ON attempts (run_id) WHERE state != 7;
CREATE TRIGGER outcome_never_changes BEFORE UPDATE OF state ON attempts WHEN old.state != 2
BEGIN
  SELECT RAISE(ABORT, 'an attempt''s outcome never changes');
END;

CREATE TABLE tasks (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  attempt_id INTEGER NOT NULL REFERENCES attempts,
  node_rank INTEGER NOT NULL,
  token TEXT NOT NULL,
  exit_code INTEGER,
  wall_ns INTEGER,
  log_tail BLOB,  -- Plain bytes; kept where the task failed.
  UNIQUE (attempt_id, node_rank)
);

-- A task's log (the empty name) and artifacts.
CREATE TABLE outputs (
  task_id INTEGER NOT NULL REFERENCES tasks,
  name BLOB NOT NULL,
  size INTEGER NOT NULL,
  hash TEXT NOT NULL,
  content BLOB,  -- Plain bytes. NULL: in the blob store, under `hash`.
  PRIMARY KEY (task_id, name)
);

CREATE TABLE metrics (
  attempt_id INTEGER NOT NULL REFERENCES attempts,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  value REAL,
  unit TEXT NOT NULL,
  better INTEGER NOT NULL,
  across INTEGER NOT NULL,
  tick REAL NOT NULL,
  PRIMARY KEY (attempt_id, name)
) WITHOUT ROWID;

CREATE TABLE steps (
  attempt_id INTEGER NOT NULL REFERENCES attempts,
  name TEXT NOT NULL,
  steps BLOB NOT NULL,  -- Steps
  PRIMARY KEY (attempt_id, name)
);

CREATE TABLE series (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  metric TEXT NOT NULL,
  params BLOB NOT NULL,  -- Params, sorted by name.
  variant TEXT NOT NULL,
  device_model TEXT NOT NULL,
  devices INTEGER NOT NULL,
  UNIQUE (name, metric, params, variant, device_model, devices)
);

CREATE TABLE series_params (
  name TEXT NOT NULL,
  value TEXT NOT NULL,
  series_id INTEGER NOT NULL REFERENCES series,
  PRIMARY KEY (name, value, series_id)
) WITHOUT ROWID;

CREATE TABLE points (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  series_id INTEGER NOT NULL REFERENCES series,
  job_id INTEGER NOT NULL REFERENCES jobs,
  case_id INTEGER REFERENCES cases,
  value REAL,
  n INTEGER NOT NULL,
  min REAL,
  max REAL,
  stddev REAL,  -- Without meaning where n is 1.
  unit TEXT NOT NULL,
  better INTEGER NOT NULL,
  finished_at INTEGER NOT NULL,
  git_commit TEXT NOT NULL,
  dirty INTEGER NOT NULL,
  agent TEXT NOT NULL,
  notes TEXT NOT NULL  -- One a line.
);
CREATE INDEX points_by_series ON points (series_id);
CREATE INDEX points_by_job ON points (job_id);
