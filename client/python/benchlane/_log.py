"""How a benchmark script reports its metrics."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import SupportsFloat


def log(**values: SupportsFloat) -> None:
    """Adds a step to each named metric. Outside a run of benchlane it only checks the values.

    A value is a number, or anything that float() takes for one, such as a tensor of one element.
    """
    numbers = {}
    for name, value in values.items():
        if isinstance(value, bool) or not hasattr(type(value), "__float__"):
            raise TypeError(f"the metric {name!r} must be a number, not {type(value).__name__}")
        numbers[name] = float(value)
    if folder := os.environ.get("BENCHLANE_OUT"):
        # One appended write a call, so that workers may share the file and may end abruptly.
        with open(os.path.join(folder, "metrics.json"), "ab", buffering=0) as file:
            line = (json.dumps(numbers) + "\n").encode()
            if file.write(line) != len(line):
                raise OSError(f"{file.name} could not be written whole")
