"""Prints a compile profile in MindSpore's layout: python3 -m fake_mindspore NETWORK [RANK].

The front end's time is least in repeat 3 and on rank 5, where TotalTime is greatest.
"""

import os
import sys
from pathlib import Path

LEAST = {"reid": 300, "bert": 26, "resnet": 4, "gpt": 55}


def print_block(frontend, task_emit):
    print(f"TotalTime = {frontend + task_emit:g}, [3]")
    print(f"[parse]: {frontend:g}")
    print(f"[task_emit]: {task_emit:g}")
    print("[execute]: 1.2e-05\nSums")


def main(network, rank="5"):
    repeat = int(os.environ["BENCHLANE_REPEAT"])
    if replay := os.environ.get("FAKE_MINDSPORE_REPLAY"):
        sys.stdout.write(Path(replay, f"bert{repeat % 3 + 1}.log").read_text())
        return
    slowdown = float(Path(__file__).with_name("slowdown").read_text())
    excess = abs(repeat - 3) / 4 + abs(int(rank) - 5) / 8
    print_block(LEAST[network] + slowdown + excess, 20 - 2 * excess)
    print_block(0.5, 0.25)


main(*sys.argv[1:])
