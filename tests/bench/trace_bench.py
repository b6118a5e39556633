#!/usr/bin/env python3
"""Times `benchlane profile` against json.load, and measures its memory on huge traces.

    tests/bench/trace_bench.py speed [TRACE...]     # default: a generated trace of 100 MB
    tests/bench/trace_bench.py memory [--gb 2] [SHAPE...]

Times are CPU seconds, the least of several runs. Generated files go to TMPDIR and are removed.
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BENCHLANE = Path(os.environ.get("BENCHLANE_BUILD_DIR", ROOT / "build")) / "bin/benchlane"
LOAD = """
import json, sys, time
start = time.process_time()
with open(sys.argv[1]) as file:
    trace = json.load(file)
print(time.process_time() - start)
"""

# One operator, its launch, the arrow between them and its kernel, as Kineto lays them out.
TYPICAL = """
  {
    "ph": "X", "cat": "cpu_op", "name": "aten::op%(kind)d", "pid": 4242, "tid": 4242,
    "ts": %(ts)d.125, "dur": 7.250,
    "args": {
      "External id": %(i)d, "Record function id": 0, "Sequence number": %(i)d, "Ev Idx": %(i)d
    }
  },
  {
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 4242, "tid": 4242,
    "ts": %(ts)d.500, "dur": 3.125,
    "args": {
      "External id": %(i)d, "cbid": 211, "correlation": %(i)d
    }
  },
  {
    "ph": "f", "id": %(i)d, "pid": 0, "tid": 7, "ts": %(ts)d.750,
    "cat": "ac2g", "name": "ac2g", "bp": "e"
  },
  {
    "ph": "X", "cat": "kernel",
    "name": "void lib::elementwise<4, lib::Op%(kind)d<float>, lib::Array<char*, 3> >(int, float*)",
    "pid": 0, "tid": 7, "ts": %(ts)d.750, "dur": 5.000,
    "args": {
      "External id": %(i)d, "queued": 0, "device": 0, "context": 1, "stream": 7,
      "correlation": %(i)d, "registers per thread": 40, "shared memory": 400,
      "blocks per SM": 4.740741, "warps per SM": 75.851852, "grid": [512, 1, 1],
      "block": [512, 1, 1], "est. achieved occupancy %%": 75
    }
  },"""
SHAPES = {
    "typical": TYPICAL,
    "kernels": '{"ph":"X","cat":"kernel","name":"k%(kind)d","ts":%(ts)d,"dur":5},',
    "operators": '{"ph":"X","cat":"cpu_op","name":"op%(kind)d","ts":%(ts)d,"dur":5},',
    "names": '{"ph":"X","cat":"kernel","name":"' + "k" * 150 + '%(i)d","ts":%(ts)d,"dur":5},',
    "string": None,
}


def generate(path, shape, size):
    """Writes about `size` bytes, and returns how many events of 5 µs they hold."""
    count = 0
    with path.open("w") as file:
        file.write('{"traceEvents": [')
        if shape == "string":
            file.write('{"ph":"X","cat":"kernel","args":{"stack":"')
            while file.tell() < size:
                file.write("x" * 1_000_000)
            file.write('"},"name":"k","ts":1,"dur":5},')
            count = 1
        while file.tell() < size:
            # A multiplier that is coprime with the block's length puts each block out of order.
            order = (count + i * 7919 % 10_000 for i in range(10_000))
            fields = ({"i": i, "kind": i % 97, "ts": 10**12 + 10 * i} for i in order)
            file.write("".join(SHAPES[shape] % one for one in fields))
            count += 10_000
        file.write('{"ph": "i", "name": "end"}]}')
    return count


def profile(path):
    """The trace's record, the CPU seconds and the peak memory in MB."""
    argv = [BENCHLANE, "profile", path, "--format", "json"]
    child = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    (record,) = json.load(child.stdout)
    _, _, usage = os.wait4(child.pid, 0)
    return record, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def speed(traces, scratch):
    if not traces:
        traces = [scratch / "typical.json"]
        generate(traces[0], "typical", 100e6)
    print(f"{'trace':36}{'MB':>8}{'json.load s':>13}{'benchlane s':>13}{'MB/s':>7}{'times':>7}")
    for trace in map(Path, traces):
        plain = trace
        if trace.suffix == ".gz":
            plain = scratch / "plain.json"
            with gzip.open(trace) as packed, plain.open("wb") as file:
                shutil.copyfileobj(packed, file)
        load = [sys.executable, "-c", LOAD, plain]
        theirs = min(float(subprocess.check_output(load)) for _ in range(5))
        ours = min(profile(plain)[1] for _ in range(5))
        mb = plain.stat().st_size / 1e6
        print(f"{trace.name:36}{mb:8.1f}{theirs:13.3f}{ours:13.3f}", end="")
        print(f"{mb / ours:7.0f}{theirs / ours:7.1f}")


def memory(shapes, size, scratch):
    print(f"{'shape':12}{'events':>12}{'CPU s':>8}{'peak MB':>9}")
    for shape in shapes or SHAPES:
        count = generate(scratch / "huge.json", shape, size)
        record, seconds, peak = profile(scratch / "huge.json")
        assert (record["compute_ns"] or record["operators_ns"]) == 5000 * count, record
        print(f"{shape:12}{record['events']:12}{seconds:8.1f}{peak:9.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=["speed", "memory"])
    parser.add_argument("inputs", nargs="*")
    parser.add_argument("--gb", type=float, default=2)
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.what == "speed":
            speed(args.inputs, Path(scratch))
        else:
            memory(args.inputs, args.gb * 1e9, Path(scratch))


if __name__ == "__main__":
    main()
