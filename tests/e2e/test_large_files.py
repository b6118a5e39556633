"""A large file goes from one case to the next, and is always as a new copy would be."""

from pathlib import Path

import pytest

SIZE = 16 << 20


@pytest.fixture
def large(server):
    for name in ("data/weights", "data/equal"):
        with server.write(name, "first").open("ab") as file:
            file.truncate(SIZE)
    return server


def logs(box):
    runs = sorted(box.status()["runs"], key=lambda run: run["id"])
    return [box.log(run).decode() for run in runs if run["kind"] == "measure"]


@pytest.mark.parametrize(("prepare", "files"), [("", 3), ("prepare: {build: touch built}", 5)])
def test_a_sweep_on_one_slot_writes_each_once(large, prepare, files):
    agent = large.start_agent("box", "--cpu-slots", "1")
    large.run(f"{{matrix: {{i: [1, 2, 3, 4, 5]}}, run: cp data/equal data/weights, {prepare}}}")
    written = int(Path(f"/proc/{agent.process.pid}/io").read_text().split("wchar:")[1].split()[0])
    # The cache has one, the workspace and the lane two each. With reflinks it is fewer.
    assert 1 <= round(written / SIZE) <= files


@pytest.mark.parametrize("flags", [[], ["--user", "nobody"]])
def test_a_case_keeps_its_changes_and_the_next_sees_none(large, flags):
    if flags and Path("/proc/self").stat().st_uid != 0:
        pytest.skip("--user needs root")
    large.start_agent("box", "--cpu-slots", "1", *flags)
    large.run("""
        matrix:
          change:
            - touch -r $f t; printf later | dd of=$f conv=notrunc status=none; touch -r t $f
            - rm $f
            - chmod 600 $f
            - ln -f $f $BENCHLANE_BUILD/kept
            - touch -d 2001-01-01 $f
            - "true"
        repeat: 2
        run: |
          f=data/weights
          head -c 5 $f 2>/dev/null && stat -c ' %a %h' $f && find $f -mtime +1 -printf old
          eval "$change" 2>/dev/null || :
        """)
    fresh = "first 644 1\n"
    assert logs(large)[::2] == [fresh] * 6
    changed = ["later 644 1\n", "", "first 600 1\n", "first 644 2\n", fresh + "old", fresh]
    assert logs(large)[1::2] == changed


def test_a_file_behind_a_link_that_a_case_made_is_left_alone(large):
    large.start_agent("box", "--cpu-slots", "1")
    large.run(f"{{matrix: {{i: [1, 2]}}, run: rm -r data; ln -s {large.work}/data data}}")
    assert (large.work / "data/weights").stat().st_size == SIZE
