"""A two-layer classifier with made-up weights, for the manual's walk-throughs."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]

FEATURES, CLASSES = 8, 3


class Classifier:
    def __init__(self, width: int) -> None:
        rng = np.random.default_rng(0)
        self.first = rng.standard_normal((FEATURES, width), dtype=np.float32)
        self.second = rng.standard_normal((width, CLASSES), dtype=np.float32)

    def forward(self, samples: Array) -> Array:
        """Returns each class's score, for one sample or for a batch."""
        scores: Array = np.maximum(samples @ self.first, 0) @ self.second
        return scores

    def predict(self, samples: Array) -> Array:
        return self.forward(samples)
