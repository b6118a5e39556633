"""One no-op, from the command's start to its result."""

from measure import Figure, fleet, medians, ms, timed, timed_cli
from slurm_cluster import slurm_cluster


def measure():
    with fleet() as box, slurm_cluster() as slurm:
        box.start_server()
        box.start_agent()
        ours, theirs = medians(
            60,
            lambda: timed_cli(box, "run", "--", "/bin/true")[0],
            lambda: timed(["srun", "/bin/true"], slurm, box.work)[0],
        )
        assert len(box.json("results", "--metric", "wall_time")) == 61
    yield Figure(
        "`run` of a no-op, start to result",
        ms(ours),
        f"`srun /bin/true`: {ms(theirs)}",
        f"{ours / theirs:.2f}x its time",
        "0.75x or less",
        ours <= 0.75 * theirs,
    )
