ALTER TABLE jobs RENAME COLUMN origin TO origin_word;
ALTER TABLE jobs ADD COLUMN origin INTEGER NOT NULL DEFAULT 0;
UPDATE jobs SET origin = CASE origin_word
  WHEN 'user' THEN 1 WHEN 'retry' THEN 2 WHEN 'against' THEN 3 WHEN 'schedule' THEN 4
  WHEN 'confirm' THEN 5 WHEN 'bisect' THEN 6 WHEN 'import' THEN 7 ELSE 0 END;
ALTER TABLE jobs DROP COLUMN origin_word;

ALTER TABLE attempts ADD COLUMN set_aside INTEGER NOT NULL DEFAULT 0;
UPDATE attempts SET set_aside = 1 WHERE state = 7 AND reason GLOB 'set aside*';

-- A run may give one metric under many sets of labels. `labels` is Params, sorted by name.
ALTER TABLE metrics RENAME TO unlabelled_metrics;
CREATE TABLE metrics (
  attempt_id INTEGER NOT NULL REFERENCES attempts,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  labels BLOB NOT NULL,
  value REAL,
  unit TEXT NOT NULL,
  better INTEGER NOT NULL,
  across INTEGER NOT NULL,
  tick REAL NOT NULL,  -- SQLite 3.40's integrity check misreads a table that ends in a key column.
  PRIMARY KEY (attempt_id, name, labels)
) WITHOUT ROWID;
INSERT INTO metrics
SELECT attempt_id, position, name, x'', value, unit, better, across, tick FROM unlabelled_metrics;
DROP TABLE unlabelled_metrics;

ALTER TABLE steps RENAME TO unlabelled_steps;
CREATE TABLE steps (
  attempt_id INTEGER NOT NULL REFERENCES attempts,
  name TEXT NOT NULL,
  labels BLOB NOT NULL,
  steps BLOB NOT NULL,  -- Steps
  PRIMARY KEY (attempt_id, name, labels)
);
INSERT INTO steps SELECT attempt_id, name, x'', steps FROM unlabelled_steps;
DROP TABLE unlabelled_steps;

-- They are among the parameters of the point's series too.
ALTER TABLE points ADD COLUMN labels BLOB NOT NULL DEFAULT x'';

-- Each distinct set of the facts that agents report. The others follow from a run's spec and lane.
CREATE TABLE fact_sets (
  id INTEGER PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  facts BLOB NOT NULL  -- Params, sorted by name.
);
ALTER TABLE tasks ADD COLUMN fact_set_id INTEGER REFERENCES fact_sets;
CREATE INDEX tasks_by_fact_set ON tasks (fact_set_id) WHERE fact_set_id IS NOT NULL;

-- A doubt a line: its kind, its reach and its text, with a space between them. The kind of an
-- earlier note is told from its words, here and nowhere else.
ALTER TABLE attempts RENAME COLUMN notes TO doubts;
ALTER TABLE points RENAME COLUMN notes TO doubts;
CREATE TABLE kinds_of_notes (pattern TEXT, head TEXT);
INSERT INTO kinds_of_notes VALUES
  ('disturbed: *', '3 inf '),
  ('[0-9]* of [0-9]* run* met interference: *', '3 0 '),
  ('[0-9]* that met interference had to be repeated', '4 0 '),
  ('metric "*', '2 0 '),
  ('node [0-9]*: metric "*', '2 0 '),
  ('*not every trace could be read*', '6 0 '),
  ('*no profile metric was recorded*', '5 0 '),
  ('*the run left no trace*', '5 0 '),
  ('run [0-9]* failed only for its metrics*', '7 0 '),
  ('*', '1 0 ');
UPDATE attempts SET doubts = (
  WITH RECURSIVE lines(line, rest) AS (
    SELECT '', attempts.doubts || char(10)
    UNION ALL
    SELECT substr(rest, 1, instr(rest, char(10)) - 1), substr(rest, instr(rest, char(10)) + 1)
    FROM lines WHERE rest != '')
  SELECT group_concat(
    (SELECT head FROM kinds_of_notes WHERE line GLOB pattern ORDER BY rowid) || line, char(10))
  FROM lines WHERE line != '')
WHERE trim(doubts, char(10)) != '';
UPDATE points SET doubts = (
  WITH RECURSIVE lines(line, rest) AS (
    SELECT '', points.doubts || char(10)
    UNION ALL
    SELECT substr(rest, 1, instr(rest, char(10)) - 1), substr(rest, instr(rest, char(10)) + 1)
    FROM lines WHERE rest != '')
  SELECT group_concat(
    (SELECT head FROM kinds_of_notes WHERE line GLOB pattern ORDER BY rowid) || line, char(10))
  FROM lines WHERE line != '')
WHERE trim(doubts, char(10)) != '';
DROP TABLE kinds_of_notes;
