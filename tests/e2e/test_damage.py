"""Stored data that is damaged, or parted from its database."""

import contextlib
import hashlib
import os
import pty
import shutil
import signal
import sqlite3

import pytest
from harness import Gate, wait_for

LARGE_LOGS = "{source: none, matrix: {i: [1, 2, 3]}, run: head -c 50000 /dev/urandom | base64}"


def stored_files(box):
    return sorted([*box.data.glob("blobs/*/*"), *box.data.glob("spool/*/*")])


def blob_of(box, content):
    digest = hashlib.sha256(content).hexdigest()
    return box.data / "blobs" / digest[:2] / digest


def flip_a_bit(file):
    """As a failing disk does: the size and the time stay."""
    before, content = file.stat(), bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def restart(box):
    box.server.start()
    wait_for(lambda: box.start_cli("jobs").wait() == 0, "the server")


@pytest.mark.parametrize("stand_in", ["nothing", "an empty file", "another database"])
def test_a_server_does_not_start_on_files_without_their_database(fleet, stand_in):
    fleet.run(LARGE_LOGS, "-q")
    logs, files = fleet.cli("logs", 1).stdout, stored_files(fleet)
    fleet.server.kill(signal.SIGTERM)
    database = fleet.data / "benchlane.db"
    database.rename(fleet.root / "aside.db")
    if stand_in == "an empty file":
        database.touch()
    if stand_in == "another database":
        shutil.copy(fleet.root / "aside.db", database)
        with contextlib.closing(sqlite3.connect(database)) as other, other:
            other.execute("UPDATE meta SET value = ? WHERE key = 'database_id'", ["ab" * 16])

    fleet.server.argv += ["--retention", "90d"]
    fleet.server.start()
    assert fleet.server.wait() == 1
    assert "Put that database back" in fleet.server.output()
    assert stored_files(fleet) == files
    assert database.exists() == (stand_in != "nothing")

    (fleet.root / "aside.db").replace(database)
    restart(fleet)
    assert fleet.cli("logs", 1).stdout == logs


def test_an_older_database_beside_newer_files_deletes_none_of_them(fleet):
    fleet.cli("backup", fleet.root / "backup")
    fleet.write("data", "of the newer source")
    fleet.run(LARGE_LOGS.replace("none", "."), "-q")
    logs = fleet.cli("logs", 1).stdout
    gate = Gate(fleet).submit()
    wait_for(lambda: list(fleet.data.glob("spool/*/0")))
    fleet.server.kill(signal.SIGTERM)
    gate.finish()
    files = {file: file.read_bytes() for file in stored_files(fleet)}
    (fleet.data / "benchlane.db").rename(fleet.root / "newer.db")
    shutil.copy(fleet.root / "backup/benchlane.db", fleet.data)

    restart(fleet)
    fleet.run(LARGE_LOGS.replace("3]", "3, 4, 5]"), "-q")
    assert fleet.json("prune", "--older-than", "0")["files"] == 5
    assert {file: file.read_bytes() for file in stored_files(fleet)} == files
    assert fleet.json("verify")["unknown_files"] == len(files) - 1
    assert "prune: removing 5 files" in fleet.server.output()

    fleet.server.kill(signal.SIGTERM)
    (fleet.root / "newer.db").replace(fleet.data / "benchlane.db")
    restart(fleet)
    assert fleet.cli("logs", 1).stdout == logs


def test_files_that_the_database_does_not_know_go_when_an_admin_says_so(fleet):
    fleet.run(LARGE_LOGS.replace("none", "."), "-q")
    fleet.cli("tag", 1, "kept")
    used = set(stored_files(fleet))
    stray = fleet.data / "blobs/00" / ("0" * 64)
    stray.parent.mkdir(exist_ok=True)
    stray.write_text("what an upload left")
    assert fleet.json("prune", "--older-than", "1h", "--unknown")["files"] == 0
    assert fleet.json("prune", "--older-than", "0", "--unknown", "--dry-run")["files"] == 1
    assert fleet.json("prune", "--older-than", "0")["files"] == 0 and stray.exists()
    assert fleet.json("prune", "--older-than", "0", "--unknown")["files"] == 1
    assert set(stored_files(fleet)) == used and fleet.json("verify")["sound"]


def test_verify_and_backup_name_what_is_missing_or_damaged(fleet):
    data = os.urandom(5000).hex()
    fleet.run("{source: none, run: echo sound}")
    fleet.run(LARGE_LOGS, "-q")
    fleet.write("data", data)
    fleet.run("run: 'true'")
    assert "all is sound" in fleet.cli("verify").stdout
    logs = [fleet.log({"id": run}) for run in (2, 3, 4)]
    blob_of(fleet, logs[0]).unlink()
    flip_a_bit(blob_of(fleet, logs[1]))
    os.truncate(blob_of(fleet, data.encode()), 10)
    faults = [
        "the log of run 2 is missing",
        "the log of run 3 is damaged",
        'the source file "data" of job 3 is damaged',
    ]

    found = fleet.json("verify", code=1)
    assert (found["jobs"], sorted(f["fault"] for f in found["faults"])) == ([2, 3], faults)
    assert "log of run 3 is damaged" in fleet.cli("logs", "--run", 3, code=4).stderr
    said = fleet.cli("backup", fleet.root / "backup", code=1).stderr
    assert all(fault in said for fault in faults) and "in jobs 2, 3" in said

    fleet.server.kill()
    shutil.rmtree(fleet.data)
    (fleet.root / "backup").rename(fleet.data)
    restart(fleet)
    assert (fleet.log({"id": 1}), fleet.log({"id": 4})) == (b"sound\n", logs[2])
    assert fleet.json("verify", code=1)["fault_count"] == 3


def test_damage_inside_the_database_is_found(fleet):
    fleet.run("{source: none, run: 'seq 1000 1003'}")
    fleet.run(LARGE_LOGS, "-q")
    fleet.server.kill(signal.SIGTERM)
    file = fleet.data / "benchlane.db"
    file.write_bytes(file.read_bytes().replace(b"1001\n1002", b"1001\n7002"))
    restart(fleet)
    assert fleet.json("verify", code=1)["jobs"] == [1]
    assert "damaged" in fleet.cli("logs", 1, code=4).stderr

    fleet.server.kill(signal.SIGTERM)
    with contextlib.closing(sqlite3.connect(file)) as database:
        ((page,),) = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'steps'")
        ((size,),) = database.execute("PRAGMA page_size")
    with file.open("r+b") as out:
        out.seek((page - 1) * size)
        out.write(b"\xff" * size)
    restart(fleet)
    assert "the database is damaged" in fleet.cli("verify", code=1).stdout
    assert "not in the backup" in fleet.cli("backup", fleet.root / "backup", code=1).stderr
    assert len(list(fleet.root.glob("backup/blobs/*/*"))) == 3


def test_verify_draws_a_bar_on_a_terminal(server):
    ours, theirs = pty.openpty()
    assert server.start_cli("verify", stderr=theirs).wait() == 0
    assert b"[########################]" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)


@pytest.mark.parametrize("files", [1, 400])
def test_a_damaged_source_heals_at_the_next_submit(server, files):
    for i in range(files):
        server.write(f"data{i}", f"content {i}" * 100)
    server.submit("run: cat data0")
    manifest = server.status()["source"]
    os.truncate(blob_of(server, b"content 0" * 100), 5)
    os.truncate(server.data / "blobs" / manifest[:2] / manifest, 5)
    server.submit("run: cat data0")
    server.start_agent()
    for job in (1, 2):
        server.cli("wait", job)
        assert server.cli("logs", job).stdout == "content 0" * 100


def test_damage_that_only_reading_shows_fails_one_job_once_and_then_heals(server):
    data = os.urandom(5000).hex()
    server.write("data", data)
    server.submit("run: cat data")
    flip_a_bit(blob_of(server, data.encode()))
    server.start_agent()
    server.cli("wait", code=1)
    assert 'the server\'s copy of "data" is damaged' in server.reason()
    assert len(server.status()["runs"][0]["attempts"]) == 1
    assert "sends it again" in server.cli("retry", 1, code=2).stderr
    server.run("run: cat data")
    assert server.cli("logs").stdout == data


@pytest.mark.parametrize("damage", [lambda file: os.truncate(file, 0), flip_a_bit, os.unlink])
def test_an_agent_runs_what_was_submitted_whatever_befalls_its_cache(fleet, damage):
    fleet.write("bench.sh", "echo the whole benchmark")
    fleet.run("run: bash bench.sh")
    for file in (fleet.box_agent.state / "blobs").iterdir():
        damage(file)
    fleet.run("run: bash bench.sh")
    assert fleet.cli("logs").stdout == "the whole benchmark\n"
    assert len(fleet.status()["runs"][0]["attempts"]) == 1


def test_a_prepared_tree_that_has_changed_is_prepared_again(fleet):
    job = "{prepare: {build: echo echo built > built.sh}, run: bash built.sh}"
    fleet.run(job)
    (tree,) = fleet.box_agent.state.glob("workspaces/*/tree")
    (tree / "left by a run").touch()
    fleet.run(job)
    assert [run["kind"] for run in fleet.status()["runs"]] == ["measure"]
    os.truncate(tree / "built.sh", 0)
    fleet.run(job)
    (measured,) = (run for run in fleet.status()["runs"] if run["kind"] == "measure")
    assert '"built.sh" has changed' in measured["attempts"][0]["reason"]
    assert fleet.log(measured) == b"built\n"
