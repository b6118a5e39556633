"""Prints how many samples a second the classifier scores, once for each of five steps."""

import argparse
import time

import numpy as np
from model import FEATURES, Classifier

STEPS, SAMPLES_PER_STEP = 5, 16384

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--width", type=int, default=32)
parser.add_argument("--batch", type=int, default=256)
args = parser.parse_args()

model = Classifier(args.width)
samples = np.random.default_rng(1).random((args.batch, FEATURES), dtype=np.float32)
batches = max(1, SAMPLES_PER_STEP // args.batch)
for step in range(1, STEPS + 1):
    start = time.perf_counter()
    for _ in range(batches):
        model.predict(samples)
    speed = batches * args.batch / (time.perf_counter() - start)
    print(f"step {step} speed: {speed:.1f} samples/s")
