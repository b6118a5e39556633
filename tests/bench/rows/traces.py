"""Analysing a trace, against only loading it in Python."""

import gzip
import os
import sys
from pathlib import Path

from measure import BENCHLANE, Figure, fleet, medians, ms, timed
from trace_shapes import generate

# Public traces of Kineto, HolisticTraceAnalysis and TraceLens, in the folder of BENCHLANE_CORPUS.
REAL = {
    "v100_2022_nccl_large": "a V100 trace",
    "kineto2020_bare_array": "a ResNet-50 trace",
    "a100_2024_ns_nccl": "an A100 trace",
    "mi300_rocm_qwen": "an MI300X trace",
}
LOAD = """
import json, sys, time
start = time.perf_counter()
with open(sys.argv[1]) as file:
    trace = json.load(file)
print(time.perf_counter() - start)
"""


def compare(name, path):
    ours, theirs = medians(
        9,
        lambda: timed([BENCHLANE, "profile", path, "--format", "json"])[0],
        lambda: float(timed([sys.executable, "-c", LOAD, path])[1].stdout),
    )
    return Figure(
        f"`profile` of {name}, {path.stat().st_size / 1e6:.0f} MB",
        ms(ours),
        f"`json.load`: {ms(theirs)}",
        f"{theirs / ours:.1f}x as fast",
        "10x or more",
        theirs >= 10 * ours,
    )


def measure():
    with fleet() as box:
        path = box.work / "trace.json"
        generate(path, "typical", 100e6)
        yield compare("a generated trace", path)
        corpus = os.environ.get("BENCHLANE_CORPUS")
        for file, name in REAL.items() if corpus else ():
            path.write_bytes(gzip.decompress(Path(corpus, f"traces/{file}.json.gz").read_bytes()))
            yield compare(name, path)
