-- How often a series was changed other than by a new point, so that what was found in it can be
-- remembered. A new point shows in the newest point's id, and costs no write here.
CREATE TABLE series_edits (series_id INTEGER PRIMARY KEY, edits INTEGER NOT NULL);

CREATE TRIGGER point_updated AFTER UPDATE ON points BEGIN
  INSERT INTO series_edits VALUES (old.series_id, 1) ON CONFLICT DO UPDATE SET edits = edits + 1;
END;

CREATE TRIGGER point_deleted AFTER DELETE ON points BEGIN
  INSERT INTO series_edits VALUES (old.series_id, 1) ON CONFLICT DO UPDATE SET edits = edits + 1;
END;

CREATE TRIGGER finding_inserted AFTER INSERT ON findings BEGIN
  INSERT INTO series_edits VALUES (new.series_id, 1) ON CONFLICT DO UPDATE SET edits = edits + 1;
END;

CREATE TRIGGER finding_updated AFTER UPDATE ON findings BEGIN
  INSERT INTO series_edits VALUES (old.series_id, 1) ON CONFLICT DO UPDATE SET edits = edits + 1;
END;

CREATE TRIGGER finding_deleted AFTER DELETE ON findings BEGIN
  INSERT INTO series_edits VALUES (old.series_id, 1) ON CONFLICT DO UPDATE SET edits = edits + 1;
END;

CREATE TRIGGER acknowledgement_inserted AFTER INSERT ON acknowledgements BEGIN
  INSERT INTO series_edits VALUES (new.series_id, 1) ON CONFLICT DO UPDATE SET edits = edits + 1;
END;

CREATE TRIGGER acknowledgement_deleted AFTER DELETE ON acknowledgements BEGIN
  INSERT INTO series_edits VALUES (old.series_id, 1) ON CONFLICT DO UPDATE SET edits = edits + 1;
END;

-- A series' points are scattered over the table, so the index has all that finding changes reads.
DROP INDEX points_by_series;
CREATE INDEX points_by_series
  ON points (series_id, id, job_id, finished_at, value, dirty, disturbed, unit, better);

CREATE INDEX unfinished_jobs ON jobs (id) WHERE finished_at IS NULL;
