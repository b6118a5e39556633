"""Five cases of a source that has one very large file, with reflinks and without."""

import contextlib
import os
import subprocess
from pathlib import Path

from measure import Figure, fleet, timed_cli

SIZE = 1_500_000_000
JOB = "{matrix: {i: [1, 2, 3, 4, 5]}, run: head -c 1 weights}"


@contextlib.contextmanager
def disk(box, kind):
    image, folder = box.root / "disk.img", box.root / "disk"
    with image.open("wb") as file:
        file.truncate(8 * SIZE)
    folder.mkdir()
    subprocess.run([f"mkfs.{kind}", "-q", image], check=True)
    subprocess.run(["mount", "-o", "loop", image, folder], check=True)
    try:
        yield folder
    finally:
        box.close()
        subprocess.run(["umount", folder], check=True)


def gigabytes_written(kind, slots):
    with fleet() as box, disk(box, kind) as folder:
        box.start_server()
        agent = box.start_agent("box", "--cpu-slots", slots, state=folder / "state")
        with (box.work / "weights").open("wb") as file:
            file.writelines(os.urandom(SIZE // 100) for _ in range(100))
        timed_cli(box, "run", box.write("job.yaml", JOB))
        counters = Path(f"/proc/{agent.process.pid}/io").read_text()
        return int(counters.split("wchar:")[1].split()[0]) / 1e9


def measure():
    what = "What an agent writes for five cases of a source with a 1.5 GB file, its cache too: on "
    written = gigabytes_written("xfs", 5)
    yield Figure(what + "XFS", f"{written:.1f} GB", target="one copy", met=written < 1.6)
    for slots, how in ((1, "one case at a time"), (5, "all at once")):
        written = gigabytes_written("ext4", slots)
        yield Figure(
            f"The same on ext4, {how}", f"{written:.1f} GB", "", "", "one copy", written < 1.6
        )
