"""Submitting a large source again after one edit."""

import itertools
import random
import time

from measure import Figure, fleet, medians, ms, timed, timed_cli

FILES = 20_000


def measure():
    with fleet() as box:
        # With no agent, so that only the submit is timed and not the jobs behind it.
        box.start_server()
        dice = random.Random(1)
        for i in range(FILES):
            text = dice.randbytes(dice.randrange(200, 8000)).hex()
            box.write(f"src/package{i // 500}/module{i // 20}/file{i}.py", text)
        job = box.write("job.yaml", "run: 'true'")
        box.git("init", "--quiet")
        box.git("add", ".")
        box.git("-c", "gc.auto=0", "commit", "--quiet", "--message", "Start")
        time.sleep(3)  # Neither git nor benchlane trusts the times of a file that has just changed.
        box.git("status")
        box.cli("submit", job)
        edits = itertools.count()

        def edit_and_submit():
            box.write("src/package7/module180/file3600.py", f"edit = {next(edits)}\n")
            seconds, done = timed_cli(box, "submit", job)
            assert b"sent 1 new file" in done.stderr, done.stderr
            return seconds

        ours, theirs = medians(
            21, edit_and_submit, lambda: timed(["git", "status"], box.env, box.work)[0]
        )
    yield Figure(
        "Resubmitting 20,000 files after one edit; one travels",
        ms(ours),
        f"`git status`: {ms(theirs)}",
        f"{ours / theirs:.1f}x its time",
        "5x or less",
        ours <= 5 * theirs,
    )
