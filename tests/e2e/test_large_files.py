"""A source's large files are shared between lanes, and behave as each lane's own."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import Gate, wait_for

SIZE = 64 << 20
pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="an overlay needs root")


def mounts(box):
    lines = Path("/proc/mounts").read_text().splitlines()
    return [line.split()[1] for line in lines if f" {box.root}/" in line]


@pytest.fixture
def large(server):
    """An agent's state on a file system without reflinks, and a source with a large file."""
    server.state = server.root / "disk-plain"
    server.state.mkdir()
    image = server.root / "plain.img"
    made = subprocess.run(["mkfs.ext4", "-q", image, "1G"], capture_output=True).returncode == 0
    if not made or subprocess.run(["mount", "-o", "loop", image, server.state]).returncode:
        server.state.rmdir()
        pytest.skip("cannot mount a file system")
    with server.write("data/weights", "first").open("ab") as file:
        file.truncate(SIZE)
    yield server
    server.close()
    for mount in mounts(server)[1:]:
        subprocess.run(["umount", "--lazy", mount], check=False)


def used(box):
    os.sync()
    disk = os.statvfs(box.state)
    return (disk.f_blocks - disk.f_bfree) * disk.f_frsize


def logs(box):
    return [box.log(run).decode() for run in sorted(box.status()["runs"], key=lambda r: r["id"])]


@pytest.mark.parametrize(("prepare", "copies"), [("", 1), ("prepare: {build: touch built}", 2)])
def test_lanes_hold_no_copy_and_leave_no_mount(large, prepare, copies):
    large.start_agent("box", "--cpu-slots", "4", state=large.state / "agent")
    before = used(large)
    gate = Gate(large, "matrix: {i: [1, 2, 3, 4]}")
    large.submit(gate.job.replace("source: none", prepare))
    gate.wait_for_starts(4)
    assert round((used(large) - before) / SIZE) == copies
    gate.open()
    large.cli("wait")
    wait_for(lambda: len(mounts(large)) == 1, "the mounts to go")


@pytest.mark.parametrize("flags", [[], ["--user", "nobody"]])
def test_a_lane_keeps_its_changes_and_no_other_sees_them(large, flags):
    large.start_agent("box", "--cpu-slots", "1", *flags, state=large.state / "agent")
    large.run("""
        matrix:
          change:
            - printf later | dd of=data/weights conv=notrunc status=none
            - rm data/weights
            - chmod 600 data/weights
            - perl -e 'rename "data", "moved" or -d "moved" or die'
        repeat: 2
        run: |
          head -c 5 data/weights 2>/dev/null && [ -O data/weights ] && stat -c %a data/weights
          eval "$change" 2>/dev/null || :
        """)
    fresh = "first644\n"
    assert logs(large) == [fresh, "later644\n", fresh, "", fresh, "first600\n", fresh, ""]


def test_a_collected_file_is_one_runs_alone(large):
    large.start_agent(state=large.state / "agent")
    large.run("""
        repeat: 3
        run: echo "s 1$BENCHLANE_REPEAT" >> data/out.txt
        collect: [data/out.txt]
        metrics: {s: {after: s, from: data/out.txt}}
        """)
    assert [row["value"] for row in large.json("results", "--metric", "s", "--runs")] == [
        10,
        11,
        12,
    ]


def test_an_agent_that_has_lost_its_mounts_makes_them_again(large):
    agent = large.start_agent(state=large.state / "agent")
    gate = Gate(large, "repeat: 2")
    job = gate.job.replace("source: none", "").replace("echo after", "head -c 5 data/weights; echo")
    large.submit(job)
    gate.wait_for_starts(1)
    agent.kill()
    gate.finish()
    wait_for(lambda: subprocess.run(["umount", mounts(large)[1]]).returncode == 0)
    agent.start()
    large.cli("wait")
    assert logs(large) == ["before\nfirst\nscore: 7\n"] * 2


def test_a_container_sees_them(large, engine):
    large.start_agent(state=large.state / "agent")
    large.run(f"{{image: '{engine.publish('v1', 'one')}', run: head -c 5 data/weights}}")
    assert logs(large)[-1] == "first"
