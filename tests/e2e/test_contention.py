"""Runs beside a busy neighbour. More load from elsewhere only adds to what these expect."""

import os

import pytest
from harness import wait_for

CPU = min(os.sched_getaffinity(0))
# Works for so many seconds of CPU time, and prints how long that took.
WORK = """
import sys, time
start, end = time.monotonic(), time.process_time() + float(sys.argv[1])
while time.process_time() < end: pass
print("took", time.monotonic() - start, "loss", start % 1)
"""
JOB = f"""
name: work
run: taskset -c {CPU} /usr/bin/python3 work.py $seconds
metrics: {{took: {{after: took, better: lower}}, loss: {{after: loss}}}}
compare: {{metric: took}}
"""


@pytest.fixture
def watched(server):
    """A server, and an agent that reports contention."""
    server.start_agent("box", "--cpu-slots", "1", env={"BENCHLANE_IGNORE_CONTENTION": None})
    server.write("work.py", WORK)
    return server


def crowd(box, count=4):
    for _ in range(count):
        box.start(["taskset", "-c", CPU, "sh", "-c", "while :; do :; done"])


def contended(rows):
    return {r["metric"] for r in rows if any(d["kind"] == "contention" for d in r["doubts"])}


def test_unchanged_code_beside_a_neighbour_is_doubted_and_not_worse(watched):
    job = JOB + "params: {seconds: 0.05}\nrepeat: 4"
    watched.run(job)
    crowd(watched)
    assert "4 of 4 runs lost" in watched.run(job).stdout
    (point,) = watched.json("history", "work", "--metric", "took", "--dirty")[0]["points"][1:]
    assert [doubt["kind"] for doubt in point["doubts"]] == ["contention"]
    series = watched.json("history", "work", "--all", "--dirty")
    marked = contended({"metric": each["metric"], **each["points"][1]} for each in series)
    assert {"took", "wall_time"} <= marked <= {"took", "wall_time", "cpu_time"}
    (row,) = watched.json("compare", 1, 2)
    assert (row["verdict"], contended([row])) == ("inconclusive", {"took"})
    run = watched.status(2)["runs"][0]
    assert run["attempts"][0]["contention"]["waited_seconds"] > 0.005
    assert "waiting for CPUs that others had" in watched.cli("status", 2).stdout


def test_pairs_that_both_met_the_neighbour_still_close_a_gate(watched):
    crowd(watched, 2)
    job = JOB + "variants: {a: {seconds: 0.02}, b: {seconds: 0.2}}\nrepeat: 5"
    watched.run(job, "--gate", code=3)
    (row,) = watched.json("compare")
    assert (row["verdict"], contended([row])) == ("worse", {"took"})


def test_a_night_that_a_neighbour_slowed_is_not_confirmed(watched):
    # Without commits to pair, a suspect night is run again.
    took = watched.root / "took"
    took.write_text("10")
    job = f"""
        name: nightly
        run: taskset -c {CPU} /usr/bin/python3 work.py 0.1 >/dev/null; echo took $(cat {took})
        metrics: {{took: {{after: took, better: lower}}}}
        """
    never = ("--cron", "0 0 29 2 *", "--tz", "UTC")
    watched.cli("schedule", "add", watched.write("job.yaml", job), "--snapshot", *never)
    for _ in range(3):
        watched.cli("schedule", "run-now", "nightly", "--wait")
    crowd(watched)
    # No more than the neighbours really cost: Linux may give them all one share, as one session.
    took.write_text("13")
    watched.cli("schedule", "run-now", "nightly", "--wait")
    (inquiry,) = wait_for(lambda: [i for i in watched.json("inquiries") if i["finished_at"]])
    assert inquiry["state"] == "not_reproduced"
    assert "which could explain it" in inquiry["summary"]
