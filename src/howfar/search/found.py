"""What a search finds, before it becomes a user's result."""

from typing import NamedTuple

import numpy as np

from howfar.search.selection import best_of_lists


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


def best_of_several(sign: float, *found: Ranked) -> Ranked:
    """From searches of the same queries among different items."""
    if len(found) == 1:
        return found[0]
    indices, scores = (np.hstack(column) for column in zip(*found, strict=True))
    indices, keys = best_of_lists(indices, scores * sign, found[0].indices.shape[1])
    return Ranked(indices, keys * sign)
