"""Limits, backup, prune and the schema."""

import contextlib
import os
import re
import signal
import sqlite3
from pathlib import Path

from harness import Gate, wait_for

NOISY = """
    run: cat data; cp data $BENCHLANE_OUT/copy; echo; echo "score 5"
    metrics: {score: {regex: '^score (\\d)$'}}
    """


def run_noisy(box):
    data = os.urandom(200_000).hex()
    box.write("data", data)
    box.run(NOISY, "--quiet")
    return data


def blob_bytes(box):
    return sum(file.stat().st_size for file in box.data.glob("blobs/*/*"))


def test_a_backup_taken_in_mid_run_restores_whole(fleet):
    data = run_noisy(fleet)
    gate = Gate(fleet).submit()
    fleet.cli("backup", fleet.root / "backup")
    assert "exists" in fleet.cli("backup", fleet.root / "backup", code=2).stderr

    fleet.server.kill()
    fleet.data.rename(fleet.root / "lost")
    (fleet.root / "backup").rename(fleet.data)
    fleet.server.start()
    gate.assert_whole_and_once()
    assert fleet.values("score", 1) == [5]
    fleet.cli("download", 1, "--out", "out")
    assert (fleet.work / "out/run-1/artifacts/copy").read_text() == data
    assert fleet.cli("logs", 1).stdout == data + "\nscore 5\n"


def test_an_attempt_that_ended_after_the_backup_does_not_start_again(fleet):
    gate = Gate(fleet).submit()
    fleet.cli("backup", "--out", fleet.root / "backup")
    gate.assert_whole_and_once()
    wait_for(lambda: not list((fleet.box_agent.state / "tasks").iterdir()))
    fleet.server.kill()
    fleet.data.rename(fleet.root / "lost")
    (fleet.root / "backup").rename(fleet.data)
    fleet.server.start()
    fleet.cli("wait")
    assert [a["state"] for a in fleet.status()["runs"][0]["attempts"]] == ["lost", "succeeded"]


def test_prune_frees_files_and_keeps_results_and_running_jobs(fleet):
    run_noisy(fleet)
    gate = Gate(fleet).submit()
    results, stored = fleet.json("results"), blob_bytes(fleet)
    assert fleet.json("prune", "--older-than", "1h")["jobs"] == 0
    forecast = fleet.json("prune", "--older-than", "0", "--dry-run")
    assert blob_bytes(fleet) == stored == forecast["bytes"] > 400_000

    assert fleet.json("prune", "--older-than", "0") == {**forecast, "dry_run": False}
    assert blob_bytes(fleet) == 0
    assert fleet.json("results") == results
    assert "were pruned" in fleet.cli("logs", 1, code=2).stderr
    gate.assert_whole_and_once()


def test_retention_prunes_by_itself(box):
    box.start_server("--retention", "1s")
    box.start_agent()
    run_noisy(box)
    wait_for(lambda: box.status()["pruned"] and blob_bytes(box) == 0)
    assert box.values("score") == [5]


def test_a_database_from_a_newer_release_is_refused_untouched(server):
    server.server.kill(signal.SIGTERM)
    file = server.data / "benchlane.db"
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 999")
    before = file.read_bytes()
    server.server.start()
    assert server.server.wait() == 1
    assert "newer release" in server.server.output()
    assert file.read_bytes() == before


def test_too_much_output_fails_the_run_and_keeps_what_fits(box):
    box.start_server("--max-log", "1MiB", "--max-artifacts", "1MiB")
    box.start_agent()
    assert "its log passed the limit of 1 MiB" in box.run("run: yes", "-q", code=1).stdout
    assert box.cli("logs").stdout == "y\n" * (1 << 19)

    result = box.run("run: cd $BENCHLANE_OUT; truncate -s 1T huge; echo hi > small", code=1)
    assert 'the largest is "huge" (1 TiB)' in result.stdout
    box.cli("download", "--out", "out")
    assert [file.name for file in box.work.glob("out/*/artifacts/*")] == ["small"]


def test_followers_past_the_limit_are_refused(box):
    box.start_server("--max-followers", "1")
    box.start_agent()
    gate = Gate(box).submit()
    follower = box.start_cli("logs", "--run", "1", "--follow")
    assert follower.stdout.readline() == b"before\n"
    assert "limit of 1 followers" in box.cli("logs", "--run", "1", "--follow", code=4).stderr
    gate.open()
    assert follower.wait() == 0


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10


def test_memory_stays_flat_on_a_huge_log_with_no_newline(fleet):
    size = int(os.environ.get("BENCHLANE_HUGE_LOG_MB", "400")) << 20
    job = f"""
        run: |
          head -c {size} /dev/zero | tr '\\0' x
          printf ' score: 9 '; grep VmHWM /proc/$PPID/status | tr -d '\\n'
        metrics: {{score: {{after: "score:"}}, supervisor_kb: {{after: "VmHWM:", unit: kB}}}}
        """
    fleet.run(job, "--quiet")
    assert fleet.values("score") == [9]
    reader = fleet.start_cli("logs")
    received = sum(len(reader.stdout.read(1 << 20)) for _ in range((size >> 20) - 2))
    peaks = {
        "client": peak_mib(reader.pid),
        "server": peak_mib(fleet.server.process.pid),
        "agent": peak_mib(fleet.box_agent.process.pid),
        "supervisor": int(fleet.values("supervisor_kb")[0]) >> 10,
    }
    print(peaks)
    assert received + reader.stdout.read().index(b" score") == size
    assert max(peaks.values()) < 100, peaks
