"""What searches return."""

from typing import NamedTuple

import numpy as np


class Neighbors(NamedTuple):
    """Each query's best items, best first. A short row is padded with -1 and NaN."""

    indices: np.ndarray
    scores: np.ndarray


class Pairs(NamedTuple):
    """Pairs of positions with their scores, sorted by (left, right)."""

    left: np.ndarray
    right: np.ndarray
    scores: np.ndarray
