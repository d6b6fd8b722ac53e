"""Samples that choose among strategies. No result depends on them."""

import numpy as np

from howfar.runtime.tuning import TUNING

_GOLDEN_RATIO = 0.6180339887


def spaced_sample(rows: np.ndarray, phase: float = 0.0, count: int = 32) -> np.ndarray:
    """A few rows from all over. Steps of the golden ratio fall in with no period of the data."""
    if len(rows) <= count:
        return rows
    fractions = (np.arange(count) * _GOLDEN_RATIO + phase) % 1
    return rows[(fractions * len(rows)).astype(np.intp)]


def random_pairs(shape: tuple[int, int], size: int = 0) -> np.ndarray:
    """Their rows, and their columns."""
    bounds = np.array(shape)[:, None]
    return np.random.default_rng(0).integers(bounds, size=(2, size or TUNING.sample))
