"""A full disk on either side is a clear error, corrupts nothing and heals."""

import contextlib
import sqlite3

from harness import Gate, wait_for


def fill(disk):
    with contextlib.suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    return disk / "filler"


def test_the_servers_disk(box, small_disk):
    box.start_server(data=small_disk / "data")
    box.start_agent()
    gate = Gate(box).submit()
    filler = fill(small_disk)
    gate.finish()
    large = "source: none\nmatrix: {n: [" + ",".join(map(str, range(20000))) + "]}\nrun: x"
    for job in (large, "run: x"):
        assert "the server's disk is full" in box.run(job, code=4).stderr
    assert len(box.json("jobs")) == 1

    filler.unlink()
    gate.assert_whole_and_once()
    box.run("run: 'true'")
    box.server.kill()
    with contextlib.closing(sqlite3.connect(box.data / "benchlane.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_the_agents_disk(server, small_disk):
    server.start_agent("box", "--cpu-slots", "2", state=small_disk / "state")
    root = server.root
    job = server.submit(f"""
        source: none
        run: |
          touch {root}/began; until [ -e {root}/open ]; do sleep 0.02; done
          seq 500000; touch {root}/printed
        """)
    wait_for((root / "began").exists)
    filler = fill(small_disk)
    (root / "open").touch()
    wait_for((root / "printed").exists, "the command, which a full disk must not block")
    wait_for(lambda: server.agent()["problem"])
    assert "is full" in server.cli("agents").stdout
    second = server.submit("run: 'true'")
    assert "is full" in server.reason()

    filler.unlink()
    server.cli("wait", job)
    server.cli("wait", second)
    (run,) = server.status(job)["runs"]
    assert len(run["attempts"]) == 1
    assert server.log(run) == "".join(f"{n}\n" for n in range(1, 500001)).encode()
