"""Stands in for TorchBench's run.py: it takes the same flags and prints the same kind of line."""

import os
import sys

model, counting = sys.argv[1], "dcgm" in sys.argv
if model == "hf_GPT2" and counting:
    sys.exit("CUDA out of memory")
batch_ms = (len(model) + int(os.environ["BENCHLANE_REPEAT"]) ** 2) * (1.5 if counting else 1)
print(f"CPU Wall Time per batch: {batch_ms:.3f} milliseconds")
print(f"CPU Wall Time: {100 * batch_ms:.3f} milliseconds")
