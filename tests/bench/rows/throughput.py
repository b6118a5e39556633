"""Many no-op cases on 8 slots, each a `bash -c true`."""

import time

from measure import PEERS, Figure, fleet, medians, timed, timed_cli
from slurm_cluster import slurm_cluster

CASES, SLOTS = 2000, 8
# Slurm would take minutes over them all.
SLURM_CASES = 200
JOB = f"source: none\nmatrix: {{i: {list(range(CASES))}}}\nrun: 'true'"
HQ_SERVER = """
import sys
from hyperqueue import Client, Job, LocalCluster
from hyperqueue.cluster import WorkerConfig
import time
cases, slots = map(int, sys.argv[1:])
with LocalCluster() as cluster:
    cluster.start_worker(WorkerConfig(cores=slots))
    client = cluster.client()
    for _ in sys.stdin:
        start = time.perf_counter()
        job = Job()
        for _ in range(cases):
            job.program(["bash", "-c", "true"], stdout=None, stderr=None)
        assert client.wait_for_jobs([client.submit(job)])
        print("seconds", time.perf_counter() - start, flush=True)
"""


def with_xargs(box):
    line = f"seq {CASES} | xargs -P{SLOTS} -n1 bash -c true"
    return timed(["bash", "-c", line], box.env)[0]


def with_hyperqueue(peer):
    print(file=peer.stdin, flush=True)
    return next(float(line.split()[1]) for line in peer.stdout if line.startswith("seconds"))


def with_slurm(box):
    with slurm_cluster(cpus=SLOTS) as slurm:
        start = time.perf_counter()
        array = ["--array", f"1-{SLURM_CASES}", "--output", "done-%a", "--wrap", "true"]
        timed(["sbatch", *array], slurm, box.work)
        while len(list(box.work.glob("done-*"))) < SLURM_CASES:
            time.sleep(0.05)
        while timed(["squeue", "--noheader"], slurm)[1].stdout:
            time.sleep(0.05)
        return SLURM_CASES / (time.perf_counter() - start)


def measure():
    with fleet() as box:
        box.start_server()
        box.start_agent("box", "--cpu-slots", SLOTS)
        job = box.write("job.yaml", JOB)
        pipes = {"stdin": -1, "stdout": -1, "stderr": -3, "text": True}
        peer = box.start([PEERS / "bin/python", "-c", HQ_SERVER, CASES, SLOTS], **pipes)
        ours, xargs, hyperqueue = (
            CASES / seconds
            for seconds in medians(
                3,
                lambda: timed_cli(box, "run", job)[0],
                lambda: with_xargs(box),
                lambda: with_hyperqueue(peer),
            )
        )
        assert len(box.values("wall_time")) == CASES
        slurm = with_slurm(box)
    what, rate = f"{CASES:,} no-op cases on {SLOTS} slots", f"{ours:.0f}/s"
    yield Figure(
        what,
        rate,
        f"`xargs -P8 bash -c`: {xargs:.0f}/s",
        f"{ours / xargs:.2f}x its rate",
        "0.45x or more",
        ours >= 0.45 * xargs,
    )
    outcome = f"{ours / slurm:.0f}x its rate"
    yield Figure(
        "", "", f"a Slurm array: {slurm:.1f}/s", outcome, "20x or more", ours >= 20 * slurm
    )
    baseline, outcome = f"HyperQueue: {hyperqueue:.0f}/s", f"{ours / hyperqueue:.2f}x its rate"
    yield Figure("", "", baseline, outcome, "1x or more", ours >= hyperqueue)
