"""Five cases of a source that has one very large file."""

import os
from pathlib import Path

from measure import Figure, fleet, timed_cli

SIZE = 1_500_000_000
JOB = "{matrix: {i: [1, 2, 3, 4, 5]}, run: head -c 1 weights}"


def written(pid):
    return int(Path(f"/proc/{pid}/io").read_text().split("wchar:")[1].split()[0])


def measure():
    with fleet() as box:
        box.start_server()
        agent = box.start_agent("box", "--cpu-slots", "5")
        with (box.work / "weights").open("wb") as file:
            file.writelines(os.urandom(SIZE // 100) for _ in range(100))
        job = box.write("job.yaml", JOB)
        timed_cli(box, "run", job)
        copies = written(agent.process.pid) / SIZE
        seconds, _ = timed_cli(box, "run", job)
    yield Figure(
        "Five cases of a source with a file of 1.5 GB",
        f"{copies * SIZE / 1e9:.1f} GB written on the agent; {seconds:.1f} s once it has the file",
        target="one copy",
        met=copies < 1.1,
    )
