#!/usr/bin/env python3
"""Fills a data folder with a long history: one real job, and copies of its rows.

    tests/bench/history_filler.py RUNS FOLDER

A job has 100 cases of one run, with `model` and `batch` as axes and `ips` and `loss` as metrics.
Every 1,000 jobs add a name (suite0, suite1, ...), and the names take turns, an hour apart or less.
"""

import shutil
import signal
import sqlite3
import sys

from measure import fleet

CASES = 100
JOBS_A_NAME = 1000
JOB = """
name: suite0
source: none
matrix:
  model: [m0, m1, m2, m3, m4, m5, m6, m7, m8, m9]
  batch: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]
run: 'for i in 1 2 3 4 5; do echo "ips: $((batch * 100 + i)).5 loss: 0.$((9 - i))"; done'
metrics:
  ips: {after: "ips:", unit: samples/s, better: higher}
  loss: {after: "loss:", reduce: last}
"""
# Parents first. Each id, and each column that refers to one, moves by the table's rows per copy.
TABLES = """jobs job_definitions cases case_specs lanes lane_nodes runs attempts tasks outputs
            metrics steps points""".split()
NOISE = "(1 + (k * k * 7919 + k * 104729) % 2003 / 100000.0)"


def copy_rows(db, table, sizes, names, step_ms):
    columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
    changed = {
        "id": f"id + k * {sizes[table]}",
        **{f"{one[:-1]}_id": f"{one[:-1]}_id + k * {size}" for one, size in sizes.items()},
        **{f"{at}_at": f"{at}_at + k * {step_ms}" for at in ("created", "started", "finished")},
        **{figure: f"{figure} * {NOISE}" for figure in ("value", "min", "max")},
        "series_id": f"series_id + k % {names} * {sizes['series']}",
        "request_id": "request_id || k",
    }
    if table == "jobs":
        changed["name"] = f"'suite' || (k % {names})"
    values = ", ".join(changed.get(column, column) for column in columns)
    db.execute(f"CREATE TEMP TABLE first AS SELECT * FROM {table}")
    db.execute(f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN first")
    db.execute("DROP TABLE first")


def multiply(path, jobs):
    """Turns a database of one job into one of `jobs`. No server may be using it."""
    names, step_ms = max(jobs // JOBS_A_NAME, 1), 3_600_000 * min(jobs, JOBS_A_NAME) // jobs
    db = sqlite3.connect(path)
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
    db.execute("PRAGMA cache_size = -1000000")
    sizes = {t: db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in [*TABLES, "series"]}
    for table in ("jobs", "cases", "attempts", "points"):
        for _, column, *_ in db.execute(f"PRAGMA table_info({table})").fetchall():
            if column.endswith("_at"):
                db.execute(f"UPDATE {table} SET {column} = {column} - {jobs * step_ms}")
    for name in range(1, names):
        moved, count = name * sizes["series"], sizes["series"]
        db.execute(
            f"INSERT INTO series (id, name, metric, params, variant, device_model, devices) "
            f"SELECT id + {moved}, 'suite{name}', metric, params, variant, device_model, devices "
            f"FROM series WHERE id <= {count}"
        )
        db.execute(
            f"INSERT INTO series_params SELECT name, value, series_id + {moved} "
            f"FROM series_params WHERE series_id <= {count}"
        )
    db.execute("CREATE TEMP TABLE copies (k INTEGER PRIMARY KEY)")
    db.executemany("INSERT INTO copies VALUES (?)", ((k,) for k in range(1, jobs)))
    for table in TABLES:
        copy_rows(db, table, sizes, names, step_ms)
    db.commit()
    db.execute("PRAGMA journal_mode = WAL")
    db.close()


def fill(box, runs):
    """Gives the sandbox a running server whose history has that many runs, and no agent."""
    server = box.start_server()
    agent = box.start_agent("box", "--cpu-slots", "4")
    box.run(JOB)
    agent.kill()
    server.kill(signal.SIGTERM)
    multiply(box.data / "benchlane.db", runs // CASES)
    server.start()
    box.wait_for_agent("box", "offline")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with fleet() as box:
        fill(box, int(sys.argv[1]))
        box.server.kill(signal.SIGTERM)
        shutil.move(box.data, sys.argv[2])
