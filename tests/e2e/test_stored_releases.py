"""Data folders that earlier releases wrote; tests/releases/record.py makes them."""

import json
import tarfile

import pytest
from harness import ROOT

FIRST_RELEASED_SCHEMA = 5
NEWEST_SCHEMA = len(list((ROOT / "db/migrations").glob("*.sql")))


def cut_to(old, new):
    """`new`, less the keys that have been added since `old` was recorded."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


def outputs_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != "run.json")
    return {file.relative_to(folder): file.read_bytes() for file in files}


@pytest.mark.parametrize("schema", range(FIRST_RELEASED_SCHEMA, NEWEST_SCHEMA + 1))
def test_a_data_folder_of_each_schema_opens_whole_and_goes_on_working(box, schema):
    with tarfile.open(ROOT / f"tests/releases/schema-{schema}.tar.xz") as record:
        record.extractall(box.root)
    box.start_server()
    for words, answer in json.loads((box.root / "answers.json").read_text()):
        assert answer and cut_to(answer, box.json(*words)) == answer, words
    for job in (1, 2, 3):
        box.cli("download", job, "--out", box.root / "again")
    recorded = outputs_in(box.root / "outputs")
    assert len(recorded) > 20 and outputs_in(box.root / "again") == recorded
    checked = box.json("verify")
    assert checked["sound"] and checked["files"] > 0 == checked["unknown_files"]

    # Its sources are still there to run, and its series to add to.
    box.start_agent("new")
    box.cli("retry", 1, "--wait")
    assert box.values("ips") == [320.5]
    box.cli("schedule", "run-now", "nightly", "--wait")
    assert box.values("layers") == [12]

    box.cli("schedule", "remove", "nightly")
    for job in box.json("jobs"):
        box.cli("delete", job["id"])
    assert box.json("results") == [] and not list(box.data.glob("blobs/*/*"))
