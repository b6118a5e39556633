-- A change that someone has seen. It is known by where it stood in its series and which way it went,
-- since the detector may move it and its point may be replaced.
CREATE TABLE acknowledgements (
  id INTEGER PRIMARY KEY,
  series_id INTEGER NOT NULL REFERENCES series,
  finished_at INTEGER NOT NULL,  -- Of the first point after the change.
  point_id INTEGER NOT NULL,
  rose INTEGER NOT NULL,
  acknowledgement BLOB NOT NULL  -- Acknowledgement
);
CREATE INDEX acknowledgements_by_series ON acknowledgements (series_id);
