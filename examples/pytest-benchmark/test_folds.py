from collections.abc import Callable
from typing import Any

import folds
import pytest

FOLDS = [folds.polynomial, folds.shifted, folds.smoothed, folds.squares, folds.commonest]


@pytest.mark.parametrize("size", range(1000, 11000, 1000))
@pytest.mark.parametrize("fold", FOLDS)
def test_fold(benchmark: Any, fold: Callable[[bytes], int], size: int) -> None:
    data = bytes(i % 251 for i in range(size))
    assert benchmark(fold, data) == fold(data)
