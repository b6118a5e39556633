-- A format gives it beside the metrics that its latest job judged.
ALTER TABLE series ADD COLUMN incidental INTEGER NOT NULL DEFAULT 0;

-- The changes that were last found in a series: one row under the default options, and one under
-- the latest others. `stamp` is all that they depend on.
CREATE TABLE kept_changes (
  series_id INTEGER NOT NULL,
  usual INTEGER NOT NULL,
  stamp TEXT NOT NULL,
  changes BLOB NOT NULL,  -- ListChangesResponse
  PRIMARY KEY (series_id, usual)
);

-- They quote points, which a deletion must not leave behind.
CREATE TRIGGER series_first_edited AFTER INSERT ON series_edits BEGIN
  DELETE FROM kept_changes WHERE series_id = new.series_id;
END;

CREATE TRIGGER series_edited AFTER UPDATE ON series_edits BEGIN
  DELETE FROM kept_changes WHERE series_id = new.series_id;
END;
