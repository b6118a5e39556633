"""Adds up a list twenty times. Usage: sums.py loop|builtin SIZE"""

import sys
import time
from collections.abc import Callable

import benchlane


def loop(numbers: list[int]) -> int:
    total = 0
    for number in numbers:
        total += number
    return total


WAYS: dict[str, Callable[[list[int]], int]] = {"loop": loop, "builtin": sum}
add_up = WAYS[sys.argv[1]]
numbers = list(range(int(sys.argv[2])))
for _ in range(20):
    start = time.perf_counter()
    add_up(numbers)
    benchlane.log(step_time=1e6 * (time.perf_counter() - start))
