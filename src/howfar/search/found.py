"""What a search finds, before it becomes a user's result."""

from typing import NamedTuple

import numpy as np


class ScoredPairs(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    scores: np.ndarray


class Ranked(NamedTuple):
    """A row for each query, best first. A short one is padded with -1 and NaN."""

    indices: np.ndarray
    scores: np.ndarray

    def without_padding(self) -> ScoredPairs:
        found = np.nonzero(self.indices >= 0)
        return ScoredPairs(found[0], self.indices[found], self.scores[found])
